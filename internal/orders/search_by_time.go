package orders

import (
	"context"
	"slices"
	"time"
)

// roundByTime continues a list by placed_at and id. It walks that index, which is
// enough where matches are common. Where they are not, it finds them by id.
func (s *search) roundByTime(ctx context.Context, wanted int) ([]match, error) {
	if s.sparse {
		s.sparse, s.size = false, 0
		return s.sortMatches(ctx, wanted)
	}
	s.size = max(s.size, 4*wanted)
	walked := s.size
	matches, err := s.walk(ctx, wanted)
	s.sparse = len(matches) < min(wanted, walked/sparseRatio)
	return matches, err
}

// timeBounds returns the part of the list that is still to be searched: what follows above, up to and including through.
func (s *search) timeBounds() (above, through place) {
	above, through = place{s.filter.PlacedFrom, 0}, place{s.filter.PlacedBefore, 0}
	switch {
	case s.at.id == 0:
	case s.descending && s.at.placedAt.Before(through.placedAt):
		through = place{s.at.placedAt, s.at.id - 1}
	case !s.descending && !s.at.placedAt.Before(above.placedAt):
		above = s.at
	}
	return above, through
}

// sortMatches goes through the matches by id, and keeps those that come first by time. Once it has enough, it looks
// only for orders that would displace one. Since ids mostly rise with the time, few do, and an index soon shows that.
func (s *search) sortMatches(ctx context.Context, wanted int) (first []match, err error) {
	rest := s.filter
	if s.descending {
		rest.PlacedBefore = s.at.placedAt.Add(time.Microsecond)
	} else {
		rest.PlacedFrom = s.at.placedAt
	}
	for count, after := wanted, int64(0); ; count = min(2*count, maxRound) {
		byID := s.subsearch(rest, after)
		more, err := byID.next(ctx, count)
		if err != nil {
			return nil, err
		}
		first = slices.DeleteFunc(append(first, more...), func(m match) bool { return s.compare(m.place, s.at) <= 0 })
		slices.SortFunc(first, func(a, b match) int { return s.compare(a.place, b.place) })
		if len(first) >= wanted {
			first = first[:wanted]
			// An order with the same time as the last would follow it, since it comes later by id.
			if last := first[wanted-1].placedAt; s.descending {
				rest.PlacedFrom = last.Add(time.Microsecond)
			} else {
				rest.PlacedBefore = last
			}
		}
		if after = byID.at.id; byID.done {
			break
		}
	}
	if s.done = len(first) < wanted; !s.done {
		s.at = first[wanted-1].place
	}
	return first, nil
}
