package orders

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
)

// search finds the orders that pass a filter, in the sequence of a list.
//
// One query with every filter would leave the choice of an index to the planner, which takes
// matches to be spread evenly. They are not: the drafts, and last month's orders, all have
// high ids. So a search works in rounds. In each, every filter's index names the next few
// orders that it may match, and the one that reaches furthest supplies the candidates, which
// are checked against all filters. A round that finds too little makes the next one larger.
type search struct {
	filter Filter
	// page has the direction, and says whether the list runs by placed_at.
	page              paging.Page
	lookups, searches *ordersql.Queries
	indexes           []index

	// at is how far the search has looked. Its id is 0 at first.
	at   place
	done bool
	// found holds the matches up to at that next has yet to return.
	found []match
	// size is how many candidates the last round had, and sparse says that few of them matched.
	size   int
	sparse bool
	// gathered holds all the ids that some indexes have, in common, by rising id. It is nil until one has given all.
	gathered   []int64
	lastGather int
}

// place is a place in a list of orders.
type place struct {
	placedAt time.Time
	id       int64
}

type match ordersql.ListOrdersRow

func (m match) place() place { return place{m.PlacedAt, m.ID} }

const (
	maxRound  = 16 << 10
	maxGather = 256 << 10
)

func newSearch(lookups, searches postgres.Conn, filter Filter, page paging.Page) *search {
	s := &search{filter: filter, page: page, lookups: ordersql.New(lookups), searches: ordersql.New(searches)}
	s.indexes, s.at = filter.indexes(s.searches, page.Ranked), place{time.UnixMicro(page.AfterRank), page.After}
	return s
}

// next returns up to so many further matches. It returns none only at the end.
func (s *search) next(ctx context.Context, count int) ([]match, error) {
	for len(s.found) < count && !s.done {
		if err := s.round(ctx, count-len(s.found)); err != nil {
			return nil, err
		}
	}
	found := s.found[:min(count, len(s.found))]
	s.found = s.found[len(found):]
	return found, nil
}

func (s *search) round(ctx context.Context, wanted int) error {
	if len(s.indexes) == 0 && s.gathered == nil {
		matches, err := s.walk(ctx, wanted)
		if s.found, s.done = append(s.found, matches...), len(matches) < wanted; !s.done {
			s.at = matches[wanted-1].place()
		}
		return err
	}
	s.size = min(max(4*s.size, 2*wanted), maxRound)
	if err := s.gather(ctx); err != nil {
		return err
	}
	if s.page.Ranked && s.gathered != nil {
		return s.sortGathered(ctx)
	}
	candidates, reach, err := s.candidates(ctx)
	if err != nil {
		return err
	}
	matches, err := s.filter.keep(ctx, s.lookups, candidates, wanted)
	if len(matches) == wanted {
		reach, s.size = matches[wanted-1].place(), s.size/4
	}
	s.found, s.at, s.done = append(s.found, matches...), reach, reach.id == 0
	s.sparse = s.sparse || len(matches) < wanted && len(matches)*20 < s.size
	return err
}

// walk returns the next orders of the list, whether or not they match. By placed_at, it keeps to the filter's range.
func (s *search) walk(ctx context.Context, count int) ([]match, error) {
	if !s.page.Ranked {
		w := s.window(count)
		rows, err := s.searches.ListOrders(ctx, w.Above, w.Below, w.Descending, w.Limit)
		return lists.Map(rows, func(row ordersql.ListOrdersRow) match { return match(row) }), err
	}
	above, below := place{s.filter.PlacedFrom, 0}, place{s.filter.PlacedBefore, 0}
	switch {
	case s.at.id == 0:
	case s.page.Descending && s.at.placedAt.Before(below.placedAt):
		below = s.at
	case !s.page.Descending && !s.at.placedAt.Before(above.placedAt):
		above = s.at
	}
	rows, err := s.searches.ListOrdersAsPlaced(ctx, ordersql.ListOrdersAsPlacedParams{
		AboveTime: above.placedAt, Above: above.id, BelowTime: below.placedAt, Below: below.id, Descending: s.page.Descending, RowLimit: int64(count),
	})
	return lists.Map(rows, func(row ordersql.ListOrdersAsPlacedRow) match { return match(row) }), err
}

// window returns the next ids of a list by id.
func (s *search) window(count int) paging.Window {
	return paging.Page{After: s.at.id, Limit: count - 1, Descending: s.page.Descending}.Window()
}

// worthAsking spares the slower indexes while matches are so common that any candidates will do.
func (s *search) worthAsking(i index) bool { return s.sparse || i.quick }

// gather asks the indexes that are not in the sequence of the list for all their ids. Those that have too many are asked again later.
func (s *search) gather(ctx context.Context) error {
	limit := min(max(2*s.size, 4*s.lastGather), maxGather)
	if s.lastGather == maxGather {
		return nil
	}
	s.lastGather = limit
	var left []index
	for _, i := range s.indexes {
		if !i.unordered && !s.page.Ranked || !s.worthAsking(i) || s.gathered != nil && len(s.gathered) <= s.size {
			left = append(left, i)
			continue
		}
		ids, err := i.ids(ctx, paging.Window{Below: math.MaxInt64, Limit: int64(limit)})
		if err != nil {
			return err
		}
		if len(ids) >= limit {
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

// sortGathered ends a search by placed_at, once it has all the ids that can match.
func (s *search) sortGathered(ctx context.Context) error {
	matches, err := s.filter.keep(ctx, s.lookups, s.gathered, len(s.gathered))
	matches = slices.DeleteFunc(matches, func(m match) bool { return s.at.id != 0 && s.compare(m.place(), s.at) <= 0 })
	slices.SortFunc(matches, func(a, b match) int { return s.compare(a.place(), b.place()) })
	s.found, s.done = append(s.found, matches...), true
	return err
}

func (s *search) compare(a, b place) int {
	if s.page.Descending {
		a, b = b, a
	}
	return cmp.Or(a.placedAt.Compare(b.placedAt), cmp.Compare(a.id, b.id))
}

func (s *search) compareIDs(a, b int64) int { return s.compare(place{id: a}, place{id: b}) }

// stretch is all the ids that one index has from where the search is up to reach, which is 0 for the end of the list.
type stretch struct {
	ids   []int64
	reach int64
}

// candidates returns the next orders that may match, and the place up to which there are no others.
func (s *search) candidates(ctx context.Context) (ids []int64, reach place, err error) {
	stretches, err := s.stretches(ctx)
	if err != nil {
		return nil, reach, err
	}
	if len(stretches) == 0 {
		next, err := s.walk(ctx, s.size)
		if len(next) == s.size {
			reach = next[s.size-1].place()
		}
		return lists.Map(next, func(m match) int64 { return m.ID }), reach, err
	}
	covers := func(st stretch, id int64) bool { return st.reach == 0 || id != 0 && s.compareIDs(id, st.reach) <= 0 }
	furthest := stretches[0]
	for _, st := range stretches {
		if !covers(furthest, st.reach) {
			furthest = st
		}
	}
	// What another index has passed over needs no look at the order.
	return slices.DeleteFunc(slices.Clone(furthest.ids), func(id int64) bool {
		return slices.ContainsFunc(stretches, func(st stretch) bool {
			_, has := slices.BinarySearchFunc(st.ids, id, s.compareIDs)
			return !has && covers(st, id)
		})
	}), place{id: furthest.reach}, nil
}

// stretches asks each index that is in the sequence of the list.
func (s *search) stretches(ctx context.Context) (stretches []stretch, err error) {
	w := s.window(s.size)
	add := func(ids []int64) {
		slices.SortFunc(ids, s.compareIDs)
		st := stretch{ids: ids}
		if len(ids) >= s.size {
			st = stretch{ids[:s.size], ids[s.size-1]}
		}
		st.ids = slices.Compact(st.ids)
		stretches = append(stretches, st)
	}
	if s.gathered != nil {
		add(slices.DeleteFunc(slices.Clone(s.gathered), func(id int64) bool { return id <= w.Above || id >= w.Below }))
	}
	for _, i := range s.indexes {
		if s.page.Ranked || i.unordered || !s.worthAsking(i) {
			continue
		}
		ids, err := i.ids(ctx, w)
		if err != nil {
			return nil, err
		}
		if add(ids); len(ids) < s.size/2 {
			break // so few are left that checking them is quicker than asking further
		}
	}
	return stretches, nil
}
