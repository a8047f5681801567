package commit

import (
	"slices"

	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/history"
)

// encodedChange is a change as the tables and the history take it.
type encodedChange struct {
	// meta describes the new version, or the deletion.
	meta *aggregate.Meta
	// root is the JSON object of the root's columns that are written.
	root string
	rows []aggregate.ListDelta
	// steps is how many versions the root moves on.
	steps int64
	// revision is empty for a creation until recordCreation. A large unit calls that late, to save memory.
	revision history.Record
}

// encode gives the change its new version, tag and modifier, and works out what to write.
func (ch *change) encode() *encodedChange {
	if ch.encoded != nil {
		return ch.encoded
	}
	e, by := &encodedChange{steps: 1}, ch.plan.author
	if ch.New != nil {
		e.meta = aggregate.MetaOf(ch.New)
	} else {
		e.meta, e.revision = new(*aggregate.MetaOf(ch.Old)), history.RecordDeletion()
	}
	e.meta.Tag, e.meta.ModifiedBy, e.meta.ModifiedVia = e.meta.Tag.Next(), by.Actor, by.Via
	// Servers' clocks differ, and a history must not run backwards.
	if by.At.After(e.meta.ModifiedAt) {
		e.meta.ModifiedAt = by.At
	}
	if ch.encoded = e; ch.New == nil {
		return e
	}
	if delta := e.setColumns(ch.Old, ch.New); ch.Old != nil {
		e.revision = history.RecordUpdate(ch.Old, ch.New, ch.diff, &delta)
	}
	return e
}

func (e *encodedChange) setColumns(from, to aggregate.Aggregate) aggregate.Delta {
	delta := aggregate.DeltaOf(from, to)
	e.root, e.rows = string(aggregate.AppendObject(make([]byte, 0, 256), e.meta.AppendStamp(make([]byte, 0, 128)), delta.Root)), delta.Lists
	return delta
}

// snapshot returns the version that the change makes, once it is encoded and has its id.
func (ch *change) snapshot() *aggregate.Snapshot {
	switch {
	case ch.New == nil, ch.Old == nil && ch.plan.unit.TagsOnly:
		return aggregate.TagOnly(ch.Key, ch.encoded.meta.Tag, ch.New == nil)
	case ch.Old == nil, ch.erases():
		return aggregate.NewSnapshot(ch.New)
	default:
		return ch.loaded.Next(ch.New, ch.diff, ch.plan.sequence.merging)
	}
}

func (ch *change) recordCreation() {
	if ch.Old == nil && ch.encoded.revision == (history.Record{}) {
		ch.encoded.revision = history.RecordCreation(ch.New)
	}
}

// rowWrites are the arguments of one list's RowQueries: JSON arrays that lack their brackets.
type rowWrites struct {
	insert, update, remove []byte
}

// add adds what a change does to the list. No row is ever removed to be inserted
// again, which would lose what the owner's columns and tables hold for it.
func (w *rowWrites) add(parent int64, list aggregate.ListDelta) {
	parentMember := aggregate.Members{}.With("parent", aggregate.AppendInt(nil, parent))
	appendRow := func(rows []byte, id uuid.UUID, members aggregate.Members) []byte {
		if len(rows) > 0 {
			rows = append(rows, ',')
		}
		return aggregate.AppendObject(rows, parentMember, aggregate.IDMember(id), members)
	}
	for _, id := range list.Removed {
		w.remove = appendRow(w.remove, id, nil)
	}
	for _, row := range list.Added {
		w.insert = appendRow(w.insert, row.ID, row.All)
	}

	// An inserted row goes last. Any other sequence numbers all the rows afresh.
	updated, changes := list.Sequence, make(map[uuid.UUID]aggregate.Members, len(list.Edited))
	for _, row := range list.Edited {
		if changes[row.ID] = row.Changed; list.Sequence == nil {
			updated = append(updated, row.ID)
		}
	}
	for i, id := range updated {
		members := changes[id]
		if list.Sequence != nil {
			members = slices.Clip(members).With("position", aggregate.AppendInt(nil, int64(i+1)))
		}
		w.update = appendRow(w.update, id, aggregate.Members{}.With("changes", aggregate.AppendObject(nil, members)))
	}
}
