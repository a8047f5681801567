package commit

import (
	"cmp"
	"context"
	"slices"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/idempotency"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/store"
)

// record stores the revisions and receipts of the sequences that were saved. Every
// plan gets its own, however its changes were joined for the tables.
func record(ctx context.Context, tx *store.Tx, sequences []*sequence) error {
	sequences = slices.DeleteFunc(slices.Clone(sequences), func(s *sequence) bool { return s.failed != nil })
	if tx.OwnersTriggers {
		if err := readBack(ctx, tx, netChanges(sequences)); err != nil {
			return err
		}
	}
	if err := tx.RunSaved(ctx, storeChanges(sequences)); err != nil {
		return err
	}
	var revisions history.Batch
	var receipts idempotency.Batch
	for _, s := range sequences {
		for _, p := range s.plans {
			if err := p.record(ctx, tx, &revisions, &receipts); err != nil {
				return err
			}
		}
	}
	return cmp.Or(revisions.Insert(ctx, tx.Tx), receipts.Insert(ctx, tx.Tx))
}

func (p *plan) record(ctx context.Context, tx *store.Tx, revisions *history.Batch, receipts *idempotency.Batch) error {
	for _, ch := range p.changes {
		ch.recordCreation()
		if err := revisions.Add(ctx, tx.Tx, ch.Key.Kind, ch.encoded.meta, ch.encoded.revision); err != nil {
			return err
		}
		if ch.result == nil {
			ch.result = ch.snapshot()
		}
		ch.encoded = nil
	}
	if key := p.unit.IdempotencyKey; key != nil {
		return receipts.Add(key, receipt{lists.Map(p.results(), store.RefTo)})
	}
	return nil
}

// readBack replaces each new version with what the tables hold, so that the answer and
// the history include whatever the owner's triggers did to it.
func readBack(ctx context.Context, tx *store.Tx, changes []*change) error {
	stored, err := tx.ReadBack(ctx, lists.Map(changes, func(ch *change) aggregate.Key { return ch.Key }))
	if err != nil {
		return err
	}
	for _, ch := range changes {
		value := stored[ch.Key]
		if (value == nil) != (ch.New == nil) || value != nil && rowsSkipped(ch.start, ch.New, value) {
			return ch.plan.unit.inWrite(ch.index, errSkipped())
		}
		if value == nil {
			continue
		}
		ch.New, ch.result, ch.encoded.meta, ch.encoded.revision = value, nil, aggregate.MetaOf(value), history.Record{}
		if ch.Old != nil {
			ch.diff = aggregate.Diff(ch.Old, value)
			ch.encoded.revision = history.RecordUpdate(ch.Old, value, ch.diff, new(aggregate.DeltaOf(ch.Old, value)))
		}
	}
	return nil
}

// rowsSkipped reports whether all that the triggers did was to leave rows as they had
// been. A trigger that does something else in their place has not refused the write.
func rowsSkipped(start, written, stored aggregate.Aggregate) bool {
	altered := aggregate.Diff(written, stored)
	if len(altered) == 0 {
		return false
	}
	changed := map[string]bool{}
	for _, c := range aggregate.Diff(start, stored) {
		changed[c.Path] = true
	}
	return !slices.ContainsFunc(altered, func(c aggregate.Change) bool {
		return c.List == nil || changed[c.Path] || c.Field != "" && changed[c.Row]
	})
}
