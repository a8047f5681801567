// Package aggregate holds orders and customers, their rules and their edits.
// It does no I/O, so an edit can be run again on any version.
package aggregate

import (
	"strconv"
	"time"
)

// Kind is a kind of aggregate.
type Kind string

// The kinds.
const (
	Customers Kind = "customer"
	Orders    Kind = "order"
)

// Kinds lists the kinds in the order in which they must be locked.
var Kinds = []Kind{Customers, Orders}

// New returns an empty aggregate of this kind.
func (k Kind) New() Aggregate {
	if k == Customers {
		return &Customer{}
	}
	return &Order{Status: Draft}
}

// Key names an aggregate.
type Key struct {
	Kind Kind
	ID   int64
}

// String returns the name for a sentence: "order 42".
func (k Key) String() string { return string(k.Kind) + " " + strconv.FormatInt(k.ID, 10) }

// Path returns where the API serves the aggregate: "/orders/42".
func (k Key) Path() string { return "/" + string(k.Kind) + "s/" + strconv.FormatInt(k.ID, 10) }

// Aggregate is a root and its children, which are versioned, leased and saved
// as one. Once loaded or saved it is shared and never changed; edits get a Clone.
type Aggregate interface {
	Kind() Kind
	// Books returns the bookkeeping members.
	Books() (*Identity, *Audit)
	Clone() Aggregate
	// ShareChildren completes one that was decoded without its children.
	ShareChildren(same Aggregate)
	// Derive fills in the members that follow from the others.
	Derive()
	// Summary returns what a list shows.
	Summary() any

	// CheckStep refuses a single edit that may not follow old.
	CheckStep(old Aggregate) error
	// CheckResult refuses a broken invariant, unless it was as bad in start.
	CheckResult(start Aggregate) error
	// CheckDelete refuses if the aggregate must stay.
	CheckDelete() error

	// children returns the members that hold child rows, for encoding and decoding.
	children() any
	read(in *input)
	compare(to, dst Aggregate, visit Visitor)
}

// Identity is what an aggregate is called, and which version this is.
type Identity struct {
	ID      int64  `json:"id"`
	Version int64  `json:"version"`
	ETag    string `json:"etag"`
}

// Audit is who made an aggregate and who changed it last.
type Audit struct {
	CreatedBy   string    `json:"created_by"`
	CreatedAt   time.Time `json:"created_at"`
	ModifiedBy  string    `json:"modified_by"`
	ModifiedVia string    `json:"modified_via,omitzero"`
	ModifiedAt  time.Time `json:"modified_at"`
}
