// Package aggregate is what a kind of aggregate declares, and all that follows from
// that: reading bodies, writing JSON, reading rows and comparing versions. It does
// no I/O, so an edit can be run again on any version.
//
// A kind is a struct that embeds Meta, and one call of Define that lists its members.
package aggregate

import (
	"strconv"
	"strings"
	"time"

	"github.com/orderlock/orderlock/internal/etag"
)

// Aggregate is a root and its children, which are versioned, leased and saved as one.
//
// Once it is loaded or saved it is shared, and never changed. Edits get a Clone,
// which shares the lists of rows, so they replace a list and never write into one.
type Aggregate interface {
	Kind() *Kind
	Rules
	MergeRules
	meta() *Meta
}

// Meta says which version of which aggregate this is, and who made it.
type Meta struct {
	ID          int64
	Tag         etag.Tag
	CreatedBy   string
	CreatedAt   time.Time
	ModifiedBy  string
	ModifiedVia string
	ModifiedAt  time.Time
	// Erased marks a version from the history that has since lost its personal members.
	Erased bool
}

func (m *Meta) meta() *Meta { return m } //nolint:unused // Each kind gets it by embedding Meta.

// MetaOf returns the Meta that an aggregate embeds.
func MetaOf(a Aggregate) *Meta { return a.meta() }

// Kind is a kind of aggregate.
type Kind struct {
	// Name is the kind's value of the SQL type aggregate_kind. With an s it is the
	// path of its collection.
	Name string
	// Lists are the members that hold child rows.
	Lists []List

	members record
	// fields are the members other than the lists.
	fields []Member
	blank  func() Aggregate
	clone  func(Aggregate) Aggregate
}

// Define declares a kind. Differences are listed in the sequence of the members. The
// JSON, and the query that loads it, have that sequence too, but with the lists last.
func Define[T any, P interface {
	*T
	Aggregate
}](name string, members ...Member) *Kind {
	k := &Kind{
		Name: name, members: newRecord(members),
		blank: func() Aggregate { return P(new(T)) },
		clone: func(a Aggregate) Aggregate { return P(new(*a.(P))) },
	}
	for _, m := range members {
		if list, ok := m.(List); ok {
			k.Lists = append(k.Lists, list)
		} else {
			k.fields = append(k.fields, m)
		}
	}
	return k
}

// New returns an aggregate whose members have their defaults.
func (k *Kind) New() Aggregate {
	a := k.blank()
	k.members.setDefaults(a)
	return a
}

// Members returns the declarations of the kind's members.
func (k *Kind) Members() []Member { return k.members.all }

// Path returns where the API serves the kind's collection.
func (k *Kind) Path() string { return "/" + k.Name + "s" }

// Clone returns a copy that may be edited.
func Clone(a Aggregate) Aggregate { return a.Kind().clone(a) }

// Key names an aggregate.
type Key struct {
	Kind *Kind
	ID   int64
}

// KeyOf returns an aggregate's key.
func KeyOf(a Aggregate) Key { return Key{a.Kind(), a.meta().ID} }

// String returns the name for a sentence: "ticket 42".
func (k Key) String() string { return k.Kind.Name + " " + strconv.FormatInt(k.ID, 10) }

// Title returns the name as it begins a sentence: "Ticket 42".
func (k Key) Title() string {
	name := k.String()
	return strings.ToUpper(name[:1]) + name[1:]
}

// Path returns where the API serves the aggregate: "/tickets/42".
func (k Key) Path() string { return k.Kind.Path() + "/" + strconv.FormatInt(k.ID, 10) }

// Kinds are the kinds that one service holds, in the order in which they are locked.
type Kinds []*Kind

// Named returns the kind with this name, or nil.
func (kinds Kinds) Named(name string) *Kind {
	for _, k := range kinds {
		if k.Name == name {
			return k
		}
	}
	return nil
}
