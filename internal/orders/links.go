package orders

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/problem"
)

// links are the changes that involve other aggregates than their own.
type links struct {
	references []*change // orders that take a reference
	adoptions  []*change // orders that get a customer
	removals   []*change // customers that are deleted
	// releasing holds the orders that give up their reference, and the plans in which they do.
	releasing map[int64]*plan
	// leaving lists the orders that leave their customer in any way.
	leaving []int64
}

// checkLinks fails the plans that break a rule between aggregates. The schema's
// constraints are what enforce these rules. Asking first lets the answer name
// the entry at fault, and serves dry runs; the loser of a race asks again.
func checkLinks(ctx context.Context, q *dbsqlc.Queries, plans []*plan) error {
	l := links{releasing: map[int64]*plan{}, leaving: []int64{}}
	for _, p := range plans {
		for _, c := range p.changes {
			l.add(c)
		}
	}
	if err := l.checkAdoptions(ctx, q); err != nil {
		return err
	}
	if err := l.checkReferences(ctx, q); err != nil {
		return err
	}
	return l.checkRemovals(ctx, q)
}

func (l *links) add(c *change) {
	if c.key.Kind == aggregate.Customers {
		if c.next == nil {
			l.removals = append(l.removals, c)
		}
		return
	}
	if c.next == nil {
		l.releasing[c.key.ID], l.leaving = c.plan, append(l.leaving, c.key.ID)
		return
	}
	was, now := c.start.(*order), c.next.(*order)
	if was.Reference != "" && now.Reference != was.Reference {
		l.releasing[c.key.ID] = c.plan
	}
	if now.Reference != "" && now.Reference != was.Reference {
		l.references = append(l.references, c)
	}
	if now.Customer() != was.Customer() {
		l.leaving = append(l.leaving, c.key.ID)
		if now.Customer() != 0 {
			l.adoptions = append(l.adoptions, c)
		}
	}
}

func (c *change) fail(err error) {
	if c.plan.failed == nil {
		c.plan.failed = c.plan.unit.inWrite(c.index, err)
	}
}

func (l *links) checkReferences(ctx context.Context, q *dbsqlc.Queries) error {
	if len(l.references) == 0 {
		return nil
	}
	wanted := column(l.references, func(c *change) string { return c.next.(*order).Reference })
	rows, err := q.FindOrdersByReference(ctx, wanted)
	if err != nil {
		return err
	}
	holders := make(map[string]int64, len(wanted))
	for _, row := range rows {
		holders[row.Reference] = row.ID
	}
	for i, c := range l.references {
		switch holder, taken := holders[wanted[i]]; {
		case !taken:
			holders[wanted[i]] = 0
		case l.releasing[holder] == c.plan:
			holders[wanted[i]], c.plan.handedOver = 0, append(c.plan.handedOver, holder)
		case holder == 0:
			c.fail(problem.New(problem.Duplicate, "An earlier write already uses the reference %q.", wanted[i]))
		default:
			c.fail(problem.New(problem.Duplicate, "Order %d already has the reference %q.", holder, wanted[i]))
		}
	}
	return nil
}

// releaseReferences clears the references that pass from one order to another.
// The unique index is checked row by row, so it would refuse even a swap.
func releaseReferences(ctx context.Context, q *dbsqlc.Queries, plans []*plan) error {
	for _, p := range plans {
		if len(p.handedOver) > 0 && p.failed == nil {
			if err := q.ClearReferences(ctx, p.handedOver); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *links) checkAdoptions(ctx context.Context, q *dbsqlc.Queries) error {
	if len(l.adoptions) == 0 {
		return nil
	}
	wanted := column(l.adoptions, func(c *change) int64 { return c.next.(*order).Customer() })
	existing, err := q.FindCustomers(ctx, wanted)
	if err != nil {
		return err
	}
	for i, c := range l.adoptions {
		removed := slices.ContainsFunc(l.removals, func(r *change) bool { return r.key.ID == wanted[i] })
		if removed || !slices.Contains(existing, wanted[i]) {
			c.fail(problem.At("/customer_id", "names customer %d, which does not exist", wanted[i]))
		}
	}
	return nil
}

func (l *links) checkRemovals(ctx context.Context, q *dbsqlc.Queries) error {
	if len(l.removals) == 0 {
		return nil
	}
	inUse, err := q.FindCustomersWithOrders(ctx, column(l.removals, func(c *change) int64 { return c.key.ID }), l.leaving)
	for _, c := range l.removals {
		if slices.Contains(inUse, c.key.ID) {
			c.fail(problem.New(problem.RuleViolation, "Customer %d has orders, so it cannot be deleted.", c.key.ID))
		}
	}
	return err
}
