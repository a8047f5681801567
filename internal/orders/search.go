package orders

import (
	"cmp"
	"context"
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
// high ids. So a search works in rounds, each of which checks some candidates against all
// the filters. search_by_id.go and search_by_time.go say where the candidates come from.
type search struct {
	filter            Filter
	descending        bool
	lookups, searches *ordersql.Queries
	// round looks further, for so many more matches.
	round func(ctx context.Context, wanted int) error

	// at is how far the search has looked. Its id is 0 at first.
	at   place
	done bool
	// found holds the matches up to at that next has yet to return.
	found []match
	// size is the most candidates that a round has.
	size int
	// poor says that a round has had few matches among its candidates.
	poor bool
}

const maxRound = 16 << 10

// place is a place in a list of orders.
type place struct {
	placedAt time.Time
	id       int64
}

type match ordersql.ListOrdersRow

func (m match) place() place { return place{m.PlacedAt, m.ID} }

func newSearch(lookups, searches postgres.Conn, filter Filter, page paging.Page) *search {
	s := &search{
		filter: filter, descending: page.Descending, lookups: ordersql.New(lookups), searches: ordersql.New(searches),
		at: place{time.UnixMicro(page.AfterRank), page.After},
	}
	if page.Ranked {
		return s.byTime()
	}
	return s.byID()
}

// next returns so many further matches, or fewer at the end.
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

// take accepts the answer of a query that has no other filter than the search's, and had this limit.
func (s *search) take(matches []match, limit int) {
	if s.found, s.done = append(s.found, matches...), len(matches) < limit; !s.done {
		s.at = matches[limit-1].place()
	}
}

// check keeps the candidates that match. There are no others up to reach, whose id is 0 for the end of the list.
func (s *search) check(ctx context.Context, candidates []int64, reach place, wanted int) error {
	matches, err := s.filter.keep(ctx, s.lookups, candidates, wanted)
	if missing := wanted - len(matches); missing == 0 {
		reach = matches[wanted-1].place()
	} else {
		s.poor = s.poor || len(matches)*50 < s.size
		// The next round is as large as this one suggests, with some to spare.
		s.size = min(s.size*missing*3/2/(len(matches)+1), 8*s.size, maxRound)
	}
	s.found, s.at, s.done = append(s.found, matches...), reach, reach.id == 0
	return err
}

// checkWalked is check for the next orders of the list, when no index can narrow them.
func (s *search) checkWalked(ctx context.Context, next []match, wanted int) error {
	var reach place
	if len(next) == s.size {
		reach = next[s.size-1].place()
	}
	return s.check(ctx, lists.Map(next, func(m match) int64 { return m.ID }), reach, wanted)
}

func (s *search) compare(a, b place) int {
	if s.descending {
		a, b = b, a
	}
	return cmp.Or(a.placedAt.Compare(b.placedAt), cmp.Compare(a.id, b.id))
}
