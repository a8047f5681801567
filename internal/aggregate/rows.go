package aggregate

import (
	"cmp"
	"slices"

	"github.com/google/uuid"
)

// Row is a child of an aggregate. Rows are told apart by id, never by place,
// so that an edit still finds its row after others were added or removed.
type Row interface {
	comparable
	RowID() uuid.UUID
}

func indexOf[R Row](rows []R, id uuid.UUID) int {
	return slices.IndexFunc(rows, func(r R) bool { return r.RowID() == id })
}

// rowIndex finds rows by id. Two versions mostly keep their rows in the same
// places, so it tries a guess before it builds a map.
type rowIndex[R Row] struct {
	rows   []R
	places map[uuid.UUID]int
}

func (x *rowIndex[R]) find(id uuid.UUID, guess int) (int, bool) {
	if guess < len(x.rows) && x.rows[guess].RowID() == id {
		return guess, true
	}
	if x.places == nil {
		x.places = make(map[uuid.UUID]int, len(x.rows))
		for i, row := range x.rows {
			x.places[row.RowID()] = i
		}
	}
	i, ok := x.places[id]
	return i, ok
}

// put replaces the row with this id, or appends it. Each id is put only once.
func (x *rowIndex[R]) put(row R, guess int) {
	if i, ok := x.find(row.RowID(), guess); ok {
		x.rows[i] = row
	} else {
		x.rows = append(x.rows, row)
	}
}

// rowComparison is the state of one call of compareRows.
type rowComparison[R Row] struct {
	visit   Visitor
	member  string
	fields  func(visit Visitor, from, to R, dst *R)
	result  rowIndex[R]
	carried bool
}

// compareRows visits the rows that were removed, edited and added, and then
// their order. Without fields, a row is one value.
func compareRows[R Row](visit Visitor, member string, from, to []R, dst *[]R, fields func(Visitor, R, R, *R)) {
	if slices.Equal(from, to) {
		return
	}
	old, fresh := rowIndex[R]{rows: from}, rowIndex[R]{rows: to}
	rc := rowComparison[R]{visit: visit, member: member, fields: fields, result: rowIndex[R]{rows: *dst}}

	removed := map[uuid.UUID]bool{}
	for i, row := range from {
		if _, kept := fresh.find(row.RowID(), i); !kept && rc.offer(row, Change{From: row}) {
			removed[row.RowID()] = true
		}
	}
	for i, row := range to {
		switch j, existed := old.find(row.RowID(), i); {
		case !existed:
			rc.whole(nil, row, i)
		case from[j] == row:
		case fields == nil:
			rc.whole(from[j], row, i)
		default:
			rc.byField(from[j], row, i)
		}
	}
	if rc.carried {
		*dst = slices.DeleteFunc(rc.result.rows, func(r R) bool { return removed[r.RowID()] })
	}
	if reordered(&old, to) && visit(Change{Path: "/" + member + "/order", Member: member, From: rowIDs(from), To: rowIDs(to)}) {
		sortLike(*dst, &fresh)
	}
}

// offer shows the visitor a change to a row, whose path so far is within the row.
func (rc *rowComparison[R]) offer(row R, c Change) bool {
	c.Member, c.Row = rc.member, "/"+rc.member+"/"+row.RowID().String()
	c.Path = c.Row + c.Path
	carry := rc.visit(c)
	rc.carried = rc.carried || carry
	return carry
}

func (rc *rowComparison[R]) whole(from any, to R, place int) {
	if rc.offer(to, Change{From: from, To: to}) {
		rc.result.put(to, place)
	}
}

// byField carries single fields. Carrying one onto a row that is gone brings the row back.
func (rc *rowComparison[R]) byField(from, to R, place int) {
	target, edited := from, false
	if i, ok := rc.result.find(to.RowID(), place); ok {
		target = rc.result.rows[i]
	}
	rc.fields(func(c Change) bool {
		c.Field, c.Edited = c.Member, to
		carry := rc.offer(to, c)
		edited = edited || carry
		return carry
	}, from, to, &target)
	if edited {
		rc.result.put(target, place)
	}
}

// reordered reports whether to is anything but the remaining old rows in their
// old order, followed by the new ones.
func reordered[R Row](old *rowIndex[R], to []R) bool {
	last := -1
	for i, row := range to {
		place, existed := old.find(row.RowID(), i)
		if !existed {
			place = len(old.rows)
		}
		if place < last {
			return true
		}
		last = place
	}
	return false
}

// sortLike puts rows in the model's order, and those that it lacks at the end.
func sortLike[R Row](rows []R, model *rowIndex[R]) {
	place := func(r R) int {
		if i, ok := model.find(r.RowID(), 0); ok {
			return i
		}
		return len(model.rows)
	}
	slices.SortStableFunc(rows, func(a, b R) int { return cmp.Compare(place(a), place(b)) })
}

func rowIDs[R Row](rows []R) []uuid.UUID {
	ids := make([]uuid.UUID, len(rows))
	for i, row := range rows {
		ids[i] = row.RowID()
	}
	return ids
}

// RowWrites returns the least that storage must do to turn one list of rows
// into another, given that an inserted row goes last: the rows to delete, and
// then those to update or insert.
func RowWrites[R Row](from, to []R) (remove []uuid.UUID, put []R) {
	next := 0 // the first row of to that has no place yet
	for _, row := range from {
		if next == len(to) || to[next].RowID() != row.RowID() {
			remove = append(remove, row.RowID())
			continue
		}
		if to[next] != row {
			put = append(put, to[next])
		}
		next++
	}
	return remove, append(put, to[next:]...)
}
