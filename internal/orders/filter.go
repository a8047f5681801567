package orders

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/paging"
)

// Filter narrows a list of orders. Start from AllOrders. Its text must be tidy.
type Filter struct {
	Statuses, PaymentStatuses []string
	CustomerID                int64
	Reference, SKU            string
	// Metadata holds the entries that an order must have.
	Metadata                               aggregate.Metadata
	PlacedFrom, PlacedBefore, ModifiedFrom time.Time
	// Prefix is the start of the order's reference or email, or of its customer's name or email.
	Prefix string
}

// These lie beyond every time that an order or a filter can have.
var distantPast, distantFuture = time.Date(-2, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(10_001, 1, 1, 0, 0, 0, 0, time.UTC)

// AllOrders returns the filter that every order passes.
func AllOrders() Filter {
	return Filter{PlacedFrom: distantPast, PlacedBefore: distantFuture, ModifiedFrom: distantPast}
}

// onlyPlaced reports whether the filter asks for nothing but a range of placed_at.
func (f *Filter) onlyPlaced() bool {
	rest := *f
	rest.PlacedFrom, rest.PlacedBefore = distantPast, distantFuture
	return len(rest.indexes(nil)) == 0
}

// passesDerived checks what SQL cannot know of an order whose totals are stale.
func (f *Filter) passesDerived(o *Order) bool {
	return len(f.PaymentStatuses) == 0 || slices.Contains(f.PaymentStatuses, o.PaymentStatus)
}

// keep returns those of the candidates that pass, in their sequence, up to a limit.
func (f *Filter) keep(ctx context.Context, q *ordersql.Queries, candidates []int64, limit int) ([]match, error) {
	if len(candidates) == 0 {
		return nil, nil
	}
	rows, err := q.MatchOrders(ctx, ordersql.MatchOrdersParams{
		Candidates: candidates, RowLimit: int64(limit), Statuses: f.Statuses, PaymentStatuses: f.PaymentStatuses,
		CustomerID: f.CustomerID, Reference: f.Reference, Sku: f.SKU, Metadata: string(cmp.Or(f.Metadata, "{}")), Prefix: f.Prefix,
		PlacedFrom: f.PlacedFrom, PlacedBefore: f.PlacedBefore, ModifiedFrom: f.ModifiedFrom,
	})
	return lists.Map(rows, func(row ordersql.MatchOrdersRow) match { return match(row) }), err
}

// index gives the ids of the orders that may pass one part of a filter.
type index struct {
	// ids gives the first ones in the window. It may give more than the limit, and one id several times.
	ids func(context.Context, paging.Window) ([]int64, error)
	// unordered says that it gives any ids instead, and so is of use only if they are all within the limit.
	unordered bool
	// slow says that it may go through all its ids to give a few.
	slow bool

	// all holds the ids of an unordered index, once it has given them all. Until then they are more than exceeds.
	all     []int64
	exceeds int
}

// indexes returns one for each part of the filter that is in use, the quickest first.
func (f *Filter) indexes(q *ordersql.Queries) (used []index) {
	add := func(inUse bool, i index) {
		if inUse {
			used = append(used, i)
		}
	}
	add(f.Reference != "", gathered(q.GatherOrdersByReference, f.Reference, false))
	add(f.CustomerID != 0, inWindow(q.ListOrdersByCustomer, f.CustomerID))
	add(f.SKU != "", inWindow(q.ListOrdersBySKU, f.SKU))
	add(len(f.Statuses) > 0, inWindow(q.ListOrdersByStatus, f.Statuses))
	add(len(f.PaymentStatuses) > 0, inWindow(q.ListOrdersByPaymentStatus, f.PaymentStatuses))
	add(f.Prefix != "", gathered(q.GatherOrdersByPrefix, f.Prefix, false))
	add(f.PlacedFrom.After(distantPast) || f.PlacedBefore.Before(distantFuture), inBlocks(q, false, f.PlacedFrom, f.PlacedBefore))
	add(f.ModifiedFrom.After(distantPast), inBlocks(q, true, f.ModifiedFrom, distantFuture))
	add(f.Metadata != "", gathered(q.GatherOrdersByMetadata, string(f.Metadata), true))
	return used
}

func inWindow[T any](query func(ctx context.Context, wanted T, above, below int64, descending bool, limit int64) ([]int64, error), wanted T) index {
	return index{ids: func(ctx context.Context, w paging.Window) ([]int64, error) {
		return query(ctx, wanted, w.Above, w.Below, w.Descending, w.Limit)
	}}
}

func gathered(query func(ctx context.Context, wanted string, limit int64) ([]int64, error), wanted string, slow bool) index {
	return index{unordered: true, slow: slow, ids: func(ctx context.Context, w paging.Window) ([]int64, error) { return query(ctx, wanted, w.Limit) }}
}

func inBlocks(q *ordersql.Queries, modified bool, earliest, before time.Time) index {
	return index{ids: func(ctx context.Context, w paging.Window) ([]int64, error) {
		return q.ListOrdersByTime(ctx, ordersql.ListOrdersByTimeParams{
			Modified: modified, Earliest: earliest, Before: before, Above: w.Above, Below: w.Below, Descending: w.Descending, RowLimit: w.Limit,
		})
	}}
}
