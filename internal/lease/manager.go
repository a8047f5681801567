package lease

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/background"
	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/paging"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/tracing"
)

// Manager grants, renews and ends leases.
type Manager struct {
	store    *store.Store
	receipts *idempotency.Receipts
	changes  *coalesce.Group[*change]
	lookups  coalesce.Group[*granted]
}

// New returns a manager.
func New(s *store.Store, receipts *idempotency.Receipts) *Manager {
	m := &Manager{store: s, receipts: receipts}
	m.changes = store.LockedGroup(s, m.apply)
	m.lookups = coalesce.Group[*granted]{Run: m.findTogether, Workers: 1, MaxBatch: store.MaxBatch, Timeout: store.AnswerTimeout}
	return m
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
	return idempotency.Once(ctx, m.receipts, by.IdempotencyKey, run, func(stored receipt) (Grant, error) {
		versions, err := m.store.Resolve(ctx, stored.Results, true)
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
	var wait tracing.Span
	defer func() { wait.End(nil) }()
	for waited := false; ; waited = true {
		grant, err := m.once(ctx, by, func() (Grant, error) { return m.tryAcquire(ctx, by, key, want) })
		if !problem.Is(err, problem.Locked) || time.Since(began) >= want.Wait {
			if waited {
				m.countWait(time.Since(began), err)
			}
			return grant, err
		}
		if !waited {
			wait = tracing.LockWait(ctx, "lease")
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
	m.store.Metrics.LeaseWaits.WithLabelValues(outcome).Observe(took.Seconds())
}

func (m *Manager) tryAcquire(ctx context.Context, by auth.Caller, key aggregate.Key, want Request) (Grant, error) {
	// Waiters only look, and share one query for that.
	seen, err := m.store.Current(key)
	if err == nil {
		err = checkGrant(seen, by, want.Mode)
	}
	if err != nil {
		return Grant{}, err
	}
	return m.change(ctx, by, key, store.MaxWait, func(st *store.State) (action, error) {
		if st == nil {
			return action{}, m.store.History.Absent(key)
		}
		return action{grant: &want}, cmp.Or(checkGrant(st, by, want.Mode), m.store.History.CheckConditions(want.Conditions, st.Snapshot))
	})
}

// Renew makes a live lease last ttlSeconds from now, or as long as before if that is 0.
func (m *Manager) Renew(ctx context.Context, by auth.Caller, id int64, token string, ttlSeconds int32) (*Lease, error) {
	return m.changeOne(ctx, by, id, func(was *granted, live *Lease) (action, error) {
		if token == "" {
			return action{}, problem.New(problem.PreconditionRequired, "Renewing a lease needs its token in Lease-Token.")
		}
		if live == nil || live.Token != token || !live.ownedBy(by) {
			return action{}, errLost(was.key)
		}
		return action{renew: live, ttlSeconds: cmp.Or(ttlSeconds, live.TTLSeconds)}, nil
	})
}

// Release ends the caller's lease, or breaks someone else's if the caller is an
// admin. It needs no token, and a lease that has ended already is no error.
func (m *Manager) Release(ctx context.Context, by auth.Caller, id int64, token string) error {
	_, err := m.changeOne(ctx, by, id, func(was *granted, live *Lease) (action, error) {
		switch {
		case was.holder != by.Actor && !by.Admin:
			return action{}, problem.New(problem.Forbidden, "Lease %d is %s's, and only an admin can break it.", id, was.holder)
		case live == nil:
			return action{}, nil
		case !live.ownedBy(by) && !by.Admin:
			return action{}, problem.New(problem.Forbidden, "Lease %d was taken through another API key or sign-in, and only an admin can break it.", id)
		case token != "" && token != live.Token:
			return action{}, errLost(was.key)
		}
		return action{end: live}, nil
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
		return Grant{}, m.store.WithLocks(ctx, locks, func(ctx context.Context, tx *store.Tx, _ store.States) error {
			return errors.Join(m.expire(ctx, tx, keys), endAll(ctx, tx, by, held), m.markRoots(ctx, tx, keys),
				by.IdempotencyKey.Store(ctx, tx.Tx, receipt{}))
		})
	})
	return err
}

// granted is a lease that once was granted. Its key is empty if there never was one with this id.
type granted struct {
	id     int64
	key    aggregate.Key
	holder string
}

func (m *Manager) findTogether(ctx context.Context, wanted []*granted) error {
	rows, err := m.store.DB.Lookups.FindLeases(ctx, lists.Map(wanted, func(g *granted) int64 { return g.id }))
	for _, g := range wanted {
		if i := slices.IndexFunc(rows, func(row dbsqlc.FindLeasesRow) bool { return row.LeaseID == g.id }); i >= 0 {
			g.key, g.holder = aggregate.Key{Kind: m.store.Kinds.Named(rows[i].Kind), ID: rows[i].ResourceID}, rows[i].Holder
		}
	}
	return err
}

// changeOne changes the lease with this id. decide gets it as it is under the lock, or nil if it has ended.
func (m *Manager) changeOne(ctx context.Context, by auth.Caller, id int64, decide func(was *granted, live *Lease) (action, error)) (*Lease, error) {
	grant, err := m.once(ctx, by, func() (Grant, error) {
		was := &granted{id: id}
		if err := m.lookups.Do(was); err != nil {
			return Grant{}, err
		}
		if was.key.ID == 0 {
			return Grant{}, problem.New(problem.NotFound, "There is no lease %d.", id)
		}
		return m.change(ctx, by, was.key, store.MaxWait, func(st *store.State) (action, error) {
			leases, err := liveOn(st)
			if err != nil {
				return action{}, err
			}
			if i := slices.IndexFunc(leases, func(l *Lease) bool { return l.ID == id }); i >= 0 {
				return decide(was, leases[i])
			}
			return decide(was, nil)
		})
	})
	return grant.Lease, err
}
