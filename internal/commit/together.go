package commit

import (
	"context"
	"errors"

	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/store"
	"github.com/orderlock/orderlock/internal/tracing"
)

// TryTogether is a shortcut for a caller with many independent units, no two on one aggregate. It commits
// the small ones that succeed at the first attempt, on the caller's goroutine and in one transaction.
// The outcome of any other is nil: it has written nothing, and is for Commit.
func (c *Committer) TryTogether(ctx context.Context, units []*Unit) []*Outcome {
	calls := make([]*call, len(units))
	for i, u := range units {
		if c.wayOf(u) != optimistic || c.receipts.NeedsLookup(u.IdempotencyKey) || !c.receipts.TryBegin(u.IdempotencyKey) {
			continue
		}
		defer c.receipts.End(u.IdempotencyKey)
		if w := u.lone(); w.creates() {
			calls[i] = &call{unit: u}
		} else if c.chains.TryClaim(w.Key) {
			defer c.chains.Release(w.Key)
			calls[i] = &call{unit: u}
		}
	}

	current := c.latestKnown(calls)
	sequences := make([]*sequence, 0, len(calls))
	for i, call := range calls {
		if call == nil {
			continue
		}
		// Only a write makes the database confirm the version that was decided on.
		if s, _ := c.decideInTurn(calls[i:i+1], current); len(s.net) > 0 {
			sequences = append(sequences, s)
		} else {
			calls[i] = nil
		}
	}

	outcomes := make([]*Outcome, len(units))
	if len(sequences) == 0 {
		return outcomes
	}
	span := tracing.Start(ctx, "commit")
	for _, u := range units {
		u.span = span
	}
	err := c.saves.Do(sequences...)
	span.End(nil)
	if idempotency.IsRepeat(err) {
		c.receipts.NoteRepeat()
	}
	for i, call := range calls {
		switch {
		case call == nil || errors.Is(err, store.ErrGoAlone):
		case err != nil:
			outcomes[i] = &Outcome{Err: err}
		case call.plan.sequence.failed == nil:
			c.remember(call.plan)
			c.countMerge(call.unit, nil)
			outcomes[i] = &Outcome{Results: call.plan.results()}
		}
	}
	return outcomes
}

// latestKnown returns the versions that the calls write to: from memory, or else from the tables. It leaves out those that it cannot load.
func (c *Committer) latestKnown(calls []*call) store.States {
	current := make(store.States, len(calls))
	var missing []*store.Lookup
	for _, call := range calls {
		if call == nil || call.unit.lone().creates() {
			continue
		}
		key := call.unit.lone().Key
		if cached := c.store.Cached(key); cached != nil {
			current[key] = &store.State{Snapshot: cached}
		} else {
			missing = append(missing, &store.Lookup{Key: key})
		}
	}
	if len(missing) > 0 && c.store.LookUp(missing...) == nil {
		for _, l := range missing {
			current[l.Key] = l.State
		}
	}
	return current
}
