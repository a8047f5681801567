package commit

import (
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/tracing"
)

// Unit is a unit of work: writes that commit together or not at all, and only
// while every read is still current. A PATCH is a unit of one write.
type Unit struct {
	auth.Caller
	Reads  []Read
	Writes []Write
	// Entries makes a problem name the read or write that caused it.
	Entries bool
	// Range, if set, confines the unit to a range of aggregates, which it locks.
	Range *Range
	// TagsOnly says that the caller wants only the tags of the new versions.
	TagsOnly bool
	// BodySize is the length of the request, to which its use of memory is proportional.
	BodySize int
	// Wait, if set, is how long to wait for a lock in place of store.MaxWait.
	Wait time.Duration

	// span is the one in which the unit waits for a shared transaction.
	span tracing.Span
}

// Range is a set of aggregates that an advisory lock stands for.
type Range struct {
	// Lock names the lock, and Wait is how long to wait for it.
	Lock string
	Wait time.Duration
	// Owner is the aggregate that the range belongs to, which must exist.
	Owner aggregate.Key
	// Adopt puts a new aggregate in the range, and Check refuses one that is outside it.
	Adopt func(aggregate.Aggregate)
	Check func(aggregate.Aggregate) error
}

func (r *Range) check(a aggregate.Aggregate) error {
	if r == nil {
		return nil
	}
	return r.Check(a)
}

// Read is a version on which a unit's decision rests.
type Read struct {
	Key        aggregate.Key
	IfMatch    etag.List
	LeaseToken string
}

// Write is one change to one aggregate.
type Write struct {
	// Key has the id 0 when the write creates the aggregate.
	Key aggregate.Key
	// Path is what the caller called it.
	Path string
	// Edit is nil when the write deletes the aggregate.
	Edit aggregate.Edit

	etag.Conditions
	// Stated holds the versions that the body itself claims to be.
	Stated     []etag.Tag
	LeaseToken string

	// Whole marks a body that is the aggregate, whose lists replace those that are
	// there. Replaces says that its other members do too, as in a PUT.
	Whole, Replaces bool
	// AddsTo names the list of an edit that only adds. Such edits commute, so they
	// may apply to whatever is current.
	AddsTo string
	// Waived lists the rules that the write asks to be let off.
	Waived []string
	// Merge, if set, applies the edit to an older version and merges the result.
	Merge *Merge
	// erases marks the write that Erasure returns.
	erases bool
}

func (w *Write) creates() bool { return w.Key.ID == 0 }
func (w *Write) deletes() bool { return w.Edit == nil }

// lone returns the unit's write, if it consists of that alone.
func (u *Unit) lone() *Write {
	if len(u.Writes) != 1 || len(u.Reads) > 0 || u.Range != nil {
		return nil
	}
	return &u.Writes[0]
}

// merge returns how the unit's write is merged, or nil. Only a lone write can be.
func (u *Unit) merge() *Merge {
	if w := u.lone(); w != nil {
		return w.Merge
	}
	return nil
}

func (u *Unit) dryRun() bool { return u.merge() != nil && u.merge().DryRun }

// keys lists the existing aggregates that the unit reads or writes.
func (u *Unit) keys() []aggregate.Key {
	var keys []aggregate.Key
	for _, r := range u.Reads {
		keys = append(keys, r.Key)
	}
	for i := range u.Writes {
		if w := &u.Writes[i]; !w.creates() {
			keys = append(keys, w.Key)
		}
	}
	return keys
}

// The time is cut to what PostgreSQL keeps, so that it reads back as it was written.
func (u *Unit) author() aggregate.Author {
	return aggregate.Author{Actor: u.Actor, Via: u.Via, At: time.Now().UTC().Truncate(time.Microsecond)}
}

func (u *Unit) inRead(index int, err error) error {
	return problem.InEntry(err, "read", index, u.Reads[index].Key.Path())
}

func (u *Unit) inWrite(index int, err error) error {
	if !u.Entries {
		return err
	}
	return problem.InEntry(err, "write", index, u.Writes[index].Path)
}
