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

// record stores the revisions and receipts of the plans that were saved.
func record(ctx context.Context, tx *store.Tx, plans []*plan) error {
	plans = slices.DeleteFunc(slices.Clone(plans), func(p *plan) bool { return p.failed != nil })
	if tx.OwnersTriggers {
		if err := readBack(ctx, tx, plans); err != nil {
			return err
		}
	}
	if err := tx.RunSaved(ctx, storeChanges(plans)); err != nil {
		return err
	}
	var revisions history.Batch
	var receipts idempotency.Batch
	for _, p := range plans {
		for _, ch := range p.changes {
			ch.recordCreation()
			e := ch.encoded
			if err := revisions.Add(ctx, tx.Tx, ch.Key.Kind, e.meta, e.revision); err != nil {
				return err
			}
			ch.result = &aggregate.Snapshot{Key: ch.Key, Tag: e.meta.Tag, Deleted: ch.New == nil}
			ch.encoded = nil
		}
		if key := p.unit.IdempotencyKey; key != nil {
			if err := receipts.Add(key, receipt{lists.Map(p.results(), store.RefTo)}); err != nil {
				return err
			}
		}
	}
	return cmp.Or(revisions.Insert(ctx, tx.Tx), receipts.Insert(ctx, tx.Tx))
}

// readBack replaces each new version with what the tables hold, so that the answer and
// the history include whatever the owner's triggers did to it.
func readBack(ctx context.Context, tx *store.Tx, plans []*plan) error {
	changes := changesOf(plans)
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
		ch.New, ch.encoded.meta, ch.encoded.revision = value, aggregate.MetaOf(value), history.Record{}
		if ch.Old != nil {
			ch.encoded.revision = history.RecordUpdate(ch.Old, value, aggregate.Diff(ch.Old, value), new(aggregate.DeltaOf(ch.Old, value)))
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
