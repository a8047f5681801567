package orders

import (
	"context"
	"errors"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/postgres"
)

// errMissed says that a conditional write matched no row, or was rolled back.
// Nothing was written, and what to answer depends on what is there now.
var errMissed = errors.New("the conditional write missed")

// Commit applies a unit. It is the only way in which the server changes an
// aggregate, and so the implicit lock: no handler can forget a check.
//
// Every attempt loads, decides and saves. A lone write first tries without
// locks, sharing a transaction with others. If that misses, and for all other
// units, the same three steps run under row locks.
func (s *Service) Commit(ctx context.Context, u *Unit) (*Receipt, error) {
	receipt, err := s.idempotently(ctx, u.Key, u.Range == nil, func() (*Receipt, error) {
		if err := s.prepare(ctx, u); err != nil {
			return nil, err
		}
		if len(u.Writes) == 1 && len(u.Reads) == 0 && u.Range == nil {
			return s.commitOne(ctx, u)
		}
		return s.commitLocked(ctx, u, time.Now().Add(MaxWait))
	})
	s.countMerge(u, receipt, err)
	return receipt, explained(ctx, err)
}

// prepare fetches what a decision needs besides the current versions.
func (s *Service) prepare(ctx context.Context, u *Unit) (err error) {
	if u.Range != nil {
		_, err = s.current(aggregate.Key{Kind: aggregate.Customers, ID: u.Range.CustomerID})
	}
	for i := range u.Writes {
		if w := &u.Writes[i]; w.Merge != nil && err == nil {
			err = s.findBase(ctx, w)
		}
	}
	return err
}

// commitOne holds no lock while it decides. The conditional UPDATE finds out
// whether the version that it decided on is still the current one.
func (s *Service) commitOne(ctx context.Context, u *Unit) (*Receipt, error) {
	w := &u.Writes[0]
	deadline := time.Now().Add(MaxWait)
	switch {
	case w.creates() && w.Bulky:
		return s.commitLocked(ctx, u, deadline)
	case w.creates():
		p, err := s.decide(u, nil)
		if err != nil {
			return nil, err
		}
		return s.saveShared(ctx, p, deadline)
	case w.LeaseToken != "" || w.deletes() || u.DryRun || w.Bulky:
		// A lease must hold until the commit, which only a row lock can promise.
		// The others would gain little from sharing, or slow those they shared with.
		return s.inTurn(ctx, w.Key, deadline, func() (*Receipt, error) { return s.commitLocked(ctx, u, deadline) })
	}

	// A remembered version may be stale, so it can lead only to a write, which
	// the database checks. A refusal or a no-op needs a fresh look.
	receipt, err := s.inTurn(ctx, w.Key, deadline, func() (*Receipt, error) {
		if remembered := s.cache.get(w.Key); remembered != nil {
			if p, err := s.decide(u, states{w.Key: {Snapshot: remembered}}); err == nil && len(p.changes) > 0 {
				return s.saveShared(ctx, p, deadline)
			}
		}
		return nil, nil
	})
	if receipt != nil || err != nil {
		return receipt, err
	}

	current, err := s.current(w.Key)
	if err != nil {
		return nil, u.inWrite(0, err)
	}
	p, err := s.decide(u, states{w.Key: current})
	if err != nil {
		return nil, err
	}
	return s.inTurn(ctx, w.Key, deadline, func() (*Receipt, error) { return s.saveShared(ctx, p, deadline) })
}

// inTurn runs write once this server's earlier writes to the aggregate are done.
func (s *Service) inTurn(ctx context.Context, key aggregate.Key, deadline time.Time, write func() (*Receipt, error)) (*Receipt, error) {
	if err := s.turns.enter(ctx, key, deadline); err != nil {
		return nil, err
	}
	defer s.turns.leave(key)
	return write()
}

// saveShared saves a plan together with others. If it misses, its unit starts
// over alone, under locks.
func (s *Service) saveShared(ctx context.Context, p *plan, deadline time.Time) (*Receipt, error) {
	var err error
	if len(p.changes) > 0 || p.unit.Key != nil {
		err = s.saves.Do(p)
	}
	switch {
	case errors.Is(err, errMissed), err == nil && p.failed != nil:
		return s.commitLocked(ctx, p.unit, deadline)
	case err != nil:
		return nil, err
	}
	return s.committed(p), nil
}

// How long shared work waits for a lock, such as a unique index entry, before
// its members go their own ways.
const sharedLockTimeout = 20 * time.Millisecond

// saveTogether commits the lone writes that are waiting, in one transaction.
// Each has had its turn at its aggregate, so no two name the same one.
func (s *Service) saveTogether(ctx context.Context, plans []*plan) error {
	s.metrics.BatchSizes.Observe(float64(len(plans)))
	options := postgres.TxOptions{Isolation: s.isolation, LockTimeout: sharedLockTimeout}
	err := s.db.InTx(ctx, options, func(q *dbsqlc.Queries) error { return save(ctx, q, plans, false) })
	if err == nil || postgres.Unavailable(err) && !postgres.TimedOut(err) {
		return err // never run again after an unknown outcome
	}
	s.noteRetry(ctx, err)
	return errMissed
}

// commitLocked locks everything that the unit reads or writes before it looks.
func (s *Service) commitLocked(ctx context.Context, u *Unit, deadline time.Time) (*Receipt, error) {
	var p *plan
	wanted := locks{roots: u.keys(), isolation: s.isolation, deadline: deadline, customerRange: u.Range, bodySize: u.BodySize}
	err := s.withLocks(ctx, wanted, func(ctx context.Context, q *dbsqlc.Queries, current states) (err error) {
		if p, err = s.decide(u, current); err != nil {
			return err
		}
		if u.DryRun {
			err = checkLinks(ctx, q, []*plan{p})
		} else {
			err = save(ctx, q, []*plan{p}, true)
		}
		return errors.Join(err, p.failed)
	})
	if err != nil {
		return nil, err
	}
	if u.DryRun {
		return p.preview()
	}
	return s.committed(p), nil
}

func (s *Service) committed(p *plan) *Receipt {
	for _, c := range p.changes {
		if c.result.Root != nil || c.result.Deleted {
			s.cache.put(c.result)
		}
	}
	return p.receipt()
}
