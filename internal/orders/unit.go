package orders

import (
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/etag"
	"github.com/orderlock/orderlock/internal/problem"
)

// Caller is who makes a request.
type Caller struct {
	// Actor is recorded as the modifier, and holds leases. Via is the
	// application that acts for them, if one does.
	Actor, Via string
	Admin      bool
	// Key, if set, makes the request safe to repeat.
	Key *IdempotencyKey
}

// Unit is a unit of work: writes that commit together or not at all, and only
// while every read is still current. A PATCH is a unit of one write.
type Unit struct {
	Caller
	Reads  []Read
	Writes []Write
	// Entries makes a problem name the read or write that caused it.
	Entries bool
	// Range, if set, makes the unit a batch of one customer's orders.
	Range *Range
	// BodySize is the length of the request, to which its use of memory is proportional.
	BodySize int
	// DryRun decides everything and writes nothing.
	DryRun bool
}

// Range is a customer's orders, and how long to wait for the lock on them.
type Range struct {
	CustomerID int64
	Wait       time.Duration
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

	Conditions
	// Stated holds the versions that the body itself claims to be.
	Stated     []etag.Tag
	LeaseToken string

	// Bulky marks a large body. Its write may be slow, so it shares no transaction.
	Bulky bool
	// Whole marks a body that is the aggregate, whose lists replace those that are
	// there. Replaces says that its other members do too, as in a PUT.
	Whole, Replaces bool
	// Additive edits commute, so they may apply to whatever is current.
	Additive bool
	// Merge, if set, applies the edit to an older version and merges the result.
	Merge *Merge
}

func (w *Write) creates() bool { return w.Key.ID == 0 }
func (w *Write) deletes() bool { return w.Edit == nil }

// Receipt is the outcome of a request that changed something. It is stored for
// repeats of that request, less the aggregates, which history holds.
type Receipt struct {
	// Results has, for each write, the version that its aggregate ended at.
	Results   []*Snapshot `json:"results,omitzero"`
	Lease     *Lease      `json:"lease,omitzero"`
	Statement *Statement  `json:"statement,omitzero"`
	Replayed  bool        `json:"-"`
}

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
