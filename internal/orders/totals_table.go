package orders

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/engine"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// totalsRow is what the table order_totals holds of an order.
type totalsRow struct {
	subtotal, tax, total, credited, paid, balance int64
	paymentStatus, shipmentStatus                 string
}

func (o *Order) totalsRow() totalsRow {
	t := &o.Totals
	return totalsRow{t.Subtotal, t.Tax, t.Total, t.Credited, t.Paid, t.Balance, o.PaymentStatus, o.ShipmentStatus}
}

// totalsRows gathers rows for order_totals.
type totalsRows ordersql.PutTotalsParams

func (r *totalsRows) add(o *Order) {
	row := o.totalsRow()
	r.IDs, r.Versions = append(r.IDs, o.ID), append(r.Versions, o.Tag.Version)
	r.Subtotals, r.Taxes, r.Totals = append(r.Subtotals, row.subtotal), append(r.Taxes, row.tax), append(r.Totals, row.total)
	r.Credited, r.Paid, r.Balances = append(r.Credited, row.credited), append(r.Paid, row.paid), append(r.Balances, row.balance)
	r.PaymentStatuses, r.ShipmentStatuses = append(r.PaymentStatuses, row.paymentStatus), append(r.ShipmentStatuses, row.shipmentStatus)
}

func (r *totalsRows) put(ctx context.Context, later postgres.Conn) error {
	if len(r.IDs) == 0 {
		return nil
	}
	return ordersql.New(later).PutTotals(ctx, ordersql.PutTotalsParams(*r))
}

// saveTotals writes the totals that the changes have altered. Most changes alter none.
func saveTotals(ctx context.Context, later postgres.Conn, changes []*store.Change) error {
	var rows totalsRows
	for _, c := range changes {
		if o, ok := c.New.(*Order); ok && (c.Old == nil || c.Old.(*Order).totalsRow() != o.totalsRow()) {
			rows.add(o)
		}
	}
	return rows.put(ctx, later)
}

// FollowScripts adds the job that works out the totals of the orders that scripts have changed.
func FollowScripts(e *engine.Engine) {
	e.AddJob(background.Job{Name: "order totals", Every: 250 * time.Millisecond, Do: func(ctx context.Context) (bool, error) {
		return RefreshTotals(ctx, e.Store)
	}})
}

// RefreshTotals works out some of the stale totals, and reports whether there may be more.
func RefreshTotals(ctx context.Context, s *store.Store) (more bool, err error) {
	const limit = 500
	if s.CheckSchema() != nil {
		return false, nil //nolint:nilerr // The job that watches the schema reports that.
	}
	err = s.DB.InTx(ctx, postgres.TxOptions{LockTimeout: 100 * time.Millisecond}, func(tx *postgres.Tx) error {
		ids, err := ordersql.New(tx).TakeStaleTotals(ctx, limit)
		if more = len(ids) == limit; err != nil || len(ids) == 0 {
			return err
		}
		slices.Sort(ids)
		ids = slices.Compact(ids)
		var rows totalsRows
		if err := s.Stream(ctx, tx.Conn, Kind, ids, func(a aggregate.Aggregate) error {
			rows.add(a.(*Order))
			return nil
		}); err != nil {
			return err
		}
		return cmp.Or(rows.put(ctx, tx.Later), ordersql.New(tx.Later).DeleteTotalsOfDeleted(ctx, ids))
	})
	if postgres.SQLState(err) == postgres.LockNotAvailable || postgres.Violates(err, "order_totals_order_id_fkey") {
		return false, nil // a writer was in the way, and the next round comes after it
	}
	return more, err
}
