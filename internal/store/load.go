package store

import (
	"context"
	"maps"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/postgres"
)

// State is an aggregate and its live leases, at one moment.
type State struct {
	*aggregate.Snapshot
	// Leases is a JSON array, or nil if there are none. internal/lease reads it.
	Leases []byte
}

// States has an entry for each aggregate that exists.
type States map[aggregate.Key]*State

// Lookup asks for one aggregate.
type Lookup struct {
	Key aggregate.Key
	// State is nil if the aggregate does not exist.
	State *State
}

// Current returns an aggregate as of a moment after the call began. It takes no
// lock, and shares its query with other callers.
func (s *Store) Current(key aggregate.Key) (*State, error) {
	l := &Lookup{Key: key}
	if err := s.LookUp(l); err != nil {
		return nil, err
	}
	if l.State == nil {
		return nil, s.History.Absent(key)
	}
	return l.State, nil
}

// LookUp is Current for several aggregates.
func (s *Store) LookUp(lookups ...*Lookup) error { return s.loads.Do(lookups...) }

func (s *Store) loadTogether(ctx context.Context, loads []*Lookup) error {
	found := make(States, len(loads))
	err := s.EachKind(lists.Map(loads, func(l *Lookup) aggregate.Key { return l.Key }), func(kind *aggregate.Kind, ids []int64) error {
		return s.load(ctx, s.DB.Lookups, kind, ids, func(st *State) { found[st.Key] = st })
	})
	for _, l := range loads {
		l.State = found[l.Key]
	}
	return err
}

// load visits those of the aggregates that exist. It first asks whether the cached
// versions are current, which is mostly so, and costs much less than loading them.
// If only a few are cached, that is not worth a query of its own.
func (s *Store) load(ctx context.Context, conn postgres.Conn, kind *aggregate.Kind, ids []int64, visit func(*State)) error {
	const bytesWorthAQuery = 16 << 10
	queries := s.Queries(kind, conn)
	cached, cachedBytes := make(map[int64]*aggregate.Snapshot, len(ids)), 0
	for _, id := range ids {
		if version := s.cache.get(aggregate.Key{Kind: kind, ID: id}); version != nil {
			cached[id], cachedBytes = version, cachedBytes+version.EstimatedSize()
		}
	}
	if queries.Confirm != nil && (len(cached) == len(ids) || cachedBytes > bytesWorthAQuery) {
		confirmed := make(map[int64]bool, len(cached))
		if err := scanEach(ctx, kind, queries.Confirm, slices.Collect(maps.Keys(cached)), func(row aggregate.Scanned) {
			if version := cached[row.ID]; version.Tag == row.Tag {
				confirmed[row.ID] = true
				visit(&State{version, row.Leases})
			}
		}); err != nil {
			return err
		}
		ids = slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return confirmed[id] })
	}
	return scanEach(ctx, kind, queries.Load, ids, func(row aggregate.Scanned) {
		st := &State{row.Snapshot(), row.Leases}
		// What a write has left in the cache meanwhile is likely to be newer.
		s.cache.putIf(st.Snapshot, func(now *aggregate.Snapshot) bool { return now == cached[row.ID] })
		visit(st)
	})
}

func scanEach(ctx context.Context, kind *aggregate.Kind, query func(context.Context, []int64) ([][]byte, error), ids []int64,
	visit func(aggregate.Scanned),
) error {
	if len(ids) == 0 {
		return nil
	}
	records, err := query(ctx, ids)
	for _, record := range records {
		row, err := kind.Scan(record)
		if err != nil {
			return err
		}
		visit(row)
	}
	return err
}

// inParts calls load for one part of the ids after another. load returns the bytes that
// it held, and a part is about a mebibyte, going by the one before.
func inParts(ids []int64, load func(part []int64) (bytes int, err error)) error {
	for count := 16; len(ids) > 0; {
		part := ids[:min(count, len(ids))]
		bytes, err := load(part)
		if err != nil {
			return err
		}
		ids, count = ids[len(part):], min(max(len(part)*(1<<20)/(bytes+1), 1), 128)
	}
	return nil
}

// loadInParts is load for many aggregates, which may be large. It calls afterPart
// with how many it has looked for so far.
func (s *Store) loadInParts(ctx context.Context, conn postgres.Conn, kind *aggregate.Kind, ids []int64,
	visit func(*State), afterPart func(done int) error,
) error {
	done := 0
	return inParts(ids, func(part []int64) (bytes int, err error) {
		if err := s.load(ctx, conn, kind, part, func(st *State) {
			bytes += st.EstimatedSize()
			visit(st)
		}); err != nil {
			return 0, err
		}
		done += len(part)
		return bytes, afterPart(done)
	})
}

// Stream visits those of the aggregates that exist, in the sequence of ids. It is for work
// that sees each once, and so leaves the cache alone. It holds only a few in memory at a time.
func (s *Store) Stream(ctx context.Context, conn postgres.Conn, kind *aggregate.Kind, ids []int64, visit func(aggregate.Aggregate) error) error {
	const bytesPerRow = 256
	return inParts(ids, func(part []int64) (bytes int, err error) {
		loaded := make(map[int64]aggregate.Aggregate, len(part))
		err = scanEach(ctx, kind, s.Queries(kind, conn).Load, part, func(row aggregate.Scanned) { loaded[row.ID] = row.Value })
		for _, id := range part {
			if value := loaded[id]; value != nil && err == nil {
				bytes, err = bytes+bytesPerRow*aggregate.RowCount(value), visit(value)
			}
		}
		return bytes, err
	})
}
