package orders

import (
	"context"
	"slices"
	"time"
)

// roundByTime continues a list by placed_at and id. It walks that index, which is
// enough where matches are common. Where they are not, it finds them by id.
func (s *search) roundByTime(ctx context.Context, wanted int) ([]match, error) {
	ratio, least := commonRatio, max(3*wanted, 4*commonRatio)
	if s.filter.SKU != "" || len(s.filter.PaymentStatuses) > 0 {
		// A walk looks these up for each order, which makes it several times as slow. So it begins smaller, and gives up sooner.
		const slowRatio, sample = 5, 64
		ratio, least = slowRatio, sample
	}
	s.size = max(s.size, least)
	start, enough := s.at, min(wanted, s.size/ratio)
	matches, err := s.walk(ctx, wanted)
	if err != nil || s.done || len(matches) >= enough {
		return matches, err
	}
	s.at, s.size = start, 0
	return s.sortMatches(ctx, wanted)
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
	byID := s.subsearch(s.filter)
	switch {
	case s.at.id == 0:
	case s.descending:
		byID.narrow(distantPast, s.at.placedAt.Add(time.Microsecond))
	default:
		byID.narrow(s.at.placedAt, distantFuture)
	}
	for count := wanted; !byID.done; count = min(2*count, maxRound) {
		more, err := byID.next(ctx, count)
		if err != nil {
			return nil, err
		}
		more = slices.DeleteFunc(more, func(m match) bool { return s.at.id != 0 && s.compare(m.place, s.at) <= 0 })
		first = append(first, more...)
		slices.SortFunc(first, func(a, b match) int { return s.compare(a.place, b.place) })
		if len(first) < wanted {
			continue
		}
		first = first[:wanted]
		// An order with the same time as the last would follow it, since it comes later by id.
		if last := first[wanted-1].placedAt; s.descending {
			byID.narrow(last.Add(time.Microsecond), distantFuture)
		} else {
			byID.narrow(distantPast, last)
		}
	}
	if s.done = len(first) < wanted; !s.done {
		s.at = first[wanted-1].place
	}
	return first, nil
}

// narrow keeps a search by id to the orders that were also placed in this range.
func (s *search) narrow(from, before time.Time) {
	if from.After(s.filter.PlacedFrom) {
		s.filter.PlacedFrom = from
	}
	if before.Before(s.filter.PlacedBefore) {
		s.filter.PlacedBefore = before
	}
	s.placed.known = nil
}
