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

// saveMode says what is known about the rows that a save writes.
type saveMode struct {
	// locked says that the sequences were decided under row locks. Otherwise a write to a leased aggregate misses.
	locked bool
	// allOrNothing sends everything in one round trip, and lets a row that misses fail the whole transaction.
	allOrNothing bool
}

var underLocks = saveMode{locked: true, allOrNothing: true}

// save writes the sequences: first the roots, whose conditional writes decide, and
// then all that follows from those that matched. A sequence that cannot be saved
// gets a reason in failed. If it has several aggregates, the caller must roll back.
func (c *Committer) save(ctx context.Context, tx *store.Tx, sequences []*sequence, mode saveMode) error {
	var held []aggregate.Key
	if mode.locked {
		held = lists.Map(netChanges(sequences), func(ch *change) aggregate.Key { return ch.Key })
	}
	if tx.Extended {
		mode.allOrNothing = false
		for _, s := range sequences {
			s.refuseChain()
		}
	}
	if err := cmp.Or(tx.Hold(ctx, held, true), c.checkConstraints(ctx, tx.Conn, sequences, true)); err != nil {
		return err
	}
	// A kind goes before those that it refers to, which can then be deleted.
	for _, kind := range slices.Backward(c.store.Kinds) {
		for _, action := range [...]string{history.Deleted, history.Updated, history.Created} {
			for part := range inParts(pending(sequences, kind, action)) {
				if err := c.savePart(ctx, tx, part, mode); err != nil {
					return err
				}
			}
		}
	}
	return record(ctx, tx, sequences)
}

// saveLocked saves one sequence that was decided under row locks, or returns why not.
func (c *Committer) saveLocked(ctx context.Context, tx *store.Tx, s *sequence) error {
	err := c.save(ctx, tx, []*sequence{s}, underLocks)
	return cmp.Or(err, s.failed)
}

func (c *Committer) checkConstraints(ctx context.Context, conn postgres.Conn, sequences []*sequence, saving bool) error {
	err := c.store.CheckConstraints(ctx, conn, storeChanges(sequences), saving)
	for _, ch := range netChanges(sequences) {
		if ch.Refusal != nil {
			ch.fail(ch.Refusal)
		}
	}
	return err
}

func netChanges(sequences []*sequence) []*change {
	changes := make([]*change, 0, len(sequences))
	for _, s := range sequences {
		if s.failed == nil {
			changes = append(changes, s.net...)
		}
	}
	return changes
}

func storeChanges(sequences []*sequence) []*store.Change {
	return lists.Map(netChanges(sequences), func(ch *change) *store.Change { return &ch.Change })
}

func (ch *change) fail(err error) {
	if s := ch.plan.sequence; s.failed == nil {
		s.failed = ch.plan.unit.inWrite(ch.index, err)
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

func pending(sequences []*sequence, kind *aggregate.Kind, action string) []*change {
	return slices.DeleteFunc(netChanges(sequences), func(ch *change) bool { return ch.Key.Kind != kind || ch.action() != action })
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
func (c *Committer) savePart(ctx context.Context, tx *store.Tx, changes []*change, mode saveMode) error {
	kind := changes[0].Key.Kind
	matched, err := c.saveRoots(ctx, tx, changes, mode)
	// Under its lock a row loses no race, so then it is a trigger that has skipped it.
	missed := store.ErrLostRace
	if mode.locked {
		missed = errSkipped()
	}
	if errors.Is(err, store.ErrLostRace) && postgres.SQLState(err) == "" {
		err = nil // the transaction can go on, for the sake of other sequences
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
func (c *Committer) saveRoots(ctx context.Context, tx *store.Tx, changes []*change, mode saveMode) (map[int64]bool, error) {
	var written []int64
	var err error
	switch first := changes[0]; {
	case first.Old == nil:
		written, err = insertRoots(ctx, c.store.Queries(first.Key.Kind, tx.Conn), changes)
	case first.New == nil:
		written, err = c.store.Queries(first.Key.Kind, tx.Conn).Delete(ctx, idsOf(changes))
	default:
		written, err = c.updateRoots(ctx, tx, changes, mode)
	}
	matched := make(map[int64]bool, len(written))
	for _, id := range written {
		matched[id] = true
	}
	return matched, store.CheckMatched(len(written), err)
}

func idsOf(changes []*change) []int64 {
	return lists.Map(changes, func(ch *change) int64 { return ch.Key.ID })
}

func rootsOf(changes []*change) []string {
	return lists.Map(changes, func(ch *change) string { return ch.encode().root })
}

func insertRoots(ctx context.Context, q store.Queries, changes []*change) ([]int64, error) {
	ids, err := q.Insert(ctx, "["+strings.Join(rootsOf(changes), ",")+"]")
	if err == nil && len(ids) != len(changes) {
		return nil, errSkipped() // nothing says which ids are whose
	}
	for i, id := range ids {
		changes[i].Key.ID, changes[i].encoded.meta.ID = id, id
	}
	return ids, err
}

// updateRoots runs the conditional UPDATE: that of one row for a lone write, and otherwise that of many.
func (c *Committer) updateRoots(ctx context.Context, tx *store.Tx, changes []*change, mode saveMode) (written []int64, err error) {
	kind, ids, roots := changes[0].Key.Kind, idsOf(changes), rootsOf(changes)
	queries := func(rows int) store.Queries {
		if mode.allOrNothing {
			return c.store.Queries(kind, tx.Expecting(rows))
		}
		return c.store.Queries(kind, tx.Conn)
	}
	if len(changes) == 1 && changes[0].encoded.steps == 1 || !c.store.UpdatesMany(kind) {
		q := queries(1)
		for i := 0; i < len(changes) && err == nil; i++ {
			var id []int64
			id, err = q.UpdateOne(ctx, ids[i], changes[i].loaded.Tag.Version, changes[i].loaded.Tag.Nonce, mode.locked, roots[i])
			written = append(written, id...)
		}
	} else {
		versions := lists.Map(changes, func(ch *change) int64 { return ch.loaded.Tag.Version })
		tags := lists.Map(changes, func(ch *change) string { return ch.loaded.Tag.Nonce })
		steps := lists.Map(changes, func(ch *change) int64 { return ch.encoded.steps })
		written, err = queries(len(changes)).UpdateMany(ctx, mode.locked, ids, versions, tags, steps, roots)
	}
	if mode.allOrNothing {
		return ids, err // or the transaction will not commit
	}
	return written, err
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
