// Package lease is the pessimistic offline lock: a row that gives its holder an
// aggregate for a while, and holds no connection.
package lease

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/orderlock/orderlock/internal/aggregate"
	"github.com/orderlock/orderlock/internal/auth"
	"github.com/orderlock/orderlock/internal/problem"
	"github.com/orderlock/orderlock/internal/store"
)

// Mode is what a lease keeps others from doing.
type Mode string

// The modes.
const (
	// Write lets others read, and only its holder write.
	Write Mode = "write"
	// Exclusive lets only its holder read or write.
	Exclusive Mode = "exclusive"
	// Shared lets nobody write. Any number may be held at once.
	Shared Mode = "shared"
)

// Lease is a lock on a whole aggregate. Its members are named as the columns of its table.
type Lease struct {
	// ID rises with each lease on an aggregate, so it serves as a fencing number.
	ID         int64  `json:"id"`
	Kind       string `json:"kind"`
	ResourceID int64  `json:"resource_id"`
	Mode       Mode   `json:"mode"`
	Holder     string `json:"holder"`
	// Via is the delegate key that acted for the holder, or "". It is nil if the
	// lease is from before that was recorded.
	Via        *string   `json:"via"`
	Token      string    `json:"token"`
	Group      string    `json:"group"`
	TTLSeconds int32     `json:"ttl_seconds"`
	AcquiredAt time.Time `json:"acquired_at"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// ownedBy reports whether the lease is the caller's. A delegate key chooses its
// actors' names, so a name alone would give it every other key's leases.
func (l *Lease) ownedBy(by auth.Caller) bool {
	if l.Via == nil {
		return l.Holder == by.Actor && by.Via != "" && by.Via != auth.ViaOIDC
	}
	return l.Holder == by.Actor && *l.Via == by.Via
}

// liveOn returns an aggregate's live leases, the last to expire first. st may be nil.
func liveOn(st *store.State) (leases []*Lease, err error) {
	if st != nil && st.Leases != nil {
		err = json.Unmarshal(st.Leases, &leases)
	}
	return leases, err
}

// Access is what a request wants to do with an aggregate.
type Access int

// The kinds of access. Relying is reading, as the ground for a write.
const (
	Reading Access = iota
	Relying
	Writing
)

// Check refuses an access that the aggregate's leases do not allow. respect_leases,
// in the migrations, is its counterpart for scripts.
func Check(st *store.State, by auth.Caller, token string, want Access) error {
	leases, err := liveOn(st)
	if err != nil {
		return err
	}
	// Whoever counts on a lease must learn that it is gone, even if nobody else
	// holds one: someone may have held one meanwhile.
	if token != "" && want != Reading && !slices.ContainsFunc(leases, func(l *Lease) bool { return l.Token == token }) {
		return errLost(st.Key)
	}
	for _, l := range leases {
		presented := l.Token == token && l.ownedBy(by)
		if l.Mode == Exclusive && !presented || want == Writing && (l.Mode == Shared || !presented) {
			return l.inTheWay(st.Key, by)
		}
	}
	return nil
}

// checkGrant refuses a new lease that the live ones exclude. A holder is no
// exception: their second tab must not inherit the first one's lease.
func checkGrant(st *store.State, by auth.Caller, mode Mode) error {
	leases, err := liveOn(st)
	for _, l := range leases {
		if mode != Shared || l.Mode != Shared {
			return l.inTheWay(st.Key, by)
		}
	}
	return err
}

func (l *Lease) inTheWay(key aggregate.Key, by auth.Caller) error {
	p := problem.New(problem.Locked, "%s is leased to %s (%s) until %s.", key.Title(), l.Holder, l.Mode, l.ExpiresAt.UTC().Format(time.RFC3339))
	if l.Mode == Shared {
		p.Detail += " While a shared lease lasts nobody may write, not even its holder."
	} else if l.ownedBy(by) {
		p.Detail += " That is you: use that lease by sending its Lease-Token, or release it."
	}
	p.Holder, p.Mode, p.ExpiresAt = l.Holder, string(l.Mode), l.ExpiresAt.UTC()
	return p
}

func errLost(key aggregate.Key) error {
	return problem.New(problem.LeaseLost,
		"The Lease-Token names no live lease of yours on %s. Leases end when they expire, or are released or broken. Nothing was changed.", key)
}
