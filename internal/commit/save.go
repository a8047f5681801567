package commit

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/history"
	"github.com/orderlock/orderlock/internal/lease"
	"github.com/orderlock/orderlock/internal/lists"
	"github.com/orderlock/orderlock/internal/postgres"
	"github.com/orderlock/orderlock/internal/store"
)

// save writes the plans: first the roots, whose conditional writes decide, and
// then all that follows from those that matched. A plan that cannot be saved
// gets a reason in failed. If it has several changes, the caller must roll back.
//
// locked says that the plans were decided under row locks. Otherwise a write to
// a leased aggregate misses.
func (c *Committer) save(ctx context.Context, tx *store.Tx, plans []*plan, locked bool) error {
	var held []aggregate.Key
	if locked {
		held = lists.Map(plans[0].changes, func(ch *change) aggregate.Key { return ch.Key })
	}
	if err := cmp.Or(tx.Hold(ctx, held, true), c.checkConstraints(ctx, tx.Conn, plans, true)); err != nil {
		return err
	}
	// A kind goes before those that it refers to, which can then be deleted.
	for _, kind := range slices.Backward(c.store.Kinds) {
		for _, action := range [...]string{history.Deleted, history.Updated, history.Created} {
			for part := range inParts(pending(plans, kind, action)) {
				if err := c.savePart(ctx, tx, part, locked); err != nil {
					return err
				}
			}
		}
	}
	return record(ctx, tx, plans)
}

func (c *Committer) checkConstraints(ctx context.Context, conn postgres.Conn, plans []*plan, saving bool) error {
	err := c.store.CheckConstraints(ctx, conn, storeChanges(plans), saving)
	for _, ch := range changesOf(plans) {
		if ch.Refusal != nil {
			ch.fail(ch.Refusal)
		}
	}
	return err
}

func changesOf(plans []*plan) []*change {
	changes := make([]*change, 0, len(plans))
	for _, p := range plans {
		changes = append(changes, p.changes...)
	}
	return changes
}

func storeChanges(plans []*plan) []*store.Change {
	return lists.Map(changesOf(plans), func(ch *change) *store.Change { return &ch.Change })
}

func (ch *change) fail(err error) {
	if ch.plan.failed == nil {
		ch.plan.failed = ch.plan.unit.inWrite(ch.index, err)
	}
}

func (ch *change) action() string {
	switch {
	case ch.Old == nil:
		return history.Created
	case ch.New == nil:
		return history.Deleted
	default:
		return history.Updated
	}
}

func pending(plans []*plan, kind *aggregate.Kind, action string) (changes []*change) {
	for _, p := range plans {
		for _, ch := range p.changes {
			if p.failed == nil && ch.Key.Kind == kind && ch.action() == action {
				changes = append(changes, ch)
			}
		}
	}
	return changes
}

// inParts splits changes into parts of a few thousand rows, so that a large unit is
// never in memory a second time, as the arguments of its statements.
func inParts(changes []*change) iter.Seq[[]*change] {
	const maxRows = 4000
	return func(yield func([]*change) bool) {
		start, rows := 0, 0
		for i, ch := range changes {
			if rows += 4 + len(ch.diff); ch.Old == nil {
				rows += aggregate.RowCount(ch.New)
			}
			if rows < maxRows && i < len(changes)-1 {
				continue
			}
			if !yield(changes[start : i+1]) {
				return
			}
			start, rows = i+1, 0
		}
	}
}

// savePart saves changes of one kind and one action.
func (c *Committer) savePart(ctx context.Context, tx *store.Tx, changes []*change, locked bool) error {
	kind := changes[0].Key.Kind
	matched, err := saveRoots(ctx, c.store.Queries(kind, tx.Conn), changes, locked)
	// Under its lock a row loses no race, so then it is a trigger that has skipped it.
	missed := store.ErrLostRace
	if locked {
		missed = errSkipped()
	}
	if errors.Is(err, store.ErrLostRace) && postgres.SQLState(err) == "" {
		err = nil // the transaction can go on, for the sake of other plans
	}
	if err != nil {
		return err
	}

	writes := map[string]*rowWrites{}
	for _, ch := range changes {
		if !matched[ch.Key.ID] {
			ch.fail(missed)
			continue
		}
		delete(matched, ch.Key.ID) // one row is one write: two can never share a version
		for _, list := range ch.encode().rows {
			if writes[list.Name] == nil {
				writes[list.Name] = &rowWrites{}
			}
			writes[list.Name].add(ch.Key.ID, list)
		}
		ch.encoded.root, ch.encoded.rows = "", nil
		if ch.New == nil {
			err = errors.Join(err, lease.EndAll(ctx, tx, ch.plan.unit.Caller, ch.loaded))
		}
	}
	if err != nil || len(writes) == 0 {
		return err
	}
	return saveRows(ctx, kind, c.store.Queries(kind, tx.Later), writes)
}

func errSkipped() error {
	return store.RefusedByDatabase("A trigger, rule or policy in the database skipped or undid this write, so nothing was written.")
}

// saveRoots writes the roots, and returns the ids of those that it did write.
func saveRoots(ctx context.Context, q store.Queries, changes []*change, locked bool) (map[int64]bool, error) {
	ids := lists.Map(changes, func(ch *change) int64 { return ch.Key.ID })
	roots := lists.Map(changes, func(ch *change) string { return ch.encode().root })
	var written []int64
	var err error
	switch first := changes[0]; {
	case first.Old == nil:
		if written, err = q.Insert(ctx, "["+strings.Join(roots, ",")+"]"); err == nil && len(written) != len(changes) {
			return nil, errSkipped() // nothing says which ids are whose
		}
		for i, id := range written {
			changes[i].Key.ID, changes[i].encoded.meta.ID = id, id
		}
	case first.New == nil:
		written, err = q.Delete(ctx, ids)
	case len(changes) == 1 || q.UpdateMany == nil:
		for i := 0; i < len(changes) && err == nil; i++ {
			var id []int64
			id, err = q.UpdateOne(ctx, ids[i], changes[i].loaded.Tag.Version, changes[i].loaded.Tag.Nonce, locked, roots[i])
			written = append(written, id...)
		}
	default:
		versions := lists.Map(changes, func(ch *change) int64 { return ch.loaded.Tag.Version })
		tags := lists.Map(changes, func(ch *change) string { return ch.loaded.Tag.Nonce })
		written, err = q.UpdateMany(ctx, locked, ids, versions, tags, roots)
	}
	matched := make(map[int64]bool, len(written))
	for _, id := range written {
		matched[id] = true
	}
	return matched, store.CheckMatched(len(written), err)
}

// saveRows queues the statements for the child tables. Rows are removed first, so that a
// new one may take an old one's place in a unique index, and get their positions last.
func saveRows(ctx context.Context, kind *aggregate.Kind, q store.Queries, writes map[string]*rowWrites) (err error) {
	run := func(query func(context.Context, string) error, rows []byte) {
		if len(rows) > 0 {
			err = errors.Join(err, query(ctx, "["+string(rows)+"]"))
		}
	}
	for _, list := range kind.Lists {
		if w, queries := writes[list.Declared().Name], q.Rows[list.Declared().Name]; w != nil {
			run(queries.Delete, w.remove)
			run(queries.Insert, w.insert)
			run(queries.Update, w.update)
		}
	}
	return err
}
