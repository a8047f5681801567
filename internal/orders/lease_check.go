package orders

import (
	"slices"
	"time"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/problem"
)

// Mode is what a lease keeps others from doing.
type Mode string

// The modes.
const (
	// WriteLease lets others read, and only its holder write.
	WriteLease Mode = "write"
	// ExclusiveLease lets only its holder read or write.
	ExclusiveLease Mode = "exclusive"
	// SharedLease lets nobody write. Any number may be held at once.
	SharedLease Mode = "shared"
)

// Lease is a pessimistic offline lock on a whole aggregate. Its members are
// named as the columns of its table.
type Lease struct {
	// ID rises with each lease on an aggregate, so it serves as a fencing number.
	ID         int64          `json:"id"`
	Kind       aggregate.Kind `json:"kind"`
	ResourceID int64          `json:"resource_id"`
	Mode       Mode           `json:"mode"`
	Holder     string         `json:"holder"`
	// Via is the delegate key that acted for the holder, or "". It is nil if the
	// lease is from before that was recorded.
	Via        *string   `json:"via"`
	Token      string    `json:"token"`
	Group      string    `json:"group"`
	TTLSeconds int32     `json:"ttl_seconds"`
	AcquiredAt time.Time `json:"acquired_at"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// Key names the aggregate that the lease is on.
func (l *Lease) Key() aggregate.Key { return aggregate.Key{Kind: l.Kind, ID: l.ResourceID} }

// ownedBy reports whether the lease is the caller's. A delegate key chooses its
// actors' names, so a name alone would give it every other key's leases.
func (l *Lease) ownedBy(by Caller) bool {
	if l.Via == nil {
		return l.Holder == by.Actor && by.Via != ""
	}
	return l.Holder == by.Actor && *l.Via == by.Via
}

type access int

const (
	reading access = iota
	relying        // reading, as the ground for a write
	writing
)

// permit is the lease check. respect_leases, in the migrations, is its
// counterpart for scripts.
func (st *state) permit(by Caller, token string, want access) error {
	// Whoever counts on a lease must learn that it is gone, even if nobody else
	// holds one: someone may have held one meanwhile.
	if token != "" && want != reading && !slices.ContainsFunc(st.leases, func(l *Lease) bool { return l.Token == token }) {
		return leaseLost(st.Key)
	}
	for _, l := range st.leases {
		presented := l.Token == token && l.ownedBy(by)
		switch {
		case l.Mode == ExclusiveLease && !presented,
			want == writing && (l.Mode == SharedLease || !presented):
			return l.inTheWay(by)
		}
	}
	return nil
}

// permitLease refuses a new lease that the live ones exclude. A holder is no
// exception: their second tab must not inherit the first one's lease.
func (st *state) permitLease(by Caller, mode Mode) error {
	for _, l := range st.leases {
		if mode != SharedLease || l.Mode != SharedLease {
			return l.inTheWay(by)
		}
	}
	return nil
}

func (l *Lease) inTheWay(by Caller) error {
	p := problem.New(problem.Locked, "%s is leased to %s (%s) until %s.",
		subject(l.Key()), l.Holder, l.Mode, l.ExpiresAt.UTC().Format(time.RFC3339))
	if l.Mode == SharedLease {
		p.Detail += " While a shared lease lasts nobody may write, not even its holder."
	} else if l.ownedBy(by) {
		p.Detail += " That is you: use that lease by sending its Lease-Token, or release it."
	}
	p.Holder, p.Mode, p.ExpiresAt = l.Holder, string(l.Mode), l.ExpiresAt.UTC()
	return p
}

func leaseLost(key aggregate.Key) error {
	return problem.New(problem.LeaseLost,
		"The Lease-Token names no live lease of yours on %s. Leases end when they expire, or are released or broken. Nothing was changed.", key)
}
