package orders

import (
	"cmp"
	"context"
	"time"

	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
)

// search finds the orders that pass a filter, in the sequence of a list.
//
// One query with every filter would leave the choice of an index to the planner, which takes
// matches to be spread evenly. They are not: the drafts, and last month's orders, all have
// high ids. So a search works in rounds, each of which checks some orders against all
// the filters. search_by_id.go and search_by_time.go say which orders those are.
type search struct {
	queries            *ordersql.Queries
	filter             Filter
	byTime, descending bool

	// at is how far the search has looked. Its id is 0 at first.
	at   place
	done bool
	// size is the most orders that the next round checks.
	size int
	// indexes serve a search by id. They are chosen in its first round, and placed is one of them.
	indexes []*index
	placed  index
}

const (
	maxRound = 16 << 10
	// Matches are common where one order in so many is one. There a walk finds them as soon as an index would.
	commonRatio = 32
)

// place is a place in a list of orders.
type place struct {
	placedAt time.Time
	id       int64
}

type match struct {
	place
	version int64
}

func newSearch(conn postgres.Conn, filter Filter, page paging.Page) *search {
	return &search{
		queries: ordersql.New(conn), filter: filter, byTime: page.Ranked, descending: page.Descending,
		at: place{time.UnixMicro(page.AfterRank), page.After},
	}
}

// subsearch returns another search in the same direction, by id.
func (s *search) subsearch(filter Filter) *search {
	return &search{queries: s.queries, filter: filter, descending: s.descending}
}

// next returns so many further matches, or fewer at the end.
func (s *search) next(ctx context.Context, count int) (found []match, err error) {
	round := s.roundByID
	if s.byTime {
		round = s.roundByTime
	}
	for len(found) < count && !s.done {
		matches, err := round(ctx, count-len(found))
		if err != nil {
			return nil, err
		}
		found = append(found, matches...)
	}
	return found, nil
}

// walk checks the next orders of the list, without the help of any filter's index.
func (s *search) walk(ctx context.Context, wanted int) ([]match, error) {
	w := s.window()
	above, through := place{id: w.Above}, place{id: w.Through}
	if s.byTime {
		above, through = s.timeBounds()
	}
	return s.check(ctx, ordersql.CheckOrdersParams{
		WalkLength: int64(s.size), ByTime: s.byTime, Descending: s.descending,
		AboveTime: above.placedAt, Above: above.id, ThroughTime: through.placedAt, Through: through.id,
	}, place{}, wanted)
}

// check returns the first matches among the orders that arg names, and moves the search past them. If they
// are fewer than wanted, it moves to the end of the walk, or else to reach, whose id is 0 for the end of the list.
func (s *search) check(ctx context.Context, arg ordersql.CheckOrdersParams, reach place, wanted int) (matches []match, err error) {
	var rows []ordersql.CheckOrdersRow
	if len(arg.Candidates) > 0 || arg.WalkLength > 0 {
		arg.RowLimit = int64(wanted)
		if rows, err = s.queries.CheckOrders(ctx, s.filter.addTo(arg)); err != nil {
			return nil, err
		}
	}
	for i, row := range rows {
		here := place{row.PlacedAt, row.ID}
		if row.Passes {
			matches = append(matches, match{here, row.Version})
		}
		if row.EndsWalk || i+1 == wanted {
			reach = here
		}
	}
	s.at, s.done = reach, reach.id == 0
	if missing := wanted - len(matches); missing > 0 {
		// The next round is as large as this one suggests, with some to spare.
		s.size = min(2*s.size*missing/(len(matches)+1), 8*s.size, maxRound)
	}
	return matches, nil
}

// window returns the ids that a search by id has yet to look at, and the size of the round.
func (s *search) window() paging.Window {
	return paging.Page{After: s.at.id, Limit: s.size - 1, Descending: s.descending}.Window()
}

func (s *search) compare(a, b place) int {
	if s.descending {
		a, b = b, a
	}
	return cmp.Or(a.placedAt.Compare(b.placedAt), cmp.Compare(a.id, b.id))
}
