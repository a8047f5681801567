package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/tracing"
)

// SharedLockWait is how long shared work waits for a lock before its members go their own ways.
const SharedLockWait = 20 * time.Millisecond

// ErrGoAlone says that a shared transaction wrote nothing, for a reason that may concern
// only one of its members. Each should now have a transaction of its own.
var ErrGoAlone = errors.New("the work could not share a transaction")

// SharedOutcome returns the error of a shared transaction as its members should get it.
// After an unknown outcome none may run again, and without a database none need try.
func (s *Store) SharedOutcome(ctx context.Context, err error) error {
	if err == nil || postgres.Unavailable(err) && !postgres.TimedOut(err) {
		return err
	}
	if postgres.SQLState(err) != "" {
		s.NoteRetry(ctx, err)
	}
	return errors.Join(ErrGoAlone, err)
}

// WithSharedLocks is WithLocks for the work of several requests. It hardly waits for a lock.
//
// The owner's triggers could write to one member's aggregate for another member,
// past its lease, so while there are any, no such work is shared.
func (s *Store) WithSharedLocks(ctx context.Context, locks Locks, work LockedWork) error {
	locks.Deadline = time.Now().Add(SharedLockWait)
	return s.SharedOutcome(ctx, s.tryLocks(ctx, locks, s.Isolation, func(ctx context.Context, tx *Tx, current States) error {
		if tx.OwnersTriggers {
			return ErrGoAlone
		}
		return errors.Join(tx.LimitSharedWork(ctx), work(ctx, tx, current))
	}))
}

// LimitSharedWork keeps what the owner has added to the tables, which may be slow
// for one aggregate, from holding up the other members of a shared transaction.
func (tx *Tx) LimitSharedWork(ctx context.Context) error {
	if !tx.Extended {
		return nil
	}
	return tx.Later.LimitStatements(ctx, "500")
}

// MayShareLocks reports whether WithSharedLocks is worth trying.
func (s *Store) MayShareLocks() bool {
	known := s.schema.found.Load()
	return s.triesLocks && known != nil && !known.HasOwnersTriggers
}

// LockedItem is one request's part in the work of a LockedGroup.
type LockedItem interface {
	tracing.Member
	Roots() []aggregate.Key
}

// LockedGroup returns a group whose batches each run as one WithSharedLocks.
// The work does not get the items with a root that is locked or absent, which must go alone.
func LockedGroup[T LockedItem](s *Store, work func(context.Context, *Tx, States, []T) error) *coalesce.Group[T] {
	return &coalesce.Group[T]{Workers: 1, MaxBatch: 64, Timeout: AnswerTimeout, Run: func(ctx context.Context, items []T) error {
		s.Metrics.BatchSizes.Observe(float64(len(items)))
		var roots []aggregate.Key
		for _, item := range items {
			roots = append(roots, item.Roots()...)
		}
		return tracing.Share(items, func() error {
			return s.WithSharedLocks(ctx, Locks{Roots: roots, SkipLocked: true}, func(ctx context.Context, tx *Tx, current States) error {
				return work(ctx, tx, current, slices.DeleteFunc(slices.Clone(items), func(item T) bool {
					return slices.ContainsFunc(item.Roots(), func(key aggregate.Key) bool { return current[key] == nil })
				}))
			})
		})
	}}
}
