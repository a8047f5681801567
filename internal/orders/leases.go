package orders

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// LeaseRequest asks for a lease.
type LeaseRequest struct {
	Mode       Mode
	Group      string
	TTLSeconds int32
	Wait       time.Duration
	Conditions
}

const leasePoll = 25 * time.Millisecond

// Acquire takes a lease. The receipt has it, and the aggregate as it was read
// after the lock was taken.
func (s *Service) Acquire(ctx context.Context, by Caller, key aggregate.Key, want LeaseRequest) (*Receipt, error) {
	began := time.Now()
	for waited := false; ; waited = true {
		receipt, err := s.idempotently(ctx, by.Key, true, func() (*Receipt, error) { return s.tryAcquire(ctx, by, key, want) })
		if !problem.Is(err, problem.Locked) || time.Since(began) >= want.Wait {
			if waited {
				s.countLeaseWait(time.Since(began), err)
			}
			return receipt, explained(ctx, err)
		}
		if err := sleep(ctx, leasePoll); err != nil {
			return nil, err
		}
	}
}

func (s *Service) countLeaseWait(took time.Duration, err error) {
	outcome := "granted"
	if err != nil {
		outcome = "refused"
	}
	s.metrics.LeaseWaits.WithLabelValues(outcome).Observe(took.Seconds())
}

func (s *Service) tryAcquire(ctx context.Context, by Caller, key aggregate.Key, want LeaseRequest) (*Receipt, error) {
	// Waiters only look, and share one query for that.
	seen, err := s.current(key)
	if err == nil {
		err = seen.permitLease(by, want.Mode)
	}
	if err != nil {
		return nil, err
	}
	return s.changeLeases(ctx, by, key, MaxWait, func(ctx context.Context, q *dbsqlc.Queries, st *state) (*Receipt, error) {
		if st == nil {
			return nil, s.absent(key)
		}
		if err := st.permitLease(by, want.Mode); err != nil {
			return nil, err
		}
		if err := s.checkConditions(want.Conditions, st.Snapshot); err != nil {
			return nil, err
		}
		row, err := q.GrantLease(ctx, dbsqlc.GrantLeaseParams{
			Kind: string(key.Kind), ResourceID: key.ID, Mode: string(want.Mode), Holder: by.Actor, Via: by.Via,
			Token: "oll_" + rand.Text(), LeaseGroup: want.Group, TTLSeconds: want.TTLSeconds,
		})
		return &Receipt{Lease: newLease(row), Results: []*Snapshot{st.Snapshot}},
			errors.Join(err, q.RecordLeaseEvent(ctx, "acquired", row.ID))
	})
}

// Renew makes a live lease last ttlSeconds from now, or as long as before if that is 0.
func (s *Service) Renew(ctx context.Context, by Caller, id int64, token string, ttlSeconds int32) (*Receipt, error) {
	return s.changeLease(ctx, by, id, func(ctx context.Context, q *dbsqlc.Queries, was dbsqlc.FindLeaseRow, live *Lease) (*Receipt, error) {
		if token == "" {
			return nil, problem.New(problem.PreconditionRequired, "Renewing a lease needs its token in Lease-Token.")
		}
		if live == nil || live.Token != token || !live.ownedBy(by) {
			return nil, leaseLost(leasedKey(was.Kind, was.ResourceID))
		}
		row, err := q.RenewLease(ctx, cmp.Or(ttlSeconds, live.TTLSeconds), id)
		if postgres.NoRows(err) {
			return nil, leaseLost(live.Key()) // it expired just now
		}
		return &Receipt{Lease: newLease(row)}, errors.Join(err, q.RecordLeaseEvent(ctx, "renewed", id))
	})
}

// Release ends the caller's lease, or breaks someone else's if the caller is an
// admin. It needs no token, and a lease that has ended already is no error.
func (s *Service) Release(ctx context.Context, by Caller, id int64, token string) (*Receipt, error) {
	return s.changeLease(ctx, by, id, func(ctx context.Context, q *dbsqlc.Queries, was dbsqlc.FindLeaseRow, live *Lease) (*Receipt, error) {
		switch {
		case was.Holder != by.Actor && !by.Admin:
			return nil, problem.New(problem.Forbidden, "Lease %d is %s's, and only an admin can break it.", id, was.Holder)
		case live == nil:
			return &Receipt{}, nil
		case !live.ownedBy(by) && !by.Admin:
			return nil, problem.New(problem.Forbidden, "Lease %d was taken through another API key, and only an admin can break it.", id)
		case token != "" && token != live.Token:
			return nil, leaseLost(live.Key())
		}
		return &Receipt{}, endLeases(ctx, q, by, []*Lease{live})
	})
}

// ReleaseGroup ends all of the caller's leases in a group, at once.
func (s *Service) ReleaseGroup(ctx context.Context, by Caller, group string) (*Receipt, error) {
	return s.idempotently(ctx, by.Key, false, func() (*Receipt, error) {
		held, err := s.leases(ctx, LeaseFilter{Holder: by.Actor, Group: group}, Page{}.window(1<<31-1))
		if err != nil {
			return nil, err
		}
		held = slices.DeleteFunc(held, func(l *Lease) bool { return !l.ownedBy(by) })
		keys := column(held, (*Lease).Key)
		wanted := locks{roots: keys, skipLoad: true, isolation: s.isolation, deadline: time.Now().Add(MaxWait)}
		return &Receipt{}, s.withLocks(ctx, wanted, func(ctx context.Context, q *dbsqlc.Queries, _ states) error {
			return errors.Join(expireLeases(ctx, q, keys), endLeases(ctx, q, by, held), markLeased(ctx, q, keys),
				by.Key.remember(ctx, q, &Receipt{}))
		})
	})
}

// changeLease runs work on a lease that once was granted. live is nil if it has ended.
func (s *Service) changeLease(ctx context.Context, by Caller, id int64,
	work func(ctx context.Context, q *dbsqlc.Queries, was dbsqlc.FindLeaseRow, live *Lease) (*Receipt, error),
) (*Receipt, error) {
	return s.idempotently(ctx, by.Key, false, func() (*Receipt, error) {
		was, err := s.db.Lookups.FindLease(ctx, id)
		if postgres.NoRows(err) {
			return nil, problem.New(problem.NotFound, "There is no lease %d.", id)
		} else if err != nil {
			return nil, err
		}
		key := leasedKey(was.Kind, was.ResourceID)
		return s.changeLeases(ctx, by, key, MaxWait, func(ctx context.Context, q *dbsqlc.Queries, st *state) (*Receipt, error) {
			return work(ctx, q, was, st.lease(id))
		})
	})
}

// changeLeases is the frame of every change to one aggregate's leases. It locks
// the root and then writes it, without a new version. Locking alone would not
// do: a transaction with an older snapshot would wait, and then miss the lease.
// Against a written row it fails with 40001, and looks again.
func (s *Service) changeLeases(ctx context.Context, by Caller, key aggregate.Key, wait time.Duration,
	work func(context.Context, *dbsqlc.Queries, *state) (*Receipt, error),
) (*Receipt, error) {
	wanted := locks{roots: []aggregate.Key{key}, isolation: s.isolation, deadline: time.Now().Add(wait)}
	return s.inTurn(ctx, key, wanted.deadline, func() (receipt *Receipt, err error) {
		err = s.withLocks(ctx, wanted, func(ctx context.Context, q *dbsqlc.Queries, current states) (err error) {
			if err = expireLeases(ctx, q, wanted.roots); err != nil {
				return err
			}
			if receipt, err = work(ctx, q, current[key]); err != nil {
				return err
			}
			return errors.Join(markLeased(ctx, q, wanted.roots), by.Key.remember(ctx, q, receipt))
		})
		return receipt, err
	})
}

func (st *state) lease(id int64) *Lease {
	for i := 0; st != nil && i < len(st.leases); i++ {
		if st.leases[i].ID == id {
			return st.leases[i]
		}
	}
	return nil
}

func endLeases(ctx context.Context, q *dbsqlc.Queries, by Caller, leases []*Lease) error {
	if len(leases) == 0 {
		return nil
	}
	return q.EndLeases(ctx, by.Actor, by.Via, column(leases, func(l *Lease) int64 { return l.ID }))
}

func expireLeases(ctx context.Context, q *dbsqlc.Queries, keys []aggregate.Key) error {
	return eachKind(keys, func(kind aggregate.Kind, ids []int64) error { return q.ExpireLeases(ctx, string(kind), ids) })
}

func markLeased(ctx context.Context, q *dbsqlc.Queries, keys []aggregate.Key) error {
	return eachKind(keys, func(kind aggregate.Kind, ids []int64) error { return tables[kind].markLeased(ctx, q, ids) })
}
