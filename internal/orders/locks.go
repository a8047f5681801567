package orders

import (
	"context"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/dbsqlc"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
)

// locks is what a transaction must hold before it looks. They are taken in one
// order by everyone (range, customers, orders, each by id), so none can deadlock.
type locks struct {
	customerRange *Range
	roots         []aggregate.Key
	isolation     postgres.Isolation
	// deadline ends the wait. If it has passed, the locks are tried once.
	deadline time.Time
	// bodySize is the length of the request that the work applies.
	bodySize int
	// skipLoad is for work that does not look at the roots.
	skipLoad bool
}

// lockedWork runs in a transaction that holds the locks, and gets the roots as
// they are under them. It may be run again, so it changes nothing outside.
type lockedWork func(ctx context.Context, q *dbsqlc.Queries, current states) error

const (
	// An attempt that may not wait still outlasts another server's commit.
	briefWait = 5 * time.Millisecond
	// How long a transaction may take once it has its locks.
	workTimeout = 30 * time.Second
	// How much JSON one unit may hold in memory, and how many aggregates it
	// takes before that is worth asking.
	maxUnitBytes  = 48 << 20
	measuredAbove = 8
	// A unit takes several times its JSON while it is worked on. Those above the
	// first size take turns, so that together they stay within the second.
	largeUnitBytes    = 1 << 20
	maxLargeUnitBytes = 16 << 20
)

// withLocks runs work under the locks, until it commits or is refused.
func (s *Service) withLocks(ctx context.Context, l locks, work lockedWork) error {
	if r := l.customerRange; r != nil {
		// READ COMMITTED, whatever the server's level. A snapshot for the whole
		// transaction would date from before the wait, so a statement would miss
		// the batch that it waited for. And a batch that 40001 sent back to the
		// start would give up the range lock, and let a later statement go first.
		l.isolation, l.deadline = postgres.ReadCommitted, time.Now().Add(r.Wait)
		if err := s.rangeTurns.enter(ctx, r.CustomerID, l.deadline); err != nil {
			return err
		}
		defer s.rangeTurns.leave(r.CustomerID)
	}
	return s.retrying(ctx, l.deadline, func() error { return s.tryLocks(ctx, l, work) })
}

// tryLocks makes one attempt. Only a few attempts at a time may block in the
// database; the others give up at once, and come back after a pause. So however
// many requests wait for locks, the pool has connections for the rest.
func (s *Service) tryLocks(ctx context.Context, l locks, work lockedWork) error {
	patience := max(time.Until(l.deadline), briefWait)
	ctx, cancel := context.WithTimeout(ctx, patience+workTimeout)
	defer cancel()

	seats := s.waiters
	select {
	case seats <- struct{}{}:
	default:
		seats, patience = s.lockers, briefWait
		select {
		case seats <- struct{}{}:
		case <-time.After(answerTimeout):
			return problem.Overloaded()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer func() { <-seats }()

	return s.db.InTx(ctx, postgres.TxOptions{Isolation: l.isolation, LockTimeout: patience}, func(q *dbsqlc.Queries) error {
		if err := l.take(ctx, q); err != nil {
			return err
		}
		if l.skipLoad {
			return work(ctx, q, nil)
		}
		release, err := s.reserveMemory(ctx, q, l)
		if err != nil {
			return err
		}
		defer release()
		// A statement of its own: one that had waited for the lock would
		// still see the other tables as they were before the wait.
		current, err := s.load(ctx, q, l.roots)
		if err != nil {
			return err
		}
		return work(ctx, q, current)
	})
}

func (l locks) take(ctx context.Context, q *dbsqlc.Queries) error {
	if l.customerRange != nil {
		if err := q.LockCustomerOrders(ctx, l.customerRange.CustomerID); err != nil {
			return err
		}
	}
	return eachKind(l.roots, func(kind aggregate.Kind, ids []int64) error { return tables[kind].lock(ctx, q, ids) })
}

// reserveMemory waits until there is room to work on a large unit. It is called
// with the locks in hand, so a unit that waits for a lock keeps no other out.
func (s *Service) reserveMemory(ctx context.Context, q *dbsqlc.Queries, l locks) (release func(), err error) {
	var stored int64
	if len(l.roots) > measuredAbove {
		err = eachKind(l.roots, func(kind aggregate.Kind, ids []int64) error {
			size, err := q.MeasureAggregates(ctx, string(kind), ids)
			stored += size
			return err
		})
	}
	size := min(stored+int64(l.bodySize), maxLargeUnitBytes)
	switch {
	case err != nil:
		return nil, err
	case stored > maxUnitBytes:
		return nil, problem.New(problem.TooLarge, "What the entries name holds %d MiB, and one request may touch %d MiB. Split it.",
			stored>>20, maxUnitBytes>>20)
	case size <= largeUnitBytes:
		return func() {}, nil
	}
	if _, err := q.Flush(ctx); err != nil { // the statements that lock may only be queued
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, MaxWait)
	defer cancel()
	if s.largeUnits.Acquire(ctx, size) != nil {
		return nil, problem.Overloaded()
	}
	return func() { s.largeUnits.Release(size) }, nil
}
