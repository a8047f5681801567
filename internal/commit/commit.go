// Package commit is the one write path, for every kind of aggregate. A unit of work is loaded,
// decided and saved: read unit.go, commit.go, decide.go and save.go. shared.go and
// sequence.go let many units do that in one transaction.
package commit

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Committer applies units of work.
type Committer struct {
	store    *store.Store
	receipts *idempotency.Receipts

	// chains gathers the lone writes to each aggregate, and saves the sequences that come of them.
	chains coalesce.ByKey[aggregate.Key, *call]
	saves  coalesce.Group[*sequence]
	// locked gathers the small units that need row locks.
	locked *coalesce.Group[*call]
	// wary counts down the shared saves that will not count on every row matching.
	wary atomic.Int64
}

// New returns a committer.
func New(s *store.Store, receipts *idempotency.Receipts) *Committer {
	c := &Committer{store: s, receipts: receipts}
	savers := s.Workers
	if s.Isolation == postgres.Serializable {
		savers = 1 // two would abort each other over the index pages that they share
	}
	c.chains = coalesce.ByKey[aggregate.Key, *call]{Run: c.commitChain, MaxBatch: store.MaxBatch, MaxWait: store.MaxWait}
	c.saves = coalesce.Group[*sequence]{Run: c.saveTogether, Workers: savers, MaxBatch: store.MaxBatch, Timeout: store.AnswerTimeout}
	c.locked = store.LockedGroup(s, c.saveLockedTogether)
	return c
}

// Results has, for each write, the version that its aggregate ended at.
type Results = []*aggregate.Snapshot

// Outcome is what became of one unit.
type Outcome struct {
	Results Results
	Err     error
}

// receipt is Results as they are stored for repeats of their request.
type receipt struct {
	Results []store.Ref `json:"results"`
}

// Commit applies a unit. With its forms for many, CommitEach and TryTogether, it is the only way in
// which the server changes an aggregate, and so the implicit lock: no handler can forget a check.
//
// Every attempt loads, decides and saves. A small unit first tries that in a transaction
// that it shares with others. If that does not settle it, it goes alone, under row locks.
func (c *Committer) Commit(ctx context.Context, u *Unit) (Results, error) {
	outcome := c.CommitEach(ctx, u)[0]
	return outcome.Results, outcome.Err
}

// CommitEach applies units that write the same aggregate, one after another. Each has its own
// outcome. Once one has waited for a lock in vain, those after it do not wait again.
func (c *Committer) CommitEach(ctx context.Context, units ...*Unit) []Outcome {
	outcomes := make([]Outcome, 0, len(units))
	for sharing := true; len(outcomes) < len(units); {
		rest := units[len(outcomes):]
		var settled []Outcome
		switch {
		case len(outcomes) > 0 && problem.Is(outcomes[len(outcomes)-1].Err, problem.Busy):
			settled = []Outcome{c.Refuse(ctx, rest[0], problem.LockHeld())}
		case sharing:
			settled, sharing = c.share(ctx, rest)
		}
		if len(settled) == 0 {
			settled = []Outcome{c.once(ctx, rest[0], func() (Results, error) { return c.commitAlone(ctx, rest[0]) })}
		}
		outcomes = append(outcomes, settled...)
	}
	return outcomes
}

// Refuse answers a unit with the refusal, unless its Idempotency-Key shows that it has succeeded before.
func (c *Committer) Refuse(ctx context.Context, u *Unit, refusal error) Outcome {
	return c.once(ctx, u, func() (Results, error) { return nil, refusal })
}

// once runs a unit, unless its Idempotency-Key shows that it has succeeded before.
func (c *Committer) once(ctx context.Context, u *Unit, run func() (Results, error)) Outcome {
	results, err := idempotency.Once(ctx, c.receipts, u.IdempotencyKey, func() (Results, error) {
		results, err := run()
		c.countMerge(u, err)
		return results, err
	}, func(stored receipt) (Results, error) { return c.store.Resolve(ctx, stored.Results, !u.TagsOnly) })
	return Outcome{results, err}
}

// commitAlone gives a unit a transaction of its own.
func (c *Committer) commitAlone(ctx context.Context, u *Unit) (results Results, err error) {
	deadline := time.Now().Add(cmp.Or(u.Wait, store.MaxWait))
	switch w := u.lone(); {
	case u.Range != nil:
		if _, err := c.store.Current(u.Range.Owner); err != nil {
			return nil, err
		}
		return c.commitLocked(ctx, u, time.Now().Add(u.Range.Wait))
	case w == nil || w.creates():
		return c.commitLocked(ctx, u, deadline)
	case w.erases:
		return c.erase(ctx, u, deadline)
	}
	if err := c.readHistory(ctx, u); err != nil {
		return nil, err
	}
	err = c.store.InTurn(ctx, u.lone().Key, deadline, func() error {
		results, err = c.commitLocked(ctx, u, deadline)
		return err
	})
	return results, err
}

// commitLocked locks everything that the unit reads or writes before it looks.
func (c *Committer) commitLocked(ctx context.Context, u *Unit, deadline time.Time) (Results, error) {
	locks := store.Locks{Roots: u.keys(), Deadline: deadline, BodySize: u.BodySize}
	if u.Range != nil {
		locks.Range = u.Range.Lock
	}
	var p *plan
	err := c.store.WithLocks(ctx, locks, func(ctx context.Context, tx *store.Tx, current store.States) (err error) {
		if p, err = c.decide(u, current); err != nil {
			return err
		}
		s := sequenceOf(p)
		if !u.dryRun() {
			return c.saveLocked(ctx, tx, s)
		}
		err = c.checkConstraints(ctx, tx.Conn, []*sequence{s}, false)
		return cmp.Or(err, s.failed)
	})
	switch {
	case err != nil:
		return nil, err
	case u.dryRun():
		return p.preview(), nil
	}
	c.remember(p)
	return p.results(), nil
}

// preview shows each aggregate as it would be, under the tag that it has now.
func (p *plan) preview() Results {
	for _, ch := range p.changes {
		ch.result = aggregate.NewSnapshot(ch.New)
	}
	return p.results()
}

func (p *plan) results() Results {
	return lists.Map(p.ofWrite, func(ch *change) *aggregate.Snapshot { return ch.result })
}
