package commit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/tracing"
)

// A unit with a larger body, of some 150 rows, or with more entries, would slow those that it shared a transaction with.
const (
	maxSharedBody    = 16 << 10
	maxSharedEntries = 16
)

// way is how a unit can share a transaction.
type way int

const (
	alone way = iota
	// optimistic takes no lock before its conditional UPDATE.
	optimistic
	// locking locks and loads first. Only that can promise that a lease or a read holds until the commit.
	locking
)

func (c *Committer) wayOf(u *Unit) way {
	switch w := u.lone(); {
	case u.Range != nil || u.BodySize > maxSharedBody || len(u.Reads)+len(u.Writes) > maxSharedEntries:
		return alone
	case w != nil && (w.erases || w.reverts() || u.dryRun()):
		return alone
	case w != nil && w.LeaseToken == "" && !w.deletes():
		return optimistic
	case c.store.MayShareLocks():
		return locking
	default:
		return alone
	}
}

// share tries the first of the units, and as many after it as can go along, in a shared transaction.
// It returns the outcomes of those that are settled, and whether sharing is worth another try.
func (c *Committer) share(ctx context.Context, units []*Unit) (settled []Outcome, again bool) {
	calls, err := c.tryShared(ctx, units)
	if idempotency.IsRepeat(err) && !calls[0].final { // the repeat may be anyone's
		c.receipts.NoteRepeat()
		calls, err = c.tryShared(ctx, units)
	}
	if len(calls) > 0 && calls[0].final && calls[0].verdict == needsHistory {
		if c.readHistory(ctx, units[0]) != nil {
			units[0].merge().read = false // going alone, it will find out what is wrong
			return nil, true
		}
		calls, err = c.tryShared(ctx, units)
	}
	for _, call := range calls {
		switch {
		case !call.final && !errors.Is(err, store.ErrGoAlone):
			settled = append(settled, Outcome{Err: err})
		case !call.final || call.verdict != decided:
			return settled, call.final
		case call.refusal != nil: // a repeat may be refused for the very reason that it has succeeded
			settled = append(settled, c.Refuse(ctx, call.unit, call.refusal))
		default:
			c.countMerge(call.unit, nil)
			settled = append(settled, Outcome{Results: call.plan.results()})
		}
	}
	return settled, true
}

// tryShared returns the calls that it made. The error concerns those that are not final.
func (c *Committer) tryShared(ctx context.Context, units []*Unit) (calls []*call, err error) {
	way := c.wayOf(units[0])
	if way == alone {
		return nil, nil
	}
	span := tracing.Start(ctx, "commit")
	defer span.End(nil) // a share that fails is no failure of the request, which goes on alone
	var last *call
	for _, u := range units[:min(len(units), store.MaxBatch)] {
		if last != nil && (way != optimistic || c.wayOf(u) != optimistic) || !c.receipts.TryBegin(u.IdempotencyKey) {
			break
		}
		defer c.receipts.End(u.IdempotencyKey)
		u.span, last = span, &call{unit: u, after: last}
		calls = append(calls, last)
	}
	switch {
	case len(calls) == 0:
		return nil, nil
	case way == locking:
		return calls, c.settle(calls, c.locked.Do(calls[0]))
	case units[0].lone().creates():
		s, _ := c.decideInTurn(calls, nil)
		return calls, c.settle(calls, c.saveShared(s))
	default:
		return calls, c.chains.Do(units[0].lone().Key, calls...)
	}
}

// settle makes the calls of an attempt final, and caches what they have written, unless it has failed with err.
func (c *Committer) settle(calls []*call, err error) error {
	if err != nil {
		return err
	}
	for _, call := range calls {
		if call.final = true; call.verdict == decided && call.refusal == nil {
			c.remember(call.plan)
		}
	}
	return nil
}

// commitChain commits the lone writes that are waiting for one aggregate, in order of arrival.
func (c *Committer) commitChain(key aggregate.Key, calls []*call) error {
	// Where each needs a commit of its own, and those are slow, the callers had better wait by themselves.
	for began := time.Now(); len(calls) > 0; {
		if time.Since(began) > time.Second {
			return store.ErrGoAlone
		}
		rest, err := c.commitSome(key, calls)
		if err := c.settle(calls[:len(calls)-len(rest)], err); err != nil {
			return err
		}
		calls = rest
	}
	return nil
}

// commitSome commits one sequence of the calls. It first decides on the version in memory,
// with no query. That may be stale, so nothing counts unless the database confirms it by a write.
func (c *Committer) commitSome(key aggregate.Key, calls []*call) (rest []*call, err error) {
	if cached := c.store.Cached(key); cached != nil {
		if s, rest := c.decideInTurn(calls, store.States{key: {Snapshot: cached}}); len(s.net) > 0 {
			if err := c.saveShared(s); !errors.Is(err, store.ErrLostRace) {
				return rest, err
			}
		}
	}
	current := store.States{}
	if current[key], err = c.store.Current(key); err != nil && problem.From(err) == nil {
		return nil, err
	}
	s, rest := c.decideInTurn(calls, current)
	if err := c.saveShared(s); !errors.Is(err, store.ErrLostRace) || len(calls) == 1 || !c.store.MayShareLocks() {
		return rest, err
	}
	// Another server keeps getting there first, and a lock takes turns with it.
	ctx, cancel := context.WithTimeout(context.Background(), store.AnswerTimeout)
	defer cancel()
	err = tracing.Share(calls, func() error {
		return c.store.WithSharedLocks(ctx, store.Locks{Roots: []aggregate.Key{key}}, func(ctx context.Context, tx *store.Tx, current store.States) error {
			s, rest = c.decideInTurn(calls, current)
			return c.saveLocked(ctx, tx, s)
		})
	})
	return rest, err
}

// saveShared saves a sequence together with others. The conditional UPDATE finds
// out whether the version that it was decided on is still the current one.
func (c *Committer) saveShared(s *sequence) error {
	if !s.writes() {
		return nil
	}
	if err := c.saves.Do(s); err != nil || s.failed == nil {
		return err
	}
	return errors.Join(store.ErrGoAlone, s.failed)
}

// After a write has missed, this many shared saves wait to see which rows matched before they go on.
const warySaves = 100

// saveTogether commits the sequences that are waiting, in one transaction. No two have the same aggregate.
func (c *Committer) saveTogether(ctx context.Context, sequences []*sequence) error {
	options := postgres.TxOptions{Isolation: c.store.Isolation, LockTimeout: store.SharedLockWait}
	if len(sequences) == 1 {
		options.LockTimeout = 0 // the one-row UPDATE skips no locked row, so it hardly waits at all
	}
	mode := saveMode{allOrNothing: c.wary.Add(-1) < 0}
	plans := make([]*plan, 0, len(sequences))
	for _, s := range sequences {
		plans = append(plans, s.plans...)
	}
	c.store.Metrics.BatchSizes.Observe(float64(len(plans)))
	err := tracing.Share(plans, func() error {
		return c.store.InTx(ctx, options, func(tx *store.Tx) error {
			return errors.Join(tx.LimitSharedWork(ctx), c.save(ctx, tx, sequences, mode))
		})
	})
	err = store.CheckMatched(len(sequences), err) // all or nothing, a miss shows only now
	if errors.Is(err, store.ErrLostRace) || slices.ContainsFunc(sequences, func(s *sequence) bool { return errors.Is(s.failed, store.ErrLostRace) }) {
		c.wary.Store(warySaves)
	}
	return c.store.SharedOutcome(ctx, err)
}

// saveLockedTogether decides and saves units whose aggregates are locked. Those that remain go alone.
func (c *Committer) saveLockedTogether(ctx context.Context, tx *store.Tx, current store.States, calls []*call) error {
	s, _ := c.decideInTurn(calls, current)
	return c.saveLocked(ctx, tx, s)
}
