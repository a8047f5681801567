package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Manager grants, renews and ends leases.
type Manager struct {
	Store    *store.Store
	Receipts *idempotency.Receipts
}

// Request asks for a lease.
type Request struct {
	Mode       Mode
	Group      string
	TTLSeconds int32
	Wait       time.Duration
	etag.Conditions
}

// Grant is a lease, and for a new one the aggregate as it was read under the lock.
type Grant struct {
	Lease  *Lease
	Leased *aggregate.Snapshot
}

// receipt is a Grant as it is stored for repeats of its request.
type receipt struct {
	Lease   *Lease      `json:"lease,omitzero"`
	Results []store.Ref `json:"results,omitzero"`
}

func (m *Manager) once(ctx context.Context, by auth.Caller, run func() (Grant, error)) (Grant, error) {
	return idempotency.Once(ctx, m.Receipts, by.IdempotencyKey, run, func(stored receipt) (Grant, error) {
		versions, err := m.Store.Resolve(ctx, stored.Results, true)
		if len(versions) == 0 {
			return Grant{Lease: stored.Lease}, err
		}
		return Grant{stored.Lease, versions[0]}, nil
	})
}

// Acquire takes a lease, and waits for it as long as the request allows.
func (m *Manager) Acquire(ctx context.Context, by auth.Caller, key aggregate.Key, want Request) (Grant, error) {
	const poll = 25 * time.Millisecond
	began := time.Now()
	for waited := false; ; waited = true {
		grant, err := m.once(ctx, by, func() (Grant, error) { return m.tryAcquire(ctx, by, key, want) })
		if !problem.Is(err, problem.Locked) || time.Since(began) >= want.Wait {
			if waited {
				m.countWait(time.Since(began), err)
			}
			return grant, err
		}
		if err := background.Sleep(ctx, poll); err != nil {
			return Grant{}, err
		}
	}
}

func (m *Manager) countWait(took time.Duration, err error) {
	outcome := "granted"
	if err != nil {
		outcome = "refused"
	}
	m.Store.Metrics.LeaseWaits.WithLabelValues(outcome).Observe(took.Seconds())
}

func (m *Manager) tryAcquire(ctx context.Context, by auth.Caller, key aggregate.Key, want Request) (Grant, error) {
	// Waiters only look, and share one query for that.
	seen, err := m.Store.Current(key)
	if err == nil {
		err = checkGrant(seen, by, want.Mode)
	}
	if err != nil {
		return Grant{}, err
	}
	return m.change(ctx, by, key, store.MaxWait, func(ctx context.Context, tx *store.Tx, st *store.State) (Grant, error) {
		if st == nil {
			return Grant{}, m.Store.History.Absent(key)
		}
		if err := cmp.Or(checkGrant(st, by, want.Mode), m.Store.History.CheckConditions(want.Conditions, st.Snapshot)); err != nil {
			return Grant{}, err
		}
		row, err := tx.GrantLease(ctx, dbsqlc.GrantLeaseParams{
			Kind: key.Kind.Name, ResourceID: key.ID, Mode: string(want.Mode), Holder: by.Actor, Via: by.Via,
			Token: "oll_" + rand.Text(), LeaseGroup: want.Group, TTLSeconds: want.TTLSeconds,
		})
		return Grant{fromRow(row), st.Snapshot}, errors.Join(err, tx.Later.RecordLeaseEvent(ctx, "acquired", row.ID))
	})
}

// Renew makes a live lease last ttlSeconds from now, or as long as before if that is 0.
func (m *Manager) Renew(ctx context.Context, by auth.Caller, id int64, token string, ttlSeconds int32) (*Lease, error) {
	return m.changeOne(ctx, by, id, func(ctx context.Context, tx *store.Tx, was granted) (*Lease, error) {
		if token == "" {
			return nil, problem.New(problem.PreconditionRequired, "Renewing a lease needs its token in Lease-Token.")
		}
		if was.live == nil || was.live.Token != token || !was.live.ownedBy(by) {
			return nil, errLost(was.key)
		}
		row, err := tx.RenewLease(ctx, cmp.Or(ttlSeconds, was.live.TTLSeconds), id)
		if postgres.NoRows(err) {
			return nil, errLost(was.key) // it expired just now
		}
		return fromRow(row), errors.Join(err, tx.Later.RecordLeaseEvent(ctx, "renewed", id))
	})
}

// Release ends the caller's lease, or breaks someone else's if the caller is an
// admin. It needs no token, and a lease that has ended already is no error.
func (m *Manager) Release(ctx context.Context, by auth.Caller, id int64, token string) error {
	_, err := m.changeOne(ctx, by, id, func(ctx context.Context, tx *store.Tx, was granted) (*Lease, error) {
		switch {
		case was.holder != by.Actor && !by.Admin:
			return nil, problem.New(problem.Forbidden, "Lease %d is %s's, and only an admin can break it.", id, was.holder)
		case was.live == nil:
			return nil, nil
		case !was.live.ownedBy(by) && !by.Admin:
			return nil, problem.New(problem.Forbidden, "Lease %d was taken through another API key, and only an admin can break it.", id)
		case token != "" && token != was.live.Token:
			return nil, errLost(was.key)
		}
		return nil, end(ctx, tx, by, []*Lease{was.live})
	})
	return err
}

// ReleaseGroup ends all of the caller's leases in a group, at once.
func (m *Manager) ReleaseGroup(ctx context.Context, by auth.Caller, group string) error {
	_, err := m.once(ctx, by, func() (Grant, error) {
		held, err := m.list(ctx, Filter{Holder: by.Actor, Group: group}, paging.Page{Limit: math.MaxInt32}.Window())
		if err != nil {
			return Grant{}, err
		}
		held = slices.DeleteFunc(held, func(l *Lease) bool { return !l.ownedBy(by) })
		keys := lists.Map(held, m.KeyOf)
		locks := store.Locks{Roots: keys, SkipLoad: true, Deadline: time.Now().Add(store.MaxWait)}
		return Grant{}, m.Store.WithLocks(ctx, locks, func(ctx context.Context, tx *store.Tx, _ store.States) error {
			return errors.Join(m.expire(ctx, tx, keys), end(ctx, tx, by, held), m.markRoots(ctx, tx, keys),
				by.IdempotencyKey.Store(ctx, tx.Tx, receipt{}))
		})
	})
	return err
}

// granted is a lease that once was granted. live is nil if it has ended.
type granted struct {
	key    aggregate.Key
	holder string
	live   *Lease
}

func (m *Manager) changeOne(ctx context.Context, by auth.Caller, id int64, work func(context.Context, *store.Tx, granted) (*Lease, error)) (*Lease, error) {
	grant, err := m.once(ctx, by, func() (Grant, error) {
		row, err := m.Store.DB.Lookups.FindLease(ctx, id)
		if postgres.NoRows(err) {
			return Grant{}, problem.New(problem.NotFound, "There is no lease %d.", id)
		} else if err != nil {
			return Grant{}, err
		}
		key := aggregate.Key{Kind: m.Store.Kinds.Named(row.Kind), ID: row.ResourceID}
		return m.change(ctx, by, key, store.MaxWait, func(ctx context.Context, tx *store.Tx, st *store.State) (grant Grant, err error) {
			leases, err := liveOn(st)
			if err != nil {
				return grant, err
			}
			was := granted{key: key, holder: row.Holder}
			if i := slices.IndexFunc(leases, func(l *Lease) bool { return l.ID == id }); i >= 0 {
				was.live = leases[i]
			}
			grant.Lease, err = work(ctx, tx, was)
			return grant, err
		})
	})
	return grant.Lease, err
}

// change is the frame of every change to one aggregate's leases.
func (m *Manager) change(ctx context.Context, by auth.Caller, key aggregate.Key, wait time.Duration,
	work func(context.Context, *store.Tx, *store.State) (Grant, error),
) (grant Grant, err error) {
	locks := store.Locks{Roots: []aggregate.Key{key}, Deadline: time.Now().Add(wait)}
	attempt := func(ctx context.Context, tx *store.Tx, current store.States) (err error) {
		if err = m.expire(ctx, tx, locks.Roots); err != nil {
			return err
		}
		if grant, err = work(ctx, tx, current[key]); err != nil {
			return err
		}
		if err = m.markRoots(ctx, tx, locks.Roots); err != nil {
			return err
		}
		stored := receipt{Lease: grant.Lease}
		if grant.Leased != nil {
			if grant.Leased, err = afterTriggers(ctx, tx, grant.Leased); err != nil {
				return err
			}
			stored.Results = []store.Ref{store.RefTo(grant.Leased)}
		}
		return by.IdempotencyKey.Store(ctx, tx.Tx, stored)
	}
	err = m.Store.InTurn(ctx, key, locks.Deadline, func() error { return m.Store.WithLocks(ctx, locks, attempt) })
	return grant, err
}

// markRoots writes the roots, without a new version. Locking them alone would not do:
// a transaction with an older snapshot would wait, and then miss the lease. Against
// a written row it fails with 40001, and looks again.
func (m *Manager) markRoots(ctx context.Context, tx *store.Tx, keys []aggregate.Key) error {
	return errors.Join(tx.Hold(ctx, keys, false), m.Store.EachKind(keys, func(kind *aggregate.Kind, ids []int64) error {
		return m.Store.Queries(kind, tx.Later).MarkLeased(ctx, ids)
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
	return aggregate.NewSnapshot(stored[before.Key], nil), nil
}

// EndAll ends the leases on an aggregate that the transaction deletes.
func EndAll(ctx context.Context, tx *store.Tx, by auth.Caller, st *store.State) error {
	leases, err := liveOn(st)
	return errors.Join(err, end(ctx, tx, by, leases))
}

func end(ctx context.Context, tx *store.Tx, by auth.Caller, leases []*Lease) error {
	if len(leases) == 0 {
		return nil
	}
	return tx.Later.EndLeases(ctx, by.Actor, by.Via, lists.Map(leases, func(l *Lease) int64 { return l.ID }))
}

func (m *Manager) expire(ctx context.Context, tx *store.Tx, keys []aggregate.Key) error {
	return m.Store.EachKind(keys, func(kind *aggregate.Kind, ids []int64) error { return tx.Later.ExpireLeases(ctx, kind.Name, ids) })
}
