package aggregate

import (
	"time"

	"github.com/orderlock/orderlock/internal/etag"
)

// earlierVersion is a list of the versions before a snapshot, from the newest on. A merge
// begins one, and it lasts while the aggregate is hot. Further merges then need not read the history.
type earlierVersion struct {
	value  Aggregate
	before *earlierVersion
	// count is the length of the list from here on.
	count int
}

const (
	// While versions follow each other this closely, editors are many versions behind.
	hotInterval = 50 * time.Millisecond
	// A list is cut to half of this many versions, or of as many as make this much JSON.
	maxEarlierVersions = 512
	maxEarlierBytes    = 2 << 20
)

// earlierVersionsFor returns the list for the version after s.
func (s *Snapshot) earlierVersionsFor(next Aggregate, merging bool) *earlierVersion {
	// An earlier subject's erasure makes no version here, so nothing would expel their data from memory.
	if SubjectOf(next) != SubjectOf(s.Value) {
		return nil
	}
	before := s.earlier
	if next.meta().ModifiedAt.Sub(s.Value.meta().ModifiedAt) > hotInterval {
		before = nil
	}
	switch limit := min(maxEarlierVersions, maxEarlierBytes/s.EstimatedSize()); {
	case before == nil && !merging:
		return nil
	case before != nil && before.count >= limit:
		return before.first(limit / 2).after(s.Value)
	default:
		return before.after(s.Value)
	}
}

// after returns the list with a newer version in front.
func (e *earlierVersion) after(newer Aggregate) *earlierVersion {
	if e == nil {
		return &earlierVersion{value: newer, count: 1}
	}
	return &earlierVersion{newer, e, e.count + 1}
}

// first returns a copy of the list's first n versions.
func (e *earlierVersion) first(n int) *earlierVersion {
	if n == 0 {
		return nil
	}
	return e.before.first(n - 1).after(e.value)
}

// At returns the version that tag names, if that is this one or an earlier one that is at hand.
func (s *Snapshot) At(tag etag.Tag) Aggregate {
	if tag.Matches(s.Tag) {
		return s.Value
	}
	for e := s.earlier; e != nil; e = e.before {
		if tag.Matches(e.value.meta().Tag) {
			return e.value
		}
	}
	return nil
}
