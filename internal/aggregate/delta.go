package aggregate

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Members is part of a JSON object: members that each begin with a comma.
type Members []byte

// With returns the members and one more.
func (m Members) With(name string, value []byte) Members {
	return append(appendName(m, name), value...)
}

// IDMember returns the member that holds a row's id.
func IDMember(id uuid.UUID) Members { return AppendID(appendName(make([]byte, 0, 48), "id"), id) }

// AppendObject appends the object that holds all the given members.
func AppendObject(buf []byte, parts ...Members) []byte {
	start := len(buf)
	for _, part := range parts {
		buf = append(buf, part...)
	}
	return closeObject(buf, start)
}

// AppendArray appends the array of the items.
func AppendArray[T any](buf []byte, items []T, appendItem func([]byte, T) []byte) []byte {
	buf = append(buf, '[')
	for i, item := range items {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = appendItem(buf, item)
	}
	return append(buf, ']')
}

// StoredJSON returns the object that SetStored reads.
func StoredJSON(a Aggregate) []byte {
	buf := a.meta().appendCreation(make([]byte, 0, 1024))
	for _, m := range a.Kind().members.stored {
		if list, ok := m.(List); ok {
			buf = list.appendStored(appendName(buf, m.Declared().Name), a)
		} else {
			buf = appendMember(buf, m, a)
		}
	}
	return closeObject(buf, 0)
}

// Delta is the least that storage must write to turn one version into another.
type Delta struct {
	// Root holds the root's stored members that differ.
	Root Members
	// Lists has an entry for each list that differs.
	Lists []ListDelta
}

// ListDelta is the part of a Delta for one list.
type ListDelta struct {
	Name          string
	Removed       []uuid.UUID
	Edited, Added []RowDelta
	// Sequence lists all the rows, unless removing and appending gives their sequence.
	Sequence []uuid.UUID
}

// RowDelta is a row that was edited or added.
type RowDelta struct {
	ID uuid.UUID
	// All holds its stored members, and Changed those of an edited row that differ.
	All, Changed Members
}

// DeltaOf returns what differs between two versions. If from is nil, that is everything.
func DeltaOf(from, to Aggregate) (d Delta) {
	var old any
	if from != nil {
		old = from
	}
	for _, m := range to.Kind().members.stored {
		if list, ok := m.(List); ok {
			if rows := list.delta(old, to); len(rows.Removed)+len(rows.Edited)+len(rows.Added)+len(rows.Sequence) > 0 {
				d.Lists = append(d.Lists, rows)
			}
		} else if old == nil || !m.same(old, to) {
			d.Root = appendMember(d.Root, m, to)
		}
	}
	return d
}

func (l *Rows[T, R]) delta(from, to any) ListDelta {
	d := ListDelta{Name: l.Name}
	old, fresh := rowIndex[R]{}, rowIndex[R]{rows: *l.at(to)}
	if from != nil {
		if l.shared(from, to) {
			return d
		}
		old, fresh, _ = trimmed(*l.at(from), fresh.rows)
	}
	for pair := range l.differing(&old, &fresh) {
		if pair.to == nil {
			d.Removed = append(d.Removed, pair.id)
			continue
		}
		row := RowDelta{ID: pair.id, All: appendMembers(make([]byte, 0, 128), l.members.stored, pair.to)}
		if pair.from == nil {
			d.Added = append(d.Added, row)
			continue
		}
		for _, m := range l.members.stored {
			if !m.same(pair.from, pair.to) {
				row.Changed = appendMember(row.Changed, m, pair.to)
			}
		}
		d.Edited = append(d.Edited, row)
	}
	if reordered(&old, fresh.rows) {
		d.Sequence = rowIDs(*l.at(to))
	}
	return d
}

// RowCount returns how many child rows an aggregate has.
func RowCount(a Aggregate) (count int) {
	for _, list := range a.Kind().Lists {
		count += list.len(a)
	}
	return count
}

// SetStored sets the members of draft that an object from the database holds, and
// ignores those that are not stored members. The caller must then call Derive.
func SetStored(draft Aggregate, object jsontext.Value) error {
	dec, m := newDecoder(object), draft.meta()
	return draft.Kind().members.decode(dec, draft, func(name string) (bool, error) {
		switch name {
		case "created_by":
			return true, json.UnmarshalDecode(dec, &m.CreatedBy)
		case "created_at":
			return true, decodeTime(dec, &m.CreatedAt)
		default:
			return false, nil
		}
	})
}

// PutStored changes one list of draft: each of the rows, which come from the database,
// replaces the one with its id or goes last. The caller must then call Derive.
func PutStored(draft Aggregate, name string, rows jsontext.Value, removed []uuid.UUID) error {
	list, ok := draft.Kind().members.byName[name].(List)
	if !ok {
		return fmt.Errorf("%s is not a list", name)
	}
	return list.put(draft, rows, removed)
}

func (l *Rows[T, R]) put(owner any, rows jsontext.Value, removed []uuid.UUID) error {
	put, err := l.decodeRows(newDecoder(rows))
	*l.at(owner) = withRows(*l.at(owner), put, removed)
	return err
}
