package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/tracing"
)

// change is one request's change to one aggregate's leases.
type change struct {
	by  auth.Caller
	key aggregate.Key
	// decide gets the aggregate under its lock, or nil if there is none. It does no I/O.
	decide func(*store.State) (action, error)
	span   tracing.Span

	// These are the outcome.
	decided bool
	grant   Grant
	refusal error
}

// Roots implements store.LockedItem.
func (ch *change) Roots() []aggregate.Key { return []aggregate.Key{ch.key} }

// Span implements store.LockedItem.
func (ch *change) Span() tracing.Span { return ch.span }

// action is what a change writes: at most one of a grant, a renewal and an end.
type action struct {
	grant      *Request
	renew, end *Lease
	// ttlSeconds is that of the renewal.
	ttlSeconds int32
}

// change is the frame of every change to one aggregate's leases. Those of
// different aggregates share a transaction, unless a lock is in the way.
func (m *Manager) change(ctx context.Context, by auth.Caller, key aggregate.Key, wait time.Duration, decide func(*store.State) (action, error)) (Grant, error) {
	ch := &change{by: by, key: key, decide: decide}
	locks := store.Locks{Roots: ch.Roots(), Deadline: time.Now().Add(wait)}
	err := m.store.InTurn(ctx, key, locks.Deadline, func() error {
		if m.store.MayShareLocks() {
			ch.span = tracing.Start(ctx, "commit")
			err := m.changes.Do(ch)
			if ch.span.End(nil); (ch.decided || err != nil) && !errors.Is(err, store.ErrGoAlone) {
				return err
			}
		}
		return m.store.WithLocks(ctx, locks, func(ctx context.Context, tx *store.Tx, current store.States) error {
			return m.apply(ctx, tx, current, []*change{ch})
		})
	})
	if err != nil {
		return Grant{}, err
	}
	return ch.grant, ch.refusal
}

// apply decides and writes changes to different aggregates, which are locked.
func (m *Manager) apply(ctx context.Context, tx *store.Tx, current store.States, changes []*change) error {
	var w writes
	var keys []aggregate.Key
	actions := make([]action, len(changes))
	for i, ch := range changes {
		ch.decided, ch.grant = true, Grant{}
		if actions[i], ch.refusal = ch.decide(current[ch.key]); ch.refusal == nil {
			w.add(ch.by, ch.key, actions[i])
			keys = append(keys, ch.key)
		}
	}
	if err := m.expire(ctx, tx, keys); err != nil {
		return err
	}
	written, err := w.run(ctx, tx)
	if err = cmp.Or(err, m.markRoots(ctx, tx, keys)); err != nil {
		return err
	}
	leases := make(map[aggregate.Key]*Lease, len(written))
	for _, l := range written {
		leases[m.KeyOf(l)] = l
	}

	var receipts idempotency.Batch
	for i, ch := range changes {
		if ch.refusal == nil && actions[i].renew != nil && leases[ch.key] == nil {
			ch.refusal = errLost(ch.key) // it expired just now
		}
		if ch.refusal != nil {
			continue
		}
		ch.grant.Lease = leases[ch.key]
		stored := receipt{Lease: ch.grant.Lease}
		if actions[i].grant != nil {
			if ch.grant.Leased, err = afterTriggers(ctx, tx, current[ch.key].Snapshot); err != nil {
				return err
			}
			stored.Results = []store.Ref{store.RefTo(ch.grant.Leased)}
		}
		if err := receipts.Add(ch.by.IdempotencyKey, stored); err != nil {
			return err
		}
	}
	return receipts.Insert(ctx, tx.Tx)
}

// writes gathers actions as the arguments of their queries.
type writes struct {
	grants dbsqlc.GrantLeasesParams

	renewed []int64
	ttls    []int32

	ended        []int64
	actors, vias []string
}

func (w *writes) add(by auth.Caller, key aggregate.Key, a action) {
	switch g := &w.grants; {
	case a.grant != nil:
		g.Kinds, g.IDs = append(g.Kinds, key.Kind.Name), append(g.IDs, key.ID)
		g.Holders, g.Vias, g.Tokens = append(g.Holders, by.Actor), append(g.Vias, by.Via), append(g.Tokens, "oll_"+rand.Text())
		g.Modes, g.Groups, g.TTLSeconds = append(g.Modes, string(a.grant.Mode)), append(g.Groups, a.grant.Group), append(g.TTLSeconds, a.grant.TTLSeconds)
	case a.renew != nil:
		w.renewed, w.ttls = append(w.renewed, a.renew.ID), append(w.ttls, a.ttlSeconds)
	case a.end != nil:
		w.ended, w.actors, w.vias = append(w.ended, a.end.ID), append(w.actors, by.Actor), append(w.vias, by.Via)
	}
}

// run returns the leases that it has granted or renewed.
func (w *writes) run(ctx context.Context, tx *store.Tx) (leases []*Lease, err error) {
	if len(w.ended) > 0 {
		err = tx.Later.EndLeases(ctx, w.ended, w.actors, w.vias)
	}
	if err == nil && len(w.grants.Kinds) > 0 {
		var rows []dbsqlc.GrantLeasesRow
		rows, err = tx.GrantLeases(ctx, w.grants)
		leases = lists.Map(rows, func(row dbsqlc.GrantLeasesRow) *Lease { return fromRow(dbsqlc.Lease(row)) })
	}
	if err == nil && len(w.renewed) > 0 {
		var rows []dbsqlc.RenewLeasesRow
		rows, err = tx.RenewLeases(ctx, w.renewed, w.ttls)
		leases = append(leases, lists.Map(rows, func(row dbsqlc.RenewLeasesRow) *Lease { return fromRow(dbsqlc.Lease(row)) })...)
	}
	return leases, err
}

// markRoots writes the roots, without a new version. Locking them alone would not do:
// a transaction with an older snapshot would wait, and then miss the lease. Against
// a written row it fails with 40001, and looks again.
func (m *Manager) markRoots(ctx context.Context, tx *store.Tx, keys []aggregate.Key) error {
	return errors.Join(tx.Hold(ctx, keys, false), m.store.EachKind(keys, func(kind *aggregate.Kind, ids []int64) error {
		return m.store.Queries(kind, tx.Later).MarkLeased(ctx, ids)
	}))
}

// afterTriggers returns the current version, which is a new one if the owner's
// triggers changed the aggregate when its root was marked.
func afterTriggers(ctx context.Context, tx *store.Tx, before *aggregate.Snapshot) (*aggregate.Snapshot, error) {
	if !tx.OwnersTriggers {
		return before, nil
	}
	stored, err := tx.ReadBack(ctx, []aggregate.Key{before.Key})
	if stored[before.Key] == nil {
		return before, err
	}
	return aggregate.NewSnapshot(stored[before.Key]), nil
}

// EndAll ends the leases on an aggregate that the transaction deletes.
func EndAll(ctx context.Context, tx *store.Tx, by auth.Caller, st *store.State) error {
	leases, err := liveOn(st)
	return errors.Join(err, endAll(ctx, tx, by, leases))
}

func endAll(ctx context.Context, tx *store.Tx, by auth.Caller, leases []*Lease) error {
	var w writes
	for _, l := range leases {
		w.add(by, aggregate.Key{}, action{end: l})
	}
	_, err := w.run(ctx, tx)
	return err
}

func (m *Manager) expire(ctx context.Context, tx *store.Tx, keys []aggregate.Key) error {
	return m.store.EachKind(keys, func(kind *aggregate.Kind, ids []int64) error { return tx.Later.ExpireLeases(ctx, kind.Name, ids) })
}
