package aggregate

import (
	"cmp"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Change is one difference between two versions. Revisions, the feed, the
// details of a 412 and merges are all built from these.
type Change struct {
	// Path names the value: /title, /metadata/KEY, /comments/ID, /comments/ID/body,
	// or /comments/order for the sequence of the rows.
	Path string
	// Member is the first part of the path. Row is the path of the child row that
	// was added, removed or edited, and Field what was edited in it.
	Member, Row, Field string
	// Traits are those of the field, or of the list for a whole row.
	Traits
	// From and To are nil where the value is absent.
	From, To jsontext.Value

	// List is the list that a change to rows, or to their sequence, is in.
	List List
	// Edited returns the whole row after a change to one of its fields.
	Edited func() jsontext.Value
	// Twin is what an added row has in common with a row that would double it, or "".
	Twin string
	// FromIDs and ToIDs are the sequences of the rows, if that is what changed.
	FromIDs, ToIDs []uuid.UUID
}

// Diff lists the changes that lead from one version to another.
func Diff(from, to Aggregate) []Change {
	var changes []Change
	from.Kind().members.compare(&comparison{pick: func(c Change) bool {
		changes = append(changes, c)
		return false
	}}, from, to, to)
	return changes
}

// ChangedField returns the declaration of the first field with one of these traits that differs between two versions, or nil.
func ChangedField(from, to Aggregate, traits Traits) *Declaration {
	for _, m := range from.Kind().members.stored {
		if d := m.Declared(); d.Has(traits) && !m.same(from, to) {
			return d
		}
	}
	return nil
}

// Paths returns the path of each change.
func Paths(changes []Change) []string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return paths
}

// Carry returns a copy of onto, with those of the changes between from and to that pick takes.
func Carry(from, to, onto Aggregate, pick func(Change) bool) Aggregate {
	result := Clone(onto)
	from.Kind().members.compare(&comparison{pick: pick}, from, to, result)
	result.Derive()
	return result
}

// comparison is a walk over the differences between two roots, or two rows.
type comparison struct {
	pick func(Change) bool
	// row has what the changes within one row share. It is empty for a root.
	row Change
	// picked says that some change was taken.
	picked bool
}

func (c *comparison) offer(change Change) bool {
	taken := c.pick(change)
	c.picked = c.picked || taken
	return taken
}

// offerMember offers the change of a member, or of the part of it that below points to.
func (c *comparison) offerMember(d *Declaration, below string, from, to jsontext.Value) bool {
	change := c.row
	change.Path, change.Traits, change.From, change.To = change.Row+"/"+d.Name+below, d.Traits, from, to
	if change.Row == "" {
		change.Member = d.Name
	} else {
		change.Field = d.Name
	}
	return c.offer(change)
}

// rowPair is a row that differs between two versions. Either side is nil where it is absent.
type rowPair[R Child] struct {
	id       uuid.UUID
	from, to *R
	// place is the row's index in the later version.
	place int
}

// trimmed returns two versions of a list without the rows that both begin and end with, and
// how many it left out at the start. One of those at the end stays, since an addition before it is a reordering.
func trimmed[R Child](from, to []R) (old, fresh rowIndex[R], start int) {
	shorter, end := min(len(from), len(to)), 0
	for start < shorter && from[start] == to[start] {
		start++
	}
	for start+end < shorter && from[len(from)-1-end] == to[len(to)-1-end] {
		end++
	}
	end = max(end-1, 0)
	return rowIndex[R]{rows: from[start : len(from)-end]}, rowIndex[R]{rows: to[start : len(to)-end]}, start
}

// differing yields the rows that were removed, and then those that were edited or added.
func (l *Rows[T, R]) differing(from, to *rowIndex[R]) iter.Seq[rowPair[R]] {
	return func(yield func(rowPair[R]) bool) {
		for i := range from.rows {
			if id := from.rows[i].RowID(); to.find(id, i) < 0 && !yield(rowPair[R]{id: id, from: &from.rows[i]}) {
				return
			}
		}
		for i := range to.rows {
			pair := rowPair[R]{id: to.rows[i].RowID(), to: &to.rows[i], place: i}
			if j := from.find(pair.id, i); j >= 0 {
				pair.from = &from.rows[j]
			}
			unchanged := pair.from != nil && (*pair.from == *pair.to || l.members.same(pair.from, pair.to))
			if !unchanged && !yield(pair) {
				return
			}
		}
	}
}

// compare offers the rows that differ, and then their sequence.
func (l *Rows[T, R]) compare(c *comparison, from, to, dst any) {
	if l.shared(from, to) {
		return
	}
	later := *l.at(to)
	old, fresh, start := trimmed(*l.at(from), later)
	current := rowIndex[R]{rows: *l.at(dst)}
	var put []R
	var removed []uuid.UUID
	for pair := range l.differing(&old, &fresh) {
		change := Change{Member: l.Name, List: l, Row: "/" + l.Name + "/" + pair.id.String()}
		switch {
		case pair.from != nil && pair.to != nil && !l.Has(WholeRows):
			// Carrying a field onto a row that is gone brings the row back.
			target := *pair.from
			if i := current.find(pair.id, start+pair.place); i >= 0 {
				target = current.rows[i]
			}
			change.Edited = func() jsontext.Value { return appendRow(nil, pair.to, l.members.all) }
			fields := comparison{pick: c.pick, row: change}
			if l.members.compare(&fields, pair.from, pair.to, &target); fields.picked {
				deriveRow(&target)
				put = append(put, target)
			}
		case !c.offer(l.wholeRow(change, pair)):
		case pair.to == nil:
			removed = append(removed, pair.id)
		default:
			put = append(put, *pair.to)
		}
	}
	if len(put)+len(removed) > 0 {
		*l.at(dst) = withRows(current.rows, put, removed)
	}
	if reordered(&old, fresh.rows) && c.offer(l.sequenceChange(*l.at(from), later)) {
		*l.at(dst) = sortedLike(*l.at(dst), &rowIndex[R]{rows: later})
	}
}

func (l *Rows[T, R]) wholeRow(change Change, pair rowPair[R]) Change {
	change.Path, change.Traits = change.Row, l.Traits
	if pair.from != nil {
		change.From = appendRow(nil, pair.from, l.members.all)
	}
	if pair.to != nil {
		change.To = appendRow(nil, pair.to, l.members.all)
	}
	switch {
	case pair.from != nil:
	case l.options.Identity != nil:
		change.Twin = l.options.Identity(pair.to)
	case l.Has(WholeRows):
		change.Twin = l.content(pair.to)
	}
	return change
}

func (l *Rows[T, R]) sequenceChange(from, to []R) Change {
	change := Change{Path: "/" + l.Name + "/order", Member: l.Name, List: l, FromIDs: rowIDs(from), ToIDs: rowIDs(to)}
	change.From, _ = json.Marshal(change.FromIDs) // ids always encode
	change.To, _ = json.Marshal(change.ToIDs)
	return change
}

// withRows returns a copy of rows in which put replace their namesakes or go last, and removed are gone.
func withRows[R Child](rows, put []R, removed []uuid.UUID) []R {
	result := rowIndex[R]{rows: slices.Clone(rows)}
	for i, row := range put {
		result.put(row, i)
	}
	if len(removed) == 0 {
		return result.rows
	}
	gone := make(map[uuid.UUID]bool, len(removed))
	for _, id := range removed {
		gone[id] = true
	}
	return slices.DeleteFunc(result.rows, func(row R) bool { return gone[row.RowID()] })
}

// reordered reports whether to is anything but the remaining old rows in their
// old sequence, followed by the new ones.
func reordered[R Child](old *rowIndex[R], to []R) bool {
	last := -1
	for i := range to {
		place := placeIn(old, to[i].RowID(), i)
		if place < last {
			return true
		}
		last = place
	}
	return false
}

// sortedLike returns the rows in the model's sequence, and those that it lacks at the end.
func sortedLike[R Child](rows []R, model *rowIndex[R]) []R {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b R) int {
		return cmp.Compare(placeIn(model, a.RowID(), 0), placeIn(model, b.RowID(), 0))
	})
}

// placeIn returns the place of a row, or the one past the last if it is not there.
func placeIn[R Child](index *rowIndex[R], id uuid.UUID, guess int) int {
	if i := index.find(id, guess); i >= 0 {
		return i
	}
	return len(index.rows)
}

func rowIDs[R Child](rows []R) []uuid.UUID {
	ids := make([]uuid.UUID, len(rows))
	for i, row := range rows {
		ids[i] = row.RowID()
	}
	return ids
}
