package orders

import (
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/paging"
)

// searchByID lists by id. In each round, every filter's index names the next
// few orders that it may match, and the one that reaches furthest supplies the candidates.
type searchByID struct {
	*search
	indexes []index
	// gatherLimit is how many ids an unordered index may give, once rounds can grow no larger.
	gatherLimit int
}

func (s *search) byID() *search {
	s.round = (&searchByID{search: s, indexes: s.filter.indexes(s.searches)}).look
	return s
}

func (s *searchByID) look(ctx context.Context, wanted int) error {
	if len(s.indexes) == 0 {
		matches, err := s.walk(ctx, wanted)
		s.take(matches, wanted)
		return err
	}
	s.size = max(s.size, 5*wanted/2)
	stretches, err := s.stretches(ctx)
	if err != nil {
		return err
	}
	if len(stretches) > 0 {
		candidates, reach := s.overlap(stretches)
		return s.check(ctx, candidates, place{id: reach}, wanted)
	}
	next, err := s.walk(ctx, s.size)
	if err != nil {
		return err
	}
	return s.checkWalked(ctx, next, wanted)
}

func (s *searchByID) walk(ctx context.Context, count int) ([]match, error) {
	w := s.window(count)
	rows, err := s.searches.ListOrders(ctx, w.Above, w.Below, w.Descending, w.Limit)
	return lists.Map(rows, func(row ordersql.ListOrdersRow) match { return match(row) }), err
}

func (s *searchByID) window(count int) paging.Window {
	return paging.Page{After: s.at.id, Limit: count - 1, Descending: s.descending}.Window()
}

func (s *searchByID) compareIDs(a, b int64) int { return s.compare(place{id: a}, place{id: b}) }

// stretch is all the ids that one index has from where the search is up to reach, which is 0 for the end of the list.
type stretch struct {
	ids   []int64
	reach int64
}

// stretches asks the indexes in turn, until one has only a few ids left.
func (s *searchByID) stretches(ctx context.Context) (stretches []stretch, err error) {
	const maxGather = 256 << 10
	if s.size == maxRound {
		s.gatherLimit = min(max(s.size, 2*s.gatherLimit), maxGather)
	}
	for i := range s.indexes {
		ids, known, err := s.ask(ctx, &s.indexes[i])
		if err != nil {
			return nil, err
		}
		if !known {
			continue
		}
		if slices.SortFunc(ids, s.compareIDs); len(ids) < s.size {
			return append(stretches, stretch{ids: slices.Compact(ids)}), nil
		}
		reach := ids[s.size-1]
		stretches = append(stretches, stretch{slices.Compact(ids[:s.size]), reach})
	}
	return stretches, nil
}

// ask returns an index's next ids, if they can be known.
func (s *searchByID) ask(ctx context.Context, i *index) (ids []int64, known bool, err error) {
	w := s.window(s.size)
	if !i.unordered {
		ids, err = i.ids(ctx, w)
		return ids, true, err
	}
	// While matches are common, any candidates will do, and a slow index is spared.
	if limit := max(s.gatherLimit, s.size); i.all == nil && limit > i.exceeds && (s.poor || !i.slow) {
		if ids, err = i.ids(ctx, paging.Window{Limit: int64(limit)}); len(ids) < limit {
			i.all = append([]int64{}, ids...)
		}
		i.exceeds = limit
	}
	return slices.DeleteFunc(slices.Clone(i.all), func(id int64) bool { return id <= w.Above || id >= w.Below }), i.all != nil, err
}

// overlap returns the stretch that reaches furthest, less the ids that another has passed over.
func (s *searchByID) overlap(stretches []stretch) (ids []int64, reach int64) {
	covers := func(st stretch, id int64) bool { return st.reach == 0 || id != 0 && s.compareIDs(id, st.reach) <= 0 }
	furthest := stretches[0]
	for _, st := range stretches {
		if !covers(furthest, st.reach) {
			furthest = st
		}
	}
	return slices.DeleteFunc(slices.Clone(furthest.ids), func(id int64) bool {
		return slices.ContainsFunc(stretches, func(st stretch) bool {
			_, has := slices.BinarySearchFunc(st.ids, id, s.compareIDs)
			return !has && covers(st, id)
		})
	}), furthest.reach
}
