package orders

import (
	"context"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/paging"
)

// index gives the first ids in a window whose orders may pass one part of a filter, unless it cannot
// know them cheaply. It may give them in any sequence, more than the limit, and one id several times.
type index func(context.Context, paging.Window) (ids []int64, known bool, err error)

// Matches are sparse where fewer than one order in so many is one. Elsewhere a walk finds them as soon as an index would.
const sparseRatio = 32

// chooseIndexes returns one for each part of the filter that is in use. Those that are quick, or likely to be narrow, come first.
func (s *search) chooseIndexes() (used []index) {
	add := func(inUse bool, i index) {
		if inUse {
			used = append(used, i)
		}
	}
	f, onlyPrefix, onlyMetadata := &s.filter, AllOrders(), AllOrders()
	onlyPrefix.Prefix, onlyMetadata.Metadata = f.Prefix, f.Metadata
	hasStart, hasEnd := f.PlacedFrom.After(distantPast), f.PlacedBefore.Before(distantFuture)
	placed := s.inBlocks(false, f.PlacedFrom, f.PlacedBefore)

	add(f.Reference != "", s.byReference)
	add(hasStart && hasEnd, placed)
	add(f.CustomerID != 0, inWindow(s.searches.ListOrdersByCustomer, f.CustomerID))
	add(f.SKU != "", inWindow(s.searches.ListOrdersBySKU, f.SKU))
	add(len(f.Statuses) > 0, inWindow(s.searches.ListOrdersByStatus, f.Statuses))
	add(len(f.PaymentStatuses) > 0, inWindow(s.searches.ListOrdersByPaymentStatus, f.PaymentStatuses))
	add(f.Prefix != "", s.gathered(s.lookups.GatherOrdersByPrefix, f.Prefix, onlyPrefix))
	add(f.Metadata != "", s.gathered(s.lookups.GatherOrdersByMetadata, string(f.Metadata), onlyMetadata))
	add(f.ModifiedFrom.After(distantPast), s.inBlocks(true, f.ModifiedFrom, distantFuture))
	add(hasStart != hasEnd, placed)
	return used
}

func (s *search) byReference(ctx context.Context, w paging.Window) ([]int64, bool, error) {
	ids, err := s.lookups.ListOrdersByReference(ctx, s.filter.Reference)
	return within(w, ids), true, err
}

func within(w paging.Window, ids []int64) []int64 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return id <= w.Above || id > w.Through })
}

// inWindow is for an index that holds each value's orders by id.
func inWindow[T any](query func(ctx context.Context, wanted T, above, through int64, descending bool, limit int64) ([]int64, error), wanted T) index {
	return func(ctx context.Context, w paging.Window) ([]int64, bool, error) {
		ids, err := query(ctx, wanted, w.Above, w.Through, w.Descending, w.Limit)
		return ids, true, err
	}
}

// gathered is for an index that is not by id, and so is of use only once it has given all its ids. It is
// not asked where its own filter's matches are common, and never for many more ids than the rounds have checked.
func (s *search) gathered(query func(ctx context.Context, wanted string, limit int64) ([]int64, error), wanted string, alone Filter) index {
	const minLimit, maxLimit = 2 << 10, 256 << 10
	var all []int64
	var checked, limit int64
	return func(ctx context.Context, w paging.Window) ([]int64, bool, error) {
		if checked += w.Limit; all == nil && limit < min(checked, maxLimit) {
			if common, err := s.isCommon(ctx, alone); err != nil || common {
				return nil, false, err
			}
			limit = min(max(2*checked, minLimit), maxLimit)
			ids, err := query(ctx, wanted, limit)
			if err != nil || int64(len(ids)) == limit {
				return nil, false, err
			}
			all = append([]int64{}, ids...)
			slices.SortFunc(all, s.compareIDs) // which makes each round's sorting cheap
		}
		return within(w, all), all != nil, nil
	}
}

// isCommon tries a filter on the next few orders.
func (s *search) isCommon(ctx context.Context, filter Filter) (bool, error) {
	const enough = 4
	sample := s.subsearch(filter, s.at.id)
	sample.size = enough * sparseRatio
	matches, err := sample.walk(ctx, enough)
	return len(matches) == enough, err
}

// inBlocks is for the two indexes that hold each block of ids by time.
func (s *search) inBlocks(modified bool, earliest, before time.Time) index {
	return func(ctx context.Context, w paging.Window) ([]int64, bool, error) {
		blocks, known, err := s.blocksInUse(ctx)
		if err != nil || !known {
			return nil, false, err
		}
		blocks = slices.DeleteFunc(slices.Clone(blocks), func(block int64) bool { return block < w.Above>>blockBits || block > w.Through>>blockBits })
		slices.SortFunc(blocks, s.compareIDs)
		ids, err := s.lookups.ListOrdersByTime(ctx, ordersql.ListOrdersByTimeParams{
			Blocks: blocks, Modified: modified, Earliest: earliest, Before: before,
			Above: w.Above, Through: w.Through, Descending: w.Descending, RowLimit: w.Limit,
		})
		return ids, true, err
	}
}

// An order's block is its id without these last bits, as in the indexes.
const blockBits = 12

// blocksInUse returns every block that holds orders, and some that do not.
// It gives up if scripts have chosen ids that are scattered over very many.
func (s *source) blocksInUse(ctx context.Context) (blocks []int64, known bool, err error) {
	const blocksInRange, maxRanges = 16, 1024
	if s.blocks == nil {
		lowest, err := s.lookups.ListIDRanges(ctx, maxRanges, blocksInRange<<blockBits-1)
		if err != nil {
			return nil, false, err
		}
		for _, id := range lowest {
			for i := range int64(blocksInRange) {
				s.blocks = append(s.blocks, id>>blockBits&^(blocksInRange-1)+i)
			}
		}
	}
	return s.blocks, len(s.blocks) < maxRanges*blocksInRange, nil
}
