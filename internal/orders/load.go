package orders

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
)

// state is an aggregate and its live leases, at one moment.
type state struct {
	*Snapshot
	leases []*Lease // the last to expire comes first
}

// states has an entry for each aggregate that exists.
type states map[aggregate.Key]*state

// open returns an aggregate of current with its Value, for deciding on.
func (s *Service) open(current states, key aggregate.Key) (*state, error) {
	st := current[key]
	if st == nil {
		return nil, s.absent(key)
	}
	full, err := st.decoded()
	if err == nil && full != st.Snapshot {
		s.cache.replace(st.Snapshot, full)
		current[key] = &state{full, st.leases}
	}
	return current[key], err
}

// Get returns the current version, as of a moment after the call began.
func (s *Service) Get(ctx context.Context, by Caller, key aggregate.Key, leaseToken string) (*Snapshot, error) {
	st, err := s.current(key)
	if err != nil {
		return nil, explained(ctx, err)
	}
	return st.Snapshot, st.permit(by, leaseToken, reading)
}

type loading struct {
	key   aggregate.Key
	state *state
}

// current loads one aggregate without a lock, sharing the query with other callers.
func (s *Service) current(key aggregate.Key) (*state, error) {
	l := &loading{key: key}
	if err := s.loads.Do(l); err != nil {
		return nil, err
	}
	if l.state == nil {
		return nil, s.absent(key)
	}
	return l.state, nil
}

// loadTogether first asks only whether the remembered versions are current and
// unleased, which is mostly so, and costs the database much less than a load.
func (s *Service) loadTogether(ctx context.Context, loads []*loading) error {
	found := make(states, len(loads))
	err := eachKind(column(loads, func(l *loading) aggregate.Key { return l.key }), func(kind aggregate.Kind, ids []int64) error {
		known := s.remembered(kind, ids)
		if !slices.ContainsFunc(known, func(k *Snapshot) bool { return k.Root == nil }) {
			if err := s.confirm(ctx, known, found); err != nil {
				return err
			}
		}
		known = slices.DeleteFunc(known, func(k *Snapshot) bool { return found[k.Key] != nil })
		return s.refresh(ctx, s.db.Lookups, known, found)
	})
	for _, l := range loads {
		l.state = found[l.key]
	}
	return err
}

// load returns those of the aggregates that exist.
func (s *Service) load(ctx context.Context, q *dbsqlc.Queries, keys []aggregate.Key) (states, error) {
	found := make(states, len(keys))
	return found, eachKind(keys, func(kind aggregate.Kind, ids []int64) error { return s.refresh(ctx, q, s.remembered(kind, ids), found) })
}

// remembered returns what the cache has for each id, or else a snapshot with only a key.
func (s *Service) remembered(kind aggregate.Kind, ids []int64) []*Snapshot {
	return column(ids, func(id int64) *Snapshot {
		key := aggregate.Key{Kind: kind, ID: id}
		if remembered := s.cache.get(key); remembered != nil {
			return remembered
		}
		return &Snapshot{Key: key}
	})
}

func snapshotID(s *Snapshot) int64 { return s.Key.ID }

// confirm finds those that are still current. They are of one kind, and in id order.
func (s *Service) confirm(ctx context.Context, known []*Snapshot, found states) error {
	ids := column(known, snapshotID)
	rows, err := s.db.Lookups.ListUnleasedVersions(ctx, string(known[0].Key.Kind), ids)
	for _, row := range rows {
		if i, _ := slices.BinarySearch(ids, row.ID); known[i].Tag == (etag.Tag{Version: row.Version, Nonce: row.Tag}) {
			found[known[i].Key] = &state{Snapshot: known[i]}
		}
	}
	return err
}

// refresh loads aggregates of one kind, fetching only the documents that are not known.
func (s *Service) refresh(ctx context.Context, q *dbsqlc.Queries, known []*Snapshot, found states) error {
	if len(known) == 0 {
		return nil
	}
	rows, err := q.LoadAggregates(ctx, dbsqlc.LoadAggregatesParams{
		Kind: string(known[0].Key.Kind), IDs: column(known, snapshotID),
		Versions: column(known, func(k *Snapshot) int64 { return k.Tag.Version }),
		Tags:     column(known, func(k *Snapshot) string { return k.Tag.Nonce }),
	})
	if err != nil {
		return err
	}
	for _, row := range rows {
		st := &state{Snapshot: known[row.N-1]}
		if tag := (etag.Tag{Version: row.Version, Nonce: row.Tag}); tag != st.Tag {
			if st.Snapshot, err = (stored{row.Root, row.Children, row.ChildrenAt}).snapshot(st.Key, tag); err != nil {
				return err
			}
			s.cache.put(st.Snapshot)
		}
		if row.Leases != "" {
			if err := json.Unmarshal([]byte(row.Leases), &st.leases); err != nil {
				return err
			}
		}
		found[st.Key] = st
	}
	return nil
}
