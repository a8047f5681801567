// Package problem is the one error type for everything that a caller can be
// told. It knows no HTTP: internal/http gives each code its status.
package problem

import (
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Code is the stable name of a kind of problem.
type Code string

// The codes, which docs/api.md explains.
const (
	Malformed            Code = "malformed_request"
	Unauthenticated      Code = "unauthenticated"
	Forbidden            Code = "forbidden"
	NotFound             Code = "not_found"
	MethodNotAllowed     Code = "method_not_allowed"
	RequestTimeout       Code = "request_timeout"
	Deleted              Code = "deleted"
	CursorExpired        Code = "cursor_expired"
	RuleViolation        Code = "rule_violation"
	Duplicate            Code = "duplicate"
	MergeConflict        Code = "merge_conflict"
	LeaseLost            Code = "lease_lost"
	VersionConflict      Code = "version_conflict"
	SerializationFailure Code = "serialization_failure"
	TooLarge             Code = "too_large"
	UnsupportedMediaType Code = "unsupported_media_type"
	Invalid              Code = "invalid"
	IdempotencyKeyReused Code = "idempotency_key_reused"
	Locked               Code = "locked"
	Busy                 Code = "busy"
	PreconditionRequired Code = "precondition_required"
	Internal             Code = "internal"
	Unavailable          Code = "unavailable"
)

// Problem says why a request was refused. Most members belong to a few codes.
type Problem struct {
	Code   Code    `json:"code"`
	Detail string  `json:"detail"`
	Errors []Field `json:"errors,omitzero"`

	// Who last changed, or deleted, the aggregate.
	Modifier

	*Collision

	// The lease that stands in the way.
	Holder    string    `json:"holder,omitzero"`
	Mode      string    `json:"mode,omitzero"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`

	// Members holds what a client needs to word the problem, such as a rule and its amounts.
	Members Members `json:",embed"`

	// The entry of a transaction or batch that failed.
	Entry string `json:"entry,omitzero"`
	Index *int   `json:"index,omitzero"`
	Path  string `json:"path,omitzero"`
}

// Members are further members of a problem, by name.
type Members = map[string]any

// Field is one failed rule, at a JSON pointer into the body.
type Field struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Modifier names who made a change, and when.
type Modifier struct {
	ModifiedBy  string    `json:"modified_by,omitzero"`
	ModifiedVia string    `json:"modified_via,omitzero"`
	ModifiedAt  time.Time `json:"modified_at,omitzero"`
}

// Collision is all that a caller needs to settle a conflict.
type Collision struct {
	CurrentVersion int64  `json:"current_version"`
	CurrentETag    string `json:"current_etag"`
	// Current gives JSON in two pieces, which are sent as they are.
	Current   func() (root, lists []byte) `json:"-"`
	Changes   []Change                    `json:"changes"`
	Conflicts []Conflict                  `json:"conflicts"`
	Mergeable bool                        `json:"mergeable"`
}

// Change is a path that others have changed since the caller's version.
type Change struct {
	Path       string         `json:"path"`
	Base       jsontext.Value `json:"base"`
	Theirs     jsontext.Value `json:"theirs"`
	ModifiedBy string         `json:"modified_by,omitzero"`
	ModifiedAt time.Time      `json:"modified_at,omitzero"`
}

// Conflict is a path of the caller's edit that a person must decide.
type Conflict struct {
	Change
	Yours  jsontext.Value `json:"yours"`
	Reason string         `json:"reason"`
}

func (p *Problem) Error() string { return p.Detail }

// New returns a problem whose detail is a sentence for the caller.
func New(code Code, format string, args ...any) *Problem {
	return &Problem{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Violation returns the problem for a broken rule, with the rule's stable name.
func Violation(rule string, members Members, format string, args ...any) *Problem {
	p := New(RuleViolation, format, args...)
	p.Members = Members{"rule": rule}
	maps.Copy(p.Members, members)
	return p
}

// Overloaded returns the refusal of a request that found a queue full.
func Overloaded() *Problem {
	return New(Unavailable, "The server has more work than it can take. Nothing was written; try again after Retry-After.")
}

// LockHeld returns the refusal of a request whose wait for a lock ran out.
func LockHeld() *Problem {
	return New(Busy, "Another transaction still holds a lock that this request needs. Nothing was written; try again.")
}

// Fields returns the problem for one or more failed field rules.
func Fields(failed ...Field) *Problem {
	place := failed[0].Path
	if place == "" {
		place = "The body"
	}
	p := New(Invalid, "%s %s.", place, failed[0].Message)
	if len(failed) > 1 {
		p.Detail += fmt.Sprintf(" See errors for %d more.", len(failed)-1)
	}
	p.Errors = failed
	return p
}

// At returns the problem for one failed field rule.
func At(path, format string, args ...any) *Problem {
	return Fields(Field{Path: path, Message: fmt.Sprintf(format, args...)})
}

// From returns the problem in err's chain, or nil.
func From(err error) *Problem {
	p, _ := errors.AsType[*Problem](err)
	return p
}

// Is reports whether err is a problem with this code.
func Is(err error, code Code) bool {
	p := From(err)
	return p != nil && p.Code == code
}

// InEntry marks a problem with the entry of a transaction that caused it.
// Any other error passes through.
func InEntry(err error, entry string, index int, path string) error {
	if p := From(err); p != nil {
		p.Entry, p.Index, p.Path = entry, &index, path
	}
	return err
}
