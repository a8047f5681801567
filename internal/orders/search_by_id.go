package orders

import (
	"context"
	"math"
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
	// gathered holds the ids that the unordered indexes have in common, rising. It is nil until one has given all.
	gathered    []int64
	gatherLimit int
}

func (s *search) byID() *search {
	s.round = (&searchByID{search: s, indexes: s.filter.indexes(s.searches)}).look
	return s
}

func (s *searchByID) look(ctx context.Context, wanted int) error {
	if len(s.indexes) == 0 && s.gathered == nil {
		matches, err := s.walk(ctx, wanted)
		s.take(matches, wanted)
		return err
	}
	if err := s.gather(ctx); err != nil {
		return err
	}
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

// worthAsking spares the slower indexes while matches are so common that any candidates will do.
// One that is unordered may have to go through all its ids, and so comes last.
func (s *searchByID) worthAsking(i index) bool {
	if i.unordered && !i.quick && slices.ContainsFunc(s.indexes, func(other index) bool { return !other.unordered && !other.quick }) {
		return s.poorRounds > 1
	}
	return i.quick || s.poorRounds > 0
}

// gather asks the unordered indexes for all their ids. Those that have too many are asked again later, for more.
func (s *searchByID) gather(ctx context.Context) error {
	const maxLimit = 256 << 10
	if s.gatherLimit == maxLimit {
		return nil
	}
	s.gatherLimit = min(max(s.size, 4*s.gatherLimit), maxLimit)
	var left []index
	for _, i := range s.indexes {
		if !i.unordered || !s.worthAsking(i) || s.gathered != nil && len(s.gathered) <= s.size {
			left = append(left, i)
			continue
		}
		ids, err := i.ids(ctx, paging.Window{Below: math.MaxInt64, Limit: int64(s.gatherLimit)})
		if err != nil {
			return err
		}
		if len(ids) >= s.gatherLimit {
			left = append(left, i)
			continue
		}
		if s.gathered != nil {
			ids = slices.DeleteFunc(ids, func(id int64) bool {
				_, shared := slices.BinarySearch(s.gathered, id)
				return !shared
			})
		}
		slices.Sort(ids)
		s.gathered = append([]int64{}, slices.Compact(ids)...)
	}
	s.indexes = left
	return nil
}

func (s *searchByID) compareIDs(a, b int64) int { return s.compare(place{id: a}, place{id: b}) }

// stretch is all the ids that one index has from where the search is up to reach, which is 0 for the end of the list.
type stretch struct {
	ids   []int64
	reach int64
}

// stretches asks the indexes that run by id.
func (s *searchByID) stretches(ctx context.Context) (stretches []stretch, err error) {
	const few = 400 // Checking so many is quicker than asking another index.
	w, fewest := s.window(s.size), math.MaxInt
	add := func(ids []int64) {
		slices.SortFunc(ids, s.compareIDs)
		st := stretch{ids: ids}
		if len(ids) >= s.size {
			st = stretch{ids[:s.size], ids[s.size-1]}
		} else {
			fewest = min(fewest, len(ids))
		}
		st.ids = slices.Compact(st.ids)
		stretches = append(stretches, st)
	}
	if s.gathered != nil {
		add(slices.DeleteFunc(slices.Clone(s.gathered), func(id int64) bool { return id <= w.Above || id >= w.Below }))
	}
	for _, i := range s.indexes {
		if !i.unordered && s.worthAsking(i) && fewest > few {
			ids, err := i.ids(ctx, w)
			if err != nil {
				return nil, err
			}
			add(ids)
		}
	}
	return stretches, nil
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
