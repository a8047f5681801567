package aggregate

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Traits are facts about a member. Each Change carries those of its member.
type Traits uint32

// The traits that this package acts on. A kind numbers its own from FirstKindTrait.
const (
	// Required members must be in a create or a PUT, and are never null.
	Required Traits = 1 << iota
	// Kept members stay as they are when a PUT leaves them out.
	Kept
	// NotNull members refuse null in a PATCH, where others go back to their default.
	NotNull
	// InSummary members are shown in lists.
	InSummary
	// Verified is for a derived member that a create may state, and must then get right.
	Verified
	// Personal members are removed by an erasure, from every version.
	Personal
	// AdminUndoes is for a member whose changes only an admin may revert, against the rules for a step.
	AdminUndoes
	// Constrained members of a root are under a rule that involves other aggregates, such
	// as a unique index. Each change of one is written to the tables by itself.
	Constrained

	// WholeRows is for a list whose rows are each one value, so that two halves of
	// different rows never merge.
	WholeRows
	// Routed is for a list whose rows have routes of their own.
	Routed
	// Additive is for a list to which a row may be added without If-Match.
	Additive
	// ByRouteOnly is for a list that a create may fill, and only its routes change after
	// that. Its rows are never edited, and no merge carries one.
	ByRouteOnly
	// AppendOnly is for a list whose rows are never removed.
	AppendOnly

	derived
	setByServer

	FirstKindTrait
)

// Has reports whether any of the given traits is set.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// Declaration is a member's name and traits.
type Declaration struct {
	// Name is the member's name in JSON, and that of its column.
	Name string
	Traits
	// label is what comes before the member's value in JSON.
	label string
}

// Declared implements Member.
func (d *Declaration) Declared() *Declaration { return d }

// Stored reports whether the tables hold the member.
func (d *Declaration) Stored() bool { return !d.Has(derived) }

// Writable reports whether a body can set the member.
func (d *Declaration) Writable() bool { return !d.Has(derived | setByServer) }

func declare(name string, traits []Traits) Declaration {
	d := Declaration{Name: name, label: string(appendName(nil, name))}
	for _, t := range traits {
		d.Traits |= t
	}
	return d
}

// Member is a member of a root or of a row. In each method, the arguments of type
// any point to the struct that has the member.
type Member interface {
	Declared() *Declaration
	appendJSON(buf []byte, owner any) []byte
}

// storedMember is a member that is not derived.
type storedMember interface {
	Member
	setDefault(owner any)
	// read takes the member's value from a body.
	read(in *Input, owner any)
	// check refuses or tidies a value that differs from old's. old is nil for something new.
	check(in *Input, owner, old any)
	// decode takes the value from JSON that the database holds, and scan from a column.
	decode(dec *jsontext.Decoder, owner any) error
	scan(column []byte, owner any) error
	same(a, b any) bool
	// erase removes what is personal in the member.
	erase(owner any)
	// compare offers each difference to c, and carries those that it takes over to dst.
	compare(c *comparison, from, to, dst any)
}

// Field declares a member of T that holds one value.
func Field[T any, V comparable](name string, at func(*T) *V, of Type[V], traits ...Traits) Member {
	f := &field[T, V]{declare(name, traits), at, of}
	if of.initial != nil {
		f.Traits |= setByServer | Kept
	}
	return f
}

type field[T any, V comparable] struct {
	Declaration
	in func(*T) *V
	of Type[V]
}

func (f *field[T, V]) at(owner any) *V { return f.in(owner.(*T)) }

func (f *field[T, V]) appendJSON(buf []byte, owner any) []byte { return f.of.Append(buf, *f.at(owner)) }
func (f *field[T, V]) setDefault(owner any)                    { *f.at(owner) = f.of.Default }
func (f *field[T, V]) same(a, b any) bool                      { return *f.at(a) == *f.at(b) }

func (f *field[T, V]) read(in *Input, owner any) {
	refusesNull := f.Has(Required) || f.Has(NotNull) && in.mode == patching
	switch {
	case refusesNull || f.Has(setByServer) || !in.Null():
		f.of.Read(in, f.at(owner))
	case in.mode == patching:
		f.setDefault(owner)
	}
}

// A stored value that is sent back as it is passes unchecked. A script may have
// written it, or a rule may have changed since.
func (f *field[T, V]) check(in *Input, owner, old any) {
	switch {
	case old == nil && f.of.initial != nil:
		*f.at(owner) = f.of.initial(in.author)
	case f.of.Check == nil:
	case old == nil:
		f.of.Check(in, f.at(owner), nil)
	case !f.same(owner, old):
		f.of.Check(in, f.at(owner), f.at(old))
	}
}

func (f *field[T, V]) decode(dec *jsontext.Decoder, owner any) error {
	return f.of.decode(dec, f.at(owner))
}

func (f *field[T, V]) scan(column []byte, owner any) (err error) {
	*f.at(owner), err = f.of.Scan(column)
	return err
}

func (f *field[T, V]) compare(c *comparison, from, to, dst any) {
	switch {
	case f.same(from, to):
	case f.of.compareParts != nil:
		f.of.compareParts(c, &f.Declaration, *f.at(from), *f.at(to), f.at(dst))
	case c.offerMember(&f.Declaration, "", f.appendJSON(nil, from), f.appendJSON(nil, to)):
		*f.at(dst) = *f.at(to)
	}
}

// Derived declares a member that Derive works out. It is shown and never stored,
// and what a body says of it is ignored unless it is Verified.
func Derived[T, V any](name string, at func(*T) *V, appendJSON func([]byte, V) []byte, traits ...Traits) Member {
	return &derivedField{declare(name, append(traits, derived)), func(buf []byte, owner any) []byte {
		return appendJSON(buf, *at(owner.(*T)))
	}}
}

type derivedField struct {
	Declaration
	write func([]byte, any) []byte
}

func (d *derivedField) appendJSON(buf []byte, owner any) []byte { return d.write(buf, owner) }

// Type is a kind of value: how it is read, limited and written.
type Type[V comparable] struct {
	// Default is the value of a member that is left out, or set to null.
	Default V
	// Read takes a value from a body, onto the one that is there.
	Read func(in *Input, dst *V)
	// Check, if set, refuses or tidies a new value. old is nil if there is none.
	Check  func(in *Input, value, old *V)
	Append func(buf []byte, value V) []byte
	// Scan reads a column in PostgreSQL's binary format, which is nil for NULL.
	Scan func(column []byte) (V, error)
	// Decode reads JSON that the database holds. By default it is json.UnmarshalDecode.
	Decode func(dec *jsontext.Decoder, dst *V) error

	// erased, if set, gives what an erasure leaves of a value, in place of Default.
	erased func(V) V
	// initial, if set, gives the value that the server sets in a new row.
	initial func(Author) V
	// compareParts, if set, compares a value whose parts have paths of their own.
	compareParts func(c *comparison, d *Declaration, from, to V, dst *V)
}

func (t *Type[V]) decode(dec *jsontext.Decoder, dst *V) error {
	if t.Decode != nil {
		return t.Decode(dec, dst)
	}
	return json.UnmarshalDecode(dec, dst)
}

// Defaulting returns the type with another default.
func (t Type[V]) Defaulting(value V) Type[V] {
	t.Default = value
	return t
}

// Where returns the type with one more rule for new values other than the default.
// The message completes a sentence about the member, such as "must be even".
func (t Type[V]) Where(valid func(V) bool, message string) Type[V] {
	earlier := t.Check
	t.Check = func(in *Input, value, old *V) {
		if earlier != nil {
			earlier(in, value, old)
		}
		if *value != t.Default && !valid(*value) {
			in.Fault("%s", message)
		}
	}
	return t
}
