package orders

import (
	"context"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/orders/ordersql"
	"github.com/orderlock/orderlock/internal/postgres"
)

// searchByTime lists by placed_at and id. It walks that index, which is enough where matches
// are common. Otherwise it also searches by id, and sorts what it finds. Since ids mostly
// rise with the time, that soon settles the next part of the list.
type searchByTime struct {
	*search
	byID *search
	// unsettled holds the matches by id before which others may yet turn up.
	unsettled []match
	// pull is how many matches to take from byID at a time.
	pull int
}

func (s *search) byTime() *search {
	s.round = (&searchByTime{search: s}).look
	return s
}

func (s *searchByTime) look(ctx context.Context, wanted int) error {
	if s.filter.onlyPlaced() {
		matches, err := s.walk(ctx, wanted)
		s.take(matches, wanted)
		return err
	}
	s.size = max(s.size, 2*wanted)
	if s.poor {
		had := len(s.found)
		if err := s.settle(ctx, wanted); err != nil || s.done || len(s.found)-had >= wanted/2+1 {
			return err
		}
	}
	next, err := s.walk(ctx, s.size)
	if err != nil {
		return err
	}
	return s.checkWalked(ctx, next, wanted)
}

// bounds returns the part of the list that is still to be searched.
func (s *searchByTime) bounds() (above, below place) {
	above, below = place{s.filter.PlacedFrom, 0}, place{s.filter.PlacedBefore, 0}
	switch {
	case s.at.id == 0:
	case s.descending && s.at.placedAt.Before(below.placedAt):
		below = s.at
	case !s.descending && !s.at.placedAt.Before(above.placedAt):
		above = s.at
	}
	return above, below
}

func (s *searchByTime) walk(ctx context.Context, count int) ([]match, error) {
	above, below := s.bounds()
	rows, err := s.searches.ListOrdersAsPlaced(ctx, ordersql.ListOrdersAsPlacedParams{
		AboveTime: above.placedAt, Above: above.id, BelowTime: below.placedAt, Below: below.id, Descending: s.descending, RowLimit: int64(count),
	})
	return lists.Map(rows, func(row ordersql.ListOrdersAsPlacedRow) match { return match(row) }), err
}

// settle takes more matches by id. Those placed before every order that this has yet to reach are the next of the list.
func (s *searchByTime) settle(ctx context.Context, wanted int) error {
	rest := s.filter
	above, below := s.bounds()
	if rest.PlacedFrom = above.placedAt; below.id != 0 {
		rest.PlacedBefore = below.placedAt.Add(time.Microsecond)
	}
	if s.byID == nil {
		s.byID = (&search{filter: rest, descending: s.descending, lookups: s.lookups, searches: s.searches}).byID()
	}
	s.pull = min(max(4*s.pull, wanted+wanted/4+1), maxRound)
	more, err := s.byID.next(ctx, s.pull)
	if err != nil {
		return err
	}
	s.unsettled = slices.DeleteFunc(append(s.unsettled, more...), func(m match) bool { return s.at.id != 0 && s.compare(m.place(), s.at) <= 0 })
	slices.SortFunc(s.unsettled, func(a, b match) int { return s.compare(a.place(), b.place()) })

	var horizon time.Time
	if s.done = len(more) < s.pull; !s.done {
		horizon, err = s.searches.GetFirstPlacedBeyond(ctx, more[len(more)-1].ID, s.descending, rest.PlacedFrom, rest.PlacedBefore)
		if s.done = postgres.NoRows(err); err != nil && !s.done {
			return err
		}
	}
	for len(s.unsettled) > 0 && (s.done || s.compare(place{placedAt: s.unsettled[0].PlacedAt}, place{placedAt: horizon}) < 0) {
		s.found, s.at, s.unsettled = append(s.found, s.unsettled[0]), s.unsettled[0].place(), s.unsettled[1:]
	}
	return nil
}
