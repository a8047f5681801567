package orders

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
)

// orderTable maps orders onto the queries in db/queries/orders.sql.
type orderTable struct{}

type (
	order   = aggregate.Order
	line    = aggregate.Line
	payment = aggregate.Payment
)

func (orderTable) lock(ctx context.Context, q *dbsqlc.Queries, ids []int64) error {
	return q.LockOrders(ctx, ids)
}

func (orderTable) markLeased(ctx context.Context, q *dbsqlc.Queries, ids []int64) error {
	return q.MarkOrdersLeased(ctx, ids)
}

func (orderTable) insert(ctx context.Context, q *dbsqlc.Queries, changes []*change) ([]stamp, error) {
	return stamps(q.InsertOrders(ctx, orderColumns(changes)))
}

func (orderTable) update(ctx context.Context, q *dbsqlc.Queries, changes []*change, leasesChecked bool) ([]stamp, error) {
	ids, versions, tags := expected(changes)
	c := orderColumns(changes)
	return stamps(q.UpdateOrders(ctx, dbsqlc.UpdateOrdersParams{
		IDs: ids, Versions: versions, Tags: tags, LeasesChecked: leasesChecked, Actors: c.Actors, Vias: c.Vias,
		Refs: c.Refs, CustomerIDs: c.CustomerIDs, Statuses: c.Statuses, Currencies: c.Currencies, Notes: c.Notes,
		Metadata: c.Metadata, ShippingAddresses: c.ShippingAddresses, BillingAddresses: c.BillingAddresses,
		Discounts: c.Discounts, Shippings: c.Shippings, TaxRates: c.TaxRates,
	}))
}

func (orderTable) remove(ctx context.Context, q *dbsqlc.Queries, changes []*change) ([]stamp, error) {
	ids, versions, tags := expected(changes)
	return stamps(q.DeleteOrders(ctx, ids, versions, tags))
}

func orderColumns(changes []*change) dbsqlc.InsertOrdersParams {
	next := column(changes, func(c *change) *order { return c.next.(*order) })
	// An update sends a JSON column only if it has changed.
	changedJSON := func(value func(*order) any, same func(a, b *order) bool) []string {
		return column(changes, func(c *change) string {
			if c.old != nil && same(c.start.(*order), c.next.(*order)) {
				return ""
			}
			return toJSON(value(c.next.(*order)))
		})
	}
	actors, vias := modifiers(changes)
	return dbsqlc.InsertOrdersParams{
		Actors: actors, Vias: vias,
		Refs:        column(next, func(o *order) string { return o.Reference }),
		CustomerIDs: column(next, (*order).Customer),
		Statuses:    column(next, func(o *order) string { return string(o.Status) }),
		Currencies:  column(next, func(o *order) string { return o.Currency }),
		Notes:       column(next, func(o *order) string { return o.Note }),
		Discounts:   column(next, func(o *order) int64 { return o.Discount }),
		Shippings:   column(next, func(o *order) int64 { return o.Shipping }),
		TaxRates:    column(next, func(o *order) int64 { return o.TaxRatePPM }),
		Metadata: changedJSON(func(o *order) any { return o.Metadata },
			func(a, b *order) bool { return maps.Equal(a.Metadata, b.Metadata) }),
		ShippingAddresses: changedJSON(func(o *order) any { return o.ShippingAddress },
			func(a, b *order) bool { return a.ShippingAddress == b.ShippingAddress }),
		BillingAddresses: changedJSON(func(o *order) any { return o.BillingAddress },
			func(a, b *order) bool { return a.BillingAddress == b.BillingAddress }),
	}
}

func (orderTable) saveChildren(ctx context.Context, q *dbsqlc.Queries, changes []*change) (err error) {
	lines := childrenOf(changes, func(o *order) []line { return o.Lines })
	if len(lines.remove) > 0 {
		err = q.DeleteLines(ctx, lines.removeFrom, lines.remove)
	}
	if len(lines.put) > 0 {
		err = errors.Join(err, q.UpsertLines(ctx, dbsqlc.UpsertLinesParams{
			OrderIDs: lines.putIn, IDs: lines.putIDs(),
			Skus:       column(lines.put, func(l line) string { return l.SKU }),
			Names:      column(lines.put, func(l line) string { return l.Name }),
			Quantities: column(lines.put, func(l line) int64 { return l.Quantity }),
			UnitPrices: column(lines.put, func(l line) int64 { return l.UnitPrice }),
		}))
	}
	// No edit removes or changes a payment.
	if payments := childrenOf(changes, func(o *order) []payment { return o.Payments }); len(payments.put) > 0 {
		err = errors.Join(err, q.InsertPayments(ctx, dbsqlc.InsertPaymentsParams{
			OrderIDs: payments.putIn, IDs: payments.putIDs(),
			Kinds:   column(payments.put, func(p payment) string { return p.Kind }),
			Amounts: column(payments.put, func(p payment) int64 { return p.Amount }),
			Methods: column(payments.put, func(p payment) string { return p.Method }),
			Refs:    column(payments.put, func(p payment) string { return p.Reference }),
			Actors:  column(payments.put, func(p payment) string { return p.CreatedBy }),
			Times:   column(payments.put, func(p payment) time.Time { return p.CreatedAt }),
		}))
	}
	return err
}
