package aggregate

import (
	"fmt"
	"slices"

	"github.com/google/uuid"
)

// matchRows finds the stored rows that were sent without their ids. Such a row is
// the one of old that the list does not name and that it equals, or failing that
// the next one with its identity, a like one first.
func (l *Rows[T, R]) matchRows(rows, old []R) {
	if len(old) == 0 || !slices.ContainsFunc(rows, lacksID) {
		return
	}
	taken := idsOf(rows)
	matchBy(l.content, rows, old, taken)
	for _, key := range []func(*R) string{l.options.Likeness, l.options.Identity} {
		if key != nil {
			matchBy(key, rows, old, taken)
		}
	}
}

// matchBy gives each row without an id that of the first old row which has the same
// key and is not taken yet. The key "" matches nothing.
func matchBy[R Child](key func(*R) string, rows, old []R, taken map[uuid.UUID]bool) {
	free := map[string][]uuid.UUID{}
	for i, row := range old {
		if !taken[row.RowID()] {
			k := key(&old[i])
			free[k] = append(free[k], row.RowID())
		}
	}
	delete(free, "")
	for i, row := range rows {
		if !lacksID(row) {
			continue
		}
		if k := key(&rows[i]); len(free[k]) > 0 {
			setID(&rows[i], free[k][0])
			taken[free[k][0]], free[k] = true, free[k][1:]
		}
	}
}

// identifyNewRows gives an id to each row that still has none.
func (l *Rows[T, R]) identifyNewRows(in *Input, rows, old []R) {
	var taken map[uuid.UUID]bool
	for i, row := range rows {
		switch {
		case !lacksID(row):
		case in.edited.meta().ID == 0:
			setID(&rows[i], uuid.New()) // a new aggregate has no version that could be edited twice
		default:
			if taken == nil {
				taken = idsOf(slices.Concat(rows, old))
			}
			setID(&rows[i], l.newID(in, &rows[i], func(id uuid.UUID) bool { return taken[id] }))
		}
	}
}

// newID makes the id of a new row. It follows from the version that was edited, the
// author and the row's content, so a request that is sent again names the same row:
// a conflict on it can be resolved, and a merge adds it once.
func (l *Rows[T, R]) newID(in *Input, row *R, taken func(uuid.UUID) bool) uuid.UUID {
	content, by := l.content(row), in.author
	if l.Has(WholeRows) {
		by = Author{} // two who write the same value have made the same edit
	}
	if in.idsTried == nil {
		in.idsTried = map[string]int{}
	}
	for {
		in.idsTried[content]++
		name := fmt.Appendf(nil, "%s %s %q %q %d %s",
			KeyOf(in.edited), in.edited.meta().Tag, by.Actor, by.Via, in.idsTried[content], content)
		if id := uuid.NewSHA1(uuid.Nil, name); !taken(id) {
			return id
		}
	}
}

// content returns what a body says of a row, apart from its id. It leaves out Kept
// members, whose defaults may depend on when the row is added.
func (l *Rows[T, R]) content(row *R) string {
	var buf []byte
	for _, m := range l.members.stored {
		if !m.Declared().Has(Kept) {
			buf = appendMember(buf, m, row)
		}
	}
	return string(buf)
}

func lacksID[R Child](row R) bool { return row.RowID() == uuid.Nil }

func idsOf[R Child](rows []R) map[uuid.UUID]bool {
	ids := make(map[uuid.UUID]bool, len(rows))
	for _, row := range rows {
		ids[row.RowID()] = true
	}
	return ids
}

// rowIndex finds rows by id. Two versions mostly keep their rows in the same
// places, so it tries a guess before it builds a map.
type rowIndex[R Child] struct {
	rows   []R
	places map[uuid.UUID]int
}

// find returns the place of the row with this id, or -1.
func (x *rowIndex[R]) find(id uuid.UUID, guess int) int {
	if guess < len(x.rows) && x.rows[guess].RowID() == id {
		return guess
	}
	if x.places == nil {
		x.places = make(map[uuid.UUID]int, len(x.rows))
		for i, row := range x.rows {
			x.places[row.RowID()] = i
		}
	}
	if i, ok := x.places[id]; ok {
		return i
	}
	return -1
}

// put replaces the row with this id, or appends it. Each id is put only once.
func (x *rowIndex[R]) put(row R, guess int) {
	if i := x.find(row.RowID(), guess); i >= 0 {
		x.rows[i] = row
	} else {
		x.rows = append(x.rows, row)
	}
}
