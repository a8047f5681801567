package orders

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"

	"github.com/orderlock/orderlock/internal/customers"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// constraints are the changes that involve other aggregates than their own: a reference
// is unique, an order's customer exists, and a customer with orders stays.
type constraints struct {
	q *ordersql.Queries

	takingReference, takingCustomer, deletedCustomers []*store.Change
	// releasing holds, by id, the orders that give up their reference.
	releasing map[int64]*store.Change
	// leaving lists the orders that leave their customer in any way.
	leaving []int64
}

func checkConstraints(ctx context.Context, conn postgres.Conn, changes []*store.Change, saving bool) error {
	c := constraints{q: ordersql.New(conn), releasing: map[int64]*store.Change{}, leaving: []int64{}}
	for _, change := range changes {
		c.add(change)
	}
	if err := c.checkCustomersExist(ctx); err != nil {
		return err
	}
	if err := c.checkReferences(ctx, saving); err != nil {
		return err
	}
	return c.checkCustomersUnused(ctx)
}

func (c *constraints) add(change *store.Change) {
	if change.Key.Kind == customers.Kind && change.New == nil {
		c.deletedCustomers = append(c.deletedCustomers, change)
	}
	if change.Key.Kind != Kind {
		return
	}
	was, now := orderOrNone(change.Old), orderOrNone(change.New)
	if now.Reference != was.Reference {
		c.releasing[change.Key.ID] = change
		if now.Reference != "" {
			c.takingReference = append(c.takingReference, change)
		}
	}
	if now.CustomerID != was.CustomerID {
		c.leaving = append(c.leaving, change.Key.ID)
		if now.CustomerID.Valid {
			c.takingCustomer = append(c.takingCustomer, change)
		}
	}
}

var noOrder = &Order{}

func orderOrNone(a any) *Order {
	if o, ok := a.(*Order); ok {
		return o
	}
	return noOrder
}

func (c *constraints) checkReferences(ctx context.Context, saving bool) error {
	if len(c.takingReference) == 0 {
		return nil
	}
	wanted := lists.Map(c.takingReference, func(change *store.Change) string { return aggregate.Tidy(change.New.(*Order).Reference) })
	rows, err := c.q.FindOrdersByReference(ctx, wanted)
	if err != nil {
		return err
	}
	// The id is 0 for a reference that an earlier change has taken.
	holders := make(map[string]int64, len(wanted))
	for _, row := range rows {
		holders[row.Reference] = row.ID
	}
	var handedOver []int64
	for i, change := range c.takingReference {
		switch holder, taken := holders[wanted[i]]; {
		case !taken:
			holders[wanted[i]] = 0
		case holder == 0:
			change.Refusal = problem.New(problem.Duplicate, "An earlier write already uses the reference %q.", wanted[i])
		case c.releasing[holder] != nil && c.releasing[holder].Unit == change.Unit:
			holders[wanted[i]], handedOver = 0, append(handedOver, holder)
		default:
			p := problem.New(problem.Duplicate, "Order %d already has the reference %q.", holder, wanted[i])
			p.Members, change.Refusal = problem.Members{"id": holder}, p
		}
	}
	if len(handedOver) == 0 || !saving {
		return nil
	}
	// The unique index is checked row by row, so it would refuse even a swap.
	return c.q.ClearReferences(ctx, handedOver)
}

func (c *constraints) checkCustomersExist(ctx context.Context) error {
	if len(c.takingCustomer) == 0 {
		return nil
	}
	wanted := lists.Map(c.takingCustomer, func(change *store.Change) int64 { return change.New.(*Order).CustomerID.Value })
	existing, err := c.q.FindCustomers(ctx, wanted)
	for i, change := range c.takingCustomer {
		deleted := slices.ContainsFunc(c.deletedCustomers, func(d *store.Change) bool { return d.Key.ID == wanted[i] })
		if deleted || !slices.Contains(existing, wanted[i]) {
			change.Refusal = problem.At("/customer_id", "names customer %d, which does not exist", wanted[i])
		}
	}
	return err
}

func (c *constraints) checkCustomersUnused(ctx context.Context) error {
	if len(c.deletedCustomers) == 0 {
		return nil
	}
	ids := lists.Map(c.deletedCustomers, func(change *store.Change) int64 { return change.Key.ID })
	inUse, err := c.q.FindCustomersWithOrders(ctx, ids, c.leaving)
	for _, change := range c.deletedCustomers {
		if slices.Contains(inUse, change.Key.ID) {
			change.Refusal = problem.Violation("customer_has_orders", nil, "Customer %d has orders, so it cannot be deleted.", change.Key.ID)
		}
	}
	return err
}
