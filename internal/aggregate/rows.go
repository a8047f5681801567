package aggregate

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/orderlock/orderlock/internal/jsonbody"
	"github.com/orderlock/orderlock/internal/problem"
)

// Row is embedded in the struct of a child row. Rows are told apart by id, never by
// place, so that an edit still finds its row after others were added or removed.
type Row struct {
	ID uuid.UUID
}

// RowID returns the row's id.
func (r Row) RowID() uuid.UUID { return r.ID }

func (r *Row) row() *Row { return r }

// Child is a struct that embeds Row. If its pointer has a method Derive, that
// fills in the members which follow from the row's others.
type Child interface {
	comparable
	RowID() uuid.UUID
}

func setID[R Child](row *R, id uuid.UUID) { any(row).(interface{ row() *Row }).row().ID = id }

func deriveRow[R Child](row *R) {
	if d, ok := any(row).(interface{ Derive() }); ok {
		d.Derive()
	}
}

// List is a member that holds child rows, whatever their type.
type List interface {
	Member
	// RowName is what one row is called, such as "comment".
	RowName() string
	// RowMembers returns the declarations of a row's members.
	RowMembers() []Member
	// Add appends the row in body, Patch applies body to one row as a merge patch,
	// and Remove takes one out.
	Add(body jsonbody.Body) Edit
	Patch(id uuid.UUID, body jsonbody.Body) Edit
	Remove(id uuid.UUID) Edit

	len(owner any) int
	// appendStored is appendJSON without the rows' derived members.
	appendStored(buf []byte, owner any) []byte
	checkLength(owner, old any) error
	// shared reports whether two versions have the very same rows.
	shared(a, b any) bool
	delta(from, to any) ListDelta
	put(owner any, rows jsontext.Value, removed []uuid.UUID) error
}

// ListOptions describe a list of rows of the type R.
type ListOptions[R Child] struct {
	// RowName is what one row is called, such as "comment".
	RowName string
	Limit   int
	// Traits are the list's, and those of a change that adds or removes a row.
	Traits Traits
	// Identity, if set, returns what a row stands for, or "". A row without an id is
	// then the stored one with the same identity, and two that are added conflict.
	Identity func(*R) string
	// Likeness, if set, tells apart the rows that have one identity, or returns "".
	Likeness func(*R) string
	// Check, if set, completes or refuses a row whose members have been checked. old is nil for a new row.
	Check func(in *Input, row, old *R)
}

// Rows is a List of T's, whose rows are of the type R.
type Rows[T any, R Child] struct {
	Declaration
	in      func(*T) *[]R
	options ListOptions[R]
	members record
}

// Children declares a member of T that holds child rows, and the members of a row.
func Children[T any, R Child](name string, at func(*T) *[]R, options ListOptions[R], members ...Member) *Rows[T, R] {
	if options.Traits.Has(ByRouteOnly) {
		options.Traits |= Kept | Routed
	}
	return &Rows[T, R]{declare(name, []Traits{options.Traits}), at, options, newRecord(members)}
}

// RowName implements List.
func (l *Rows[T, R]) RowName() string { return l.options.RowName }

// RowMembers implements List.
func (l *Rows[T, R]) RowMembers() []Member { return l.members.all }

func (l *Rows[T, R]) at(owner any) *[]R    { return l.in(owner.(*T)) }
func (l *Rows[T, R]) len(owner any) int    { return len(*l.at(owner)) }
func (l *Rows[T, R]) setDefault(owner any) { *l.at(owner) = nil }

func (l *Rows[T, R]) newRow() (row R) {
	l.members.setDefaults(&row)
	return row
}

func (l *Rows[T, R]) shared(a, b any) bool {
	first, second := *l.at(a), *l.at(b)
	return len(first) == len(second) && (len(first) == 0 || &first[0] == &second[0])
}

func (l *Rows[T, R]) same(a, b any) bool { return l.shared(a, b) || slices.Equal(*l.at(a), *l.at(b)) }

func (l *Rows[T, R]) checkLength(owner, old any) error {
	if l.len(owner) > max(l.len(old), l.options.Limit) {
		return problem.At("/"+l.Name, "would pass the limit of %d %s", l.options.Limit, l.Name)
	}
	return nil
}

// CheckStep refuses an edit that may not follow before: one that takes a list past,
// or further past, its limit, or that breaks the kind's own rules.
func CheckStep(a, before Aggregate) error {
	for _, list := range a.Kind().Lists {
		if err := list.checkLength(a, before); err != nil {
			return err
		}
	}
	return a.CheckStep(before)
}

// read takes a list of rows, which replaces the list that was there.
func (l *Rows[T, R]) read(in *Input, owner any) {
	old := *l.at(in.edited)
	if len(old) == 0 && in.Null() {
		return
	}
	sentBack := l.Has(ByRouteOnly) && in.mode != creating
	var rows []R
	seen := map[uuid.UUID]int{}
	in.Array(max(l.options.Limit, len(old)), func(i int) {
		if rows = append(rows, l.newRow()); sentBack && i < len(old) {
			rows[i] = old[i]
			l.members.empty(&rows[i])
		}
		l.readRow(in, &rows[i], l.members.required)
		id := rows[i].RowID()
		if first, repeated := seen[id]; repeated && id != uuid.Nil {
			in.FailBelow("/id", "repeats the id of item %d", first)
		}
		seen[id] = i
	})
	*l.at(owner) = rows
}

func (l *Rows[T, R]) readRow(in *Input, row *R, required []string) {
	stated := l.members.read(in, row, required, func(name string) {
		var text string
		if name != "id" {
			in.Unknown()
		} else if !in.Text(&text, MaxText) || text == "" {
			return
		} else if id, err := uuid.Parse(text); err != nil || id == uuid.Nil {
			in.Fail("must be a UUID that is not all zeros")
		} else {
			setID(row, id)
		}
	})
	if len(stated) > 0 && !in.Failed() {
		derived := *row
		deriveRow(&derived)
		in.verify(stated, &derived)
	}
}

func (l *Rows[T, R]) check(in *Input, owner, _ any) {
	if l.shared(owner, in.edited) {
		return
	}
	rows, old := *l.at(owner), rowIndex[R]{rows: *l.at(in.edited)}
	l.matchRows(rows, old.rows)
	for i := range rows {
		in.enter(strconv.Itoa(i))
		if j := old.find(rows[i].RowID(), i); j >= 0 {
			l.checkRow(in, &rows[i], &old.rows[j])
		} else {
			l.checkRow(in, &rows[i], nil)
		}
		in.leave()
	}
	l.identifyNewRows(in, rows, old.rows)

	if l.Has(ByRouteOnly) && in.mode != creating {
		if !slices.EqualFunc(rows, old.rows, func(a, b R) bool { return a.RowID() == b.RowID() && l.members.same(&a, &b) }) {
			in.Fault("cannot be changed here; leave them out, and add one with POST %s/{id}/%s", in.edited.Kind().Path(), l.Name)
		}
		*l.at(owner) = old.rows
	}
}

// checkRow completes a row that has been read. old is the stored row that it is, or nil.
func (l *Rows[T, R]) checkRow(in *Input, row, old *R) {
	if old == nil {
		l.members.check(in, row, nil)
	} else {
		l.members.check(in, row, old)
	}
	if l.options.Check != nil {
		l.options.Check(in, row, old)
	}
	deriveRow(row)
}

func (l *Rows[T, R]) appendJSON(buf []byte, owner any) []byte {
	return appendRows(buf, *l.at(owner), l.members.all)
}

func (l *Rows[T, R]) appendStored(buf []byte, owner any) []byte {
	return appendRows(buf, *l.at(owner), l.members.stored)
}

func appendRows[R Child, M Member](buf []byte, rows []R, members []M) []byte {
	buf = append(buf, '[')
	for i := range rows {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = appendRow(buf, &rows[i], members)
	}
	return append(buf, ']')
}

func appendRow[R Child, M Member](buf []byte, row *R, members []M) []byte {
	return closeObject(appendMembers(AppendID(appendName(buf, "id"), (*row).RowID()), members, row), len(buf))
}

// AppendID appends a row's id as a JSON string.
func AppendID(buf []byte, id uuid.UUID) []byte {
	buf = hex.AppendEncode(append(buf, '"'), id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		buf = hex.AppendEncode(append(buf, '-'), group)
	}
	return append(buf, '"')
}

func (l *Rows[T, R]) decode(dec *jsontext.Decoder, owner any) (err error) {
	*l.at(owner), err = l.decodeRows(dec)
	return err
}

func (l *Rows[T, R]) decodeRows(dec *jsontext.Decoder) (rows []R, err error) {
	if start, err := dec.ReadToken(); err != nil || start.Kind() != '[' {
		return nil, fmt.Errorf("want an array, not %v: %w", start.Kind(), err)
	}
	var id uuid.UUID
	readID := func(name string) (bool, error) {
		if name != "id" {
			return false, nil
		}
		return true, json.UnmarshalDecode(dec, &id)
	}
	for dec.PeekKind() != ']' {
		rows = append(rows, l.newRow())
		row := &rows[len(rows)-1]
		if err := l.members.decode(dec, row, readID); err != nil {
			return nil, err
		}
		setID(row, id)
		deriveRow(row)
	}
	_, err = dec.ReadToken()
	return rows, err
}
