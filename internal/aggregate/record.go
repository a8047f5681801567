package aggregate

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// record is the members of one struct: a root, a row, or an object within one.
type record struct {
	all    []Member
	stored []storedMember
	// columns are the stored members as a query gives them, with the lists last.
	columns  []storedMember
	byName   map[string]Member
	required []string
}

func newRecord(members []Member) record {
	r := record{all: members, byName: map[string]Member{}}
	for _, m := range members {
		d := m.Declared()
		r.byName[d.Name] = m
		if stored, ok := m.(storedMember); ok {
			r.stored = append(r.stored, stored)
		}
		if d.Has(Required) {
			r.required = append(r.required, d.Name)
		}
	}
	isList := func(m storedMember) bool {
		_, ok := m.(List)
		return ok
	}
	r.columns = slices.Concat(slices.DeleteFunc(slices.Clone(r.stored), isList),
		slices.DeleteFunc(slices.Clone(r.stored), func(m storedMember) bool { return !isList(m) }))
	return r
}

func (r *record) setDefaults(owner any) {
	for _, m := range r.stored {
		m.setDefault(owner)
	}
}

// empty prepares owner for a PUT, which empties what it leaves out.
func (r *record) empty(owner any) {
	for _, m := range r.stored {
		if !m.Declared().Has(Kept) {
			m.setDefault(owner)
		}
	}
}

// read takes an object from a body onto owner. other, if set, gets the members that
// the record lacks. It returns the derived members that the body states.
func (r *record) read(in *Input, owner any, required []string, other func(name string)) (stated []statement) {
	in.Object(func(name string) {
		switch m := r.byName[name].(type) {
		case storedMember:
			m.read(in, owner)
		case Member:
			if value := in.Raw(); value != nil && in.mode == creating && m.Declared().Has(Verified) {
				stated = append(stated, statement{m, jsontext.Value(value)})
			}
		default:
			if other == nil {
				in.Unknown()
			} else {
				other(name)
			}
		}
	}, required...)
	return stated
}

func (r *record) check(in *Input, owner, old any) {
	for _, m := range r.stored {
		in.enter(m.Declared().Name)
		m.check(in, owner, old)
		in.leave()
	}
}

func (r *record) same(a, b any) bool {
	for _, m := range r.stored {
		if !m.same(a, b) {
			return false
		}
	}
	return true
}

func (r *record) compare(c *comparison, from, to, dst any) {
	for _, m := range r.stored {
		m.compare(c, from, to, dst)
	}
}

// decode reads an object that the database holds onto owner. Members that it lacks
// stay as they are. Those that are not the record's go to other, if that takes
// them, and are otherwise skipped: they are derived, or the database owner's.
func (r *record) decode(dec *jsontext.Decoder, owner any, other func(name string) (taken bool, err error)) error {
	if start, err := dec.ReadToken(); err != nil || start.Kind() != '{' {
		return fmt.Errorf("want an object, not %v: %w", start.Kind(), err)
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name, taken := token.String(), false
		if m, ok := r.byName[name].(storedMember); ok {
			taken, err = true, m.decode(dec, owner)
		} else if other != nil {
			taken, err = other(name)
		}
		if !taken {
			err = dec.SkipValue()
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	_, err := dec.ReadToken()
	return err
}

// The database's JSON needs no search for repeated names.
func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
}

// JSON objects are built from members that each begin with a comma.

func appendName(buf []byte, name string) []byte {
	return append(append(append(buf, `,"`...), name...), `":`...)
}

func appendMember(buf []byte, m Member, owner any) []byte {
	return m.appendJSON(append(buf, m.Declared().label...), owner)
}

func appendMembers[M Member](buf []byte, members []M, owner any) []byte {
	for _, m := range members {
		buf = appendMember(buf, m, owner)
	}
	return buf
}

// closeObject makes an object of the members that follow start.
func closeObject(buf []byte, start int) []byte {
	if len(buf) == start {
		return append(buf, "{}"...)
	}
	buf[start] = '{'
	return append(buf, '}')
}
