package store

import (
	"context"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/keylock"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/tracing"
)

// Locks is what a transaction must hold before it looks. Everyone takes them in one
// sequence (the range, and then the roots by kind and by id), so none can deadlock.
type Locks struct {
	// Range, if set, names an advisory lock. It stands for rows that may not all exist yet.
	Range string
	Roots []aggregate.Key
	// Deadline ends the wait. If it has passed, the locks are tried once.
	Deadline time.Time
	// SkipLoad is for work that does not look at the roots.
	SkipLoad bool
	// SkipLocked leaves out the roots that someone else has locked, as if they did not exist.
	SkipLocked bool
	// BodySize is the length of the request that the work applies.
	BodySize int
	// Extra is how much longer than usual the work may take.
	Extra time.Duration
}

// LockedWork runs in a transaction that holds the locks, and gets the roots as
// they are under them. It may be run again, so it changes nothing outside.
type LockedWork func(ctx context.Context, tx *Tx, current States) error

const (
	// An attempt that may not wait still outlasts another server's commit.
	briefWait = 5 * time.Millisecond
	// How long a transaction may take once it has its locks.
	workTimeout = 30 * time.Second

	// How much JSON the roots of one transaction may come to.
	maxLoadedBytes = 48 << 20
	// A transaction takes several times its JSON while it is worked on. Those above
	// the first size take turns, so that together they stay within the second.
	largeWorkBytes    = 1 << 20
	maxLargeWorkBytes = 16 << 20
)

// InTurn runs write once this server's earlier writes to the aggregate are done.
func (s *Store) InTurn(ctx context.Context, key aggregate.Key, deadline time.Time, write func() error) error {
	if err := queue(ctx, &s.keyLocks, key, deadline); err != nil {
		return err
	}
	defer s.keyLocks.Unlock(key)
	return write()
}

// queue takes a lock of this process, and has a span if it must wait for that.
func queue[K comparable](ctx context.Context, locks *keylock.Map[K], key K, deadline time.Time) error {
	if locks.TryLock(key) {
		return nil
	}
	wait := tracing.LockWait(ctx, "queue")
	err := locks.Lock(ctx, key, deadline)
	wait.End(err)
	return err
}

// WithLocks runs work under the locks, until it commits or is refused.
func (s *Store) WithLocks(ctx context.Context, l Locks, work LockedWork) error {
	isolation := s.Isolation
	if l.Range != "" {
		// A snapshot for the whole transaction would date from before the wait, and so
		// miss what it waited for. And one that 40001 sent back to the start would give
		// up the range, and let a later one go first.
		isolation = postgres.ReadCommitted
		if err := queue(ctx, &s.rangeLocks, l.Range, l.Deadline); err != nil {
			return err
		}
		defer s.rangeLocks.Unlock(l.Range)
	}
	return s.retrying(ctx, l.Deadline, func() error { return s.tryLocks(ctx, l, isolation, work) })
}

// tryLocks makes one attempt. Only a few attempts at a time may block in the
// database; the others give up at once, and come back after a pause. So however
// many requests wait for locks, the pool has connections for the rest.
func (s *Store) tryLocks(ctx context.Context, l Locks, isolation postgres.Isolation, work LockedWork) error {
	patience := max(time.Until(l.Deadline), briefWait)
	ctx, cancel := context.WithTimeout(ctx, patience+workTimeout+l.Extra)
	defer cancel()

	slots := s.waitingSlots
	select {
	case slots <- struct{}{}:
	default:
		slots, patience = s.tryingSlots, briefWait
		select {
		case slots <- struct{}{}:
		case <-time.After(AnswerTimeout):
			return problem.Overloaded()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	defer func() { <-slots }()

	memory := reservation{store: s}
	defer memory.release()
	return s.InTx(ctx, postgres.TxOptions{Isolation: isolation, LockTimeout: patience}, func(tx *Tx) error {
		wait := tracing.LockWait(ctx, "database")
		err := s.lock(ctx, tx, &l)
		if err == nil && wait.Recording() {
			err = tx.Flush(ctx) // or the wait would be part of the next statement's round trip
		}
		if wait.End(err); err != nil {
			return err
		}
		if l.SkipLoad {
			return work(ctx, tx, nil)
		}
		current, err := s.loadLocked(ctx, tx, l, &memory)
		if err != nil {
			return err
		}
		return work(ctx, tx, current)
	})
}

// lock takes the locks, and leaves in l the roots that it has not skipped.
func (s *Store) lock(ctx context.Context, tx *Tx, l *Locks) error {
	if l.Range != "" {
		if err := tx.Later.LockRange(ctx, l.Range); err != nil {
			return err
		}
	}
	if !l.SkipLocked {
		return s.EachKind(l.Roots, func(kind *aggregate.Kind, ids []int64) error { return s.Queries(kind, tx.Later).Lock(ctx, ids) })
	}
	wanted := l.Roots
	l.Roots = nil
	return s.EachKind(wanted, func(kind *aggregate.Kind, ids []int64) error {
		held, err := s.Queries(kind, tx.Conn).TryLock(ctx, ids)
		for _, id := range held {
			l.Roots = append(l.Roots, aggregate.Key{Kind: kind, ID: id})
		}
		return err
	})
}

// LockMore locks and loads further roots. They must come after those that are held, in the sequence of locking.
func (tx *Tx) LockMore(ctx context.Context, kind *aggregate.Kind, ids []int64) (States, error) {
	if err := tx.store.Queries(kind, tx.Later).Lock(ctx, ids); err != nil {
		return nil, err
	}
	current := make(States, len(ids))
	return current, tx.store.load(ctx, tx.Conn, kind, ids, func(st *State) { current[st.Key] = st })
}

// loadLocked loads the roots in statements of their own: one that had waited for
// a lock would still see the other tables as they were before the wait.
func (s *Store) loadLocked(ctx context.Context, tx *Tx, l Locks, memory *reservation) (States, error) {
	current, size := make(States, len(l.Roots)), 0
	err := s.EachKind(l.Roots, func(kind *aggregate.Kind, ids []int64) error {
		return s.loadInParts(ctx, tx.Conn, kind, ids, func(st *State) {
			current[st.Key], size = st, size+st.Size()
		}, func(done int) error {
			if size > maxLoadedBytes {
				return problem.New(problem.TooLarge, "What the entries name holds more than the %d MiB that one request may touch. Split it.", maxLoadedBytes>>20)
			}
			return memory.reserve(ctx, tx, l.BodySize+size*len(ids)/done)
		})
	})
	if err != nil {
		return nil, err
	}
	return current, memory.reserve(ctx, tx, l.BodySize+size)
}

// reservation is one transaction's share of the memory for large work.
type reservation struct {
	store *Store
	bytes int64
}

// reserve waits until there is room for work of this size, if that is large. It first
// makes sure of the locks, so that a transaction which waits for one keeps no other out.
func (r *reservation) reserve(ctx context.Context, tx *Tx, size int) error {
	if size <= largeWorkBytes || r.bytes > 0 {
		return nil
	}
	if err := tx.Flush(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, MaxWait)
	defer cancel()
	share := min(int64(size), maxLargeWorkBytes)
	if r.store.largeWork.Acquire(ctx, share) != nil {
		return problem.Overloaded()
	}
	r.bytes = share
	return nil
}

func (r *reservation) release() {
	if r.bytes > 0 {
		r.store.largeWork.Release(r.bytes)
	}
}
