// Package commit is the one write path, for every kind of aggregate. A unit of work
// is loaded, decided and saved: read unit.go, commit.go, decide.go and save.go.
package commit

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/coalesce"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// Committer applies units of work.
type Committer struct {
	store    *store.Store
	receipts *idempotency.Receipts
	saves    coalesce.Group[*plan]
}

// New returns a committer.
func New(s *store.Store, receipts *idempotency.Receipts) *Committer {
	c := &Committer{store: s, receipts: receipts}
	savers := s.Workers
	if s.Isolation == postgres.Serializable {
		savers = 1 // two would abort each other over the index pages that they share
	}
	c.saves = coalesce.Group[*plan]{Run: c.saveTogether, Workers: savers, MaxBatch: store.MaxBatch, Timeout: store.AnswerTimeout}
	return c
}

// Results has, for each write, the version that its aggregate ended at.
type Results = []*aggregate.Snapshot

// receipt is Results as they are stored for repeats of their request.
type receipt struct {
	Results []store.Ref `json:"results"`
}

// Commit applies a unit. It is the only way in which the server changes an
// aggregate, and so the implicit lock: no handler can forget a check.
//
// Every attempt loads, decides and saves. A lone write first tries without
// locks, sharing a transaction with others. If that misses, and for all other
// units, the same three steps run under row locks.
func (c *Committer) Commit(ctx context.Context, u *Unit) (Results, error) {
	return idempotency.Once(ctx, c.receipts, u.IdempotencyKey, func() (Results, error) {
		results, err := c.run(ctx, u, time.Now().Add(store.MaxWait))
		c.countMerge(u, err)
		return results, err
	}, func(stored receipt) (Results, error) { return c.store.Resolve(ctx, stored.Results, !u.TagsOnly) })
}

// A body above this size, some 150 rows, would slow the writes that it shared a transaction with.
const maxSharedBody = 16 << 10

// run chooses the way.
func (c *Committer) run(ctx context.Context, u *Unit, deadline time.Time) (results Results, err error) {
	if u.Range != nil {
		if _, err := c.store.Current(u.Range.Owner); err != nil {
			return nil, err
		}
		return c.commitLocked(ctx, u, time.Now().Add(u.Range.Wait))
	}
	if len(u.Writes) != 1 || len(u.Reads) > 0 {
		return c.commitLocked(ctx, u, deadline)
	}
	w := &u.Writes[0]
	if w.erases {
		return c.erase(ctx, u, deadline)
	}
	if w.Merge != nil {
		if err := c.readHistory(ctx, u, w); err != nil {
			return nil, err
		}
	}
	// A lease must hold until the commit, which only a row lock can promise.
	needsLocks := w.LeaseToken != "" || w.deletes() || u.DryRun || u.BodySize > maxSharedBody
	switch {
	case w.creates() && needsLocks:
		return c.commitLocked(ctx, u, deadline)
	case w.creates():
		p, err := c.decide(u, nil)
		if err != nil {
			return nil, err
		}
		return c.saveShared(ctx, p, deadline)
	case needsLocks:
		return c.inTurn(ctx, w.Key, deadline, func() (Results, error) { return c.commitLocked(ctx, u, deadline) })
	}
	if results, err = c.commitOnCached(ctx, u, deadline); !errors.Is(err, errNeedsFreshLook) {
		return results, err
	}
	return c.commitOnCurrent(ctx, u, deadline)
}

var errNeedsFreshLook = errors.New("the cached version cannot settle this write")

// commitOnCached decides on the version in memory, with no query. That may be stale, so it
// can lead only to a write, which the database checks, and never to a refusal or a no-op.
func (c *Committer) commitOnCached(ctx context.Context, u *Unit, deadline time.Time) (Results, error) {
	key := u.Writes[0].Key
	return c.inTurn(ctx, key, deadline, func() (Results, error) {
		if cached := c.store.Cached(key); cached != nil {
			if p, err := c.decide(u, store.States{key: {Snapshot: cached}}); err == nil && len(p.changes) > 0 {
				return c.saveShared(ctx, p, deadline)
			}
		}
		return nil, errNeedsFreshLook
	})
}

// commitOnCurrent loads and decides without a lock. The conditional UPDATE finds out
// whether the version that it decided on is still the current one.
func (c *Committer) commitOnCurrent(ctx context.Context, u *Unit, deadline time.Time) (Results, error) {
	key := u.Writes[0].Key
	current, err := c.store.Current(key)
	if err != nil {
		return nil, u.inWrite(0, err)
	}
	p, err := c.decide(u, store.States{key: current})
	if err != nil {
		return nil, err
	}
	return c.inTurn(ctx, key, deadline, func() (Results, error) { return c.saveShared(ctx, p, deadline) })
}

func (c *Committer) inTurn(ctx context.Context, key aggregate.Key, deadline time.Time, write func() (Results, error)) (results Results, err error) {
	err = c.store.InTurn(ctx, key, deadline, func() error {
		results, err = write()
		return err
	})
	return results, err
}

// saveShared saves a plan together with others. If it misses, its unit starts over alone, under locks.
func (c *Committer) saveShared(ctx context.Context, p *plan, deadline time.Time) (Results, error) {
	if len(p.changes) > 0 || p.unit.IdempotencyKey != nil {
		for _, ch := range p.changes {
			ch.encode() // here, so that the one who saves for all has less to do
			ch.recordCreation()
		}
		if err := c.saves.Do(p); err != nil {
			return nil, err
		}
	}
	if p.failed != nil {
		return c.commitLocked(ctx, p.unit, deadline)
	}
	return c.committed(p), nil
}

// saveTogether commits the lone writes that are waiting, in one transaction.
// Each has had its turn at its aggregate, so no two name the same one.
func (c *Committer) saveTogether(ctx context.Context, plans []*plan) error {
	c.store.Metrics.BatchSizes.Observe(float64(len(plans)))
	// Shared work waits this long for a lock, such as a unique index entry, before its members
	// go their own ways. The one-row UPDATE skips no locked row, so it hardly waits at all.
	options := postgres.TxOptions{Isolation: c.store.Isolation, LockTimeout: 20 * time.Millisecond}
	if len(plans) == 1 {
		options.LockTimeout = 0
	}
	err := c.store.InTx(ctx, options, func(tx *store.Tx) error { return c.save(ctx, tx, plans, false) })
	if err == nil || postgres.Unavailable(err) {
		return err // never run again after an unknown outcome
	}
	c.store.NoteRetry(ctx, err)
	for _, p := range plans {
		p.failed = err
	}
	return nil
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
		if u.DryRun {
			err = c.checkConstraints(ctx, tx.Conn, []*plan{p}, false)
		} else {
			err = c.save(ctx, tx, []*plan{p}, true)
		}
		return cmp.Or(err, p.failed)
	})
	if err != nil {
		return nil, err
	}
	if u.DryRun {
		return p.preview(), nil
	}
	return c.committed(p), nil
}

// committed encodes and remembers the plan's new versions.
func (c *Committer) committed(p *plan) Results {
	for _, ch := range p.changes {
		if ch.New != nil && !p.unit.TagsOnly {
			ch.result = aggregate.NewSnapshot(ch.New, ch.earlierVersion())
		}
		c.store.Remember(ch.result)
	}
	return p.results()
}

// preview shows each aggregate as it would be, under the tag that it has now.
func (p *plan) preview() Results {
	for _, ch := range p.changes {
		if ch.New != nil {
			ch.result = aggregate.NewSnapshot(ch.New, nil)
		}
	}
	return p.results()
}

func (p *plan) results() Results {
	return lists.Map(p.ofWrite, func(ch *change) *aggregate.Snapshot { return ch.result })
}
