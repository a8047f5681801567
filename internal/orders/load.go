package orders

import (
	"context"
	"fmt"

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

// Get returns the current version, as of a moment after the call began.
func (s *Service) Get(ctx context.Context, by Caller, key aggregate.Key, leaseToken string) (*Snapshot, error) {
	st, err := s.current(key)
	if err != nil {
		return nil, explained(ctx, err)
	}
	return st.Snapshot, st.permit(by.Actor, leaseToken, reading)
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

func (s *Service) loadTogether(ctx context.Context, loads []*loading) error {
	found, err := s.load(ctx, s.db.Lookups, column(loads, func(l *loading) aggregate.Key { return l.key }))
	for _, l := range loads {
		l.state = found[l.key]
	}
	return err
}

func (s *Service) load(ctx context.Context, q *dbsqlc.Queries, keys []aggregate.Key) (states, error) {
	found := make(states, len(keys))
	return found, eachKind(keys, func(kind aggregate.Kind, ids []int64) error { return s.loadKind(ctx, q, kind, ids, found) })
}

func (s *Service) loadKind(ctx context.Context, q *dbsqlc.Queries, kind aggregate.Kind, ids []int64, found states) error {
	known := column(ids, func(id int64) *Snapshot {
		key := aggregate.Key{Kind: kind, ID: id}
		if remembered := s.cache.get(key); remembered != nil {
			return remembered
		}
		return &Snapshot{Key: key}
	})
	rows, err := q.LoadAggregates(ctx, dbsqlc.LoadAggregatesParams{
		Kind: string(kind), IDs: ids,
		Versions: column(known, func(k *Snapshot) int64 { return k.Tag.Version }),
		Tags:     column(known, func(k *Snapshot) string { return k.Tag.Nonce }),
	})
	if err != nil {
		return err
	}
	for _, row := range rows {
		st := &state{Snapshot: known[row.N-1]}
		if tag := (etag.Tag{Version: row.Version, Nonce: row.Tag}); tag != st.Tag {
			if st.Snapshot, err = decodeSnapshot(st.Key, tag, row.Document); err != nil {
				return err
			}
		}
		if row.Leases != "" {
			if err := json.Unmarshal([]byte(row.Leases), &st.leases); err != nil {
				return err
			}
		}
		s.cache.put(st.Snapshot)
		found[st.Key] = st
	}
	return nil
}

func decodeSnapshot(key aggregate.Key, tag etag.Tag, document string) (*Snapshot, error) {
	if document == "" {
		return newSnapshot(key, tag, nil)
	}
	value, err := aggregate.Decode(key.Kind, tag, []byte(document))
	if err != nil {
		return nil, fmt.Errorf("decode %s at %s: %w", key, tag, err)
	}
	return newSnapshot(key, tag, value)
}

func newSnapshot(key aggregate.Key, tag etag.Tag, value aggregate.Aggregate) (s *Snapshot, err error) {
	s = &Snapshot{Key: key, Tag: tag, Value: value, Deleted: value == nil}
	if value != nil {
		s.JSON, err = aggregate.Encode(value)
	}
	return s, err
}
