package orders

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/paging"
)

// index gives the ids of the orders that may pass one part of a filter.
type index struct {
	ask askFunc
	// sift is nil, unless the filter looks at another table than orders.
	sift siftFunc
	// known is what remains of its last answer, or nil.
	known *stretch
}

// askFunc may give its ids in any sequence, one of them several times, and some that are outside the window.
type askFunc func(context.Context, paging.Window) ([]int64, extent, error)

// siftFunc keeps those of the ids that may pass, in their sequence.
type siftFunc func(context.Context, []int64) ([]int64, error)

// extent says which of an index's ids an answer holds.
type extent int

const (
	// unknown is the answer of an index that cannot tell cheaply.
	unknown extent = iota
	// theFirst include those that the window asks for.
	theFirst
	// all include every one in the window, whatever its limit.
	all
)

// chooseIndexes gives the search one for each part of its filter that is in use. The times come early: their
// matches lie together, so they let it skip the furthest. The one for placed_at is always there, for narrow.
func (s *search) chooseIndexes() {
	add := func(inUse bool, i index) {
		if inUse {
			s.indexes = append(s.indexes, &i)
		}
	}
	q, f := s.queries, &s.filter
	onlyModified, onlyPrefix, onlyMetadata := AllOrders(), AllOrders(), AllOrders()
	onlyModified.ModifiedFrom, onlyPrefix.Prefix, onlyMetadata.Metadata = f.ModifiedFrom, f.Prefix, f.Metadata
	s.placed.ask = s.byPlaced

	add(f.Reference != "", index{ask: s.byReference})
	s.indexes = append(s.indexes, &s.placed)
	add(f.ModifiedFrom.After(distantPast), index{ask: s.unlessCommon(onlyModified, commonRatio, s.byModified)})
	add(f.CustomerID != 0, index{ask: inWindow(q.ListOrdersByCustomer, f.CustomerID)})
	add(len(f.Statuses) > 0, index{ask: inWindow(q.ListOrdersByStatus, f.Statuses)})
	add(len(f.PaymentStatuses) > 0, index{
		ask: inWindow(q.ListOrdersByPaymentStatus, f.PaymentStatuses), sift: sifting(q.SiftOrdersByPaymentStatus, f.PaymentStatuses),
	})
	add(f.SKU != "", index{ask: inWindow(q.ListOrdersBySKU, f.SKU), sift: sifting(q.SiftOrdersBySKU, f.SKU)})
	add(f.Prefix != "", index{ask: s.unlessCommon(onlyPrefix, commonRatio, s.byPrefix())})
	// This index gives all its ids or none, and visits the table for each. So a walk beats it even on much sparser matches.
	add(f.Metadata != "", index{ask: s.unlessCommon(onlyMetadata, 8*commonRatio, gathered(q.GatherOrdersByMetadata, string(f.Metadata)))})
}

func (s *search) byReference(ctx context.Context, _ paging.Window) ([]int64, extent, error) {
	ids, err := s.queries.ListOrdersByReference(ctx, s.filter.Reference)
	return ids, all, err
}

func (s *search) byPlaced(ctx context.Context, w paging.Window) ([]int64, extent, error) {
	if s.filter.PlacedFrom.Equal(distantPast) && s.filter.PlacedBefore.Equal(distantFuture) {
		return nil, unknown, nil
	}
	return s.inBlocks(ctx, w, ordersql.ListOrdersByBlockParams{Part: "placed", Earliest: s.filter.PlacedFrom, Before: s.filter.PlacedBefore})
}

func (s *search) byModified(ctx context.Context, w paging.Window) ([]int64, extent, error) {
	return s.inBlocks(ctx, w, ordersql.ListOrdersByBlockParams{Part: "modified", Earliest: s.filter.ModifiedFrom})
}

// byPrefix joins the orders that have the prefix themselves with those whose customers have it.
func (s *search) byPrefix() askFunc {
	gather, ofCustomers := gathered(s.queries.GatherOrdersByCustomerPrefix, s.filter.Prefix), unknown
	var theirs []int64
	return func(ctx context.Context, w paging.Window) (_ []int64, _ extent, err error) {
		if ofCustomers == unknown {
			if theirs, ofCustomers, err = gather(ctx, w); err != nil || ofCustomers == unknown {
				return nil, unknown, err
			}
		}
		own, got, err := s.inBlocks(ctx, w, ordersql.ListOrdersByBlockParams{Part: "prefix", Prefix: s.filter.Prefix})
		return append(own, theirs...), got, err
	}
}

// inBlocks asks one of the indexes that begin with a block of ids.
func (s *search) inBlocks(ctx context.Context, w paging.Window, arg ordersql.ListOrdersByBlockParams) ([]int64, extent, error) {
	arg.Above, arg.Through, arg.Direction, arg.RowLimit = w.Above, w.Through, 1, w.Limit
	if w.Descending {
		arg.Direction = -1
	}
	ids, err := s.queries.ListOrdersByBlock(ctx, arg)
	if slices.Contains(ids, 0) { // Scripts have chosen ids that are scattered over too many blocks.
		return nil, unknown, err
	}
	return ids, theFirst, err
}

// inWindow is for an index that holds each value's orders by id.
func inWindow[T any](query func(ctx context.Context, wanted T, above, through int64, descending bool, limit int64) ([]int64, error), wanted T) askFunc {
	return func(ctx context.Context, w paging.Window) ([]int64, extent, error) {
		ids, err := query(ctx, wanted, w.Above, w.Through, w.Descending, w.Limit)
		return ids, theFirst, err
	}
}

func sifting[T any](query func(ctx context.Context, ids []int64, wanted T) ([]int64, error), wanted T) siftFunc {
	return func(ctx context.Context, ids []int64) ([]int64, error) { return query(ctx, ids, wanted) }
}

// gathered is for an index that is not by id, and so is of use only if it gives all its ids.
// It is never asked for many more than the rounds have checked.
func gathered(query func(ctx context.Context, wanted string, limit int64) ([]int64, error), wanted string) askFunc {
	const minLimit, maxLimit = 4 << 10, 256 << 10
	var checked, limit int64
	return func(ctx context.Context, w paging.Window) ([]int64, extent, error) {
		if checked += w.Limit; limit >= min(checked, maxLimit) {
			return nil, unknown, nil
		}
		limit = min(max(2*checked, minLimit), maxLimit)
		ids, err := query(ctx, wanted, limit)
		if int64(len(ids)) == limit {
			return nil, unknown, err
		}
		return ids, all, err
	}
}

// unlessCommon spares a slow index where the next few orders show that one in ratio passes its filter.
func (s *search) unlessCommon(filter Filter, ratio int, ask askFunc) askFunc {
	return func(ctx context.Context, w paging.Window) ([]int64, extent, error) {
		sample := s.subsearch(filter)
		sample.at, sample.size = s.at, max(s.size/4, 4*commonRatio)
		enough := max(sample.size/ratio, 1)
		if matches, err := sample.walk(ctx, enough); err != nil || len(matches) == enough {
			return nil, unknown, err
		}
		return ask(ctx, w)
	}
}
