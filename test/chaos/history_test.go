//go:build chaos

package chaos_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// outcome is what a client knows about its operation.
type outcome int

const (
	unknown outcome = iota // no answer, or a 503: it may have been applied, or yet be
	succeeded
	stale      // 412 version_conflict
	collided   // 409 merge_conflict
	unlawful   // 409 rule_violation
	gone       // 410 deleted
	turnedAway // by a lease, a lock or an outage, which says nothing about the order's contents
)

// operation is one request with all its retries.
type operation struct {
	kind string
	// actor is sent as On-Behalf-Of. No two writes share one, so each revision names the write that made it.
	actor string
	// crew is sent in its place by operations that may share a request. via says how they were sent.
	crew, via string
	call, end time.Time
	outcome   outcome
	replayed  bool
	// inDoubt says that an attempt has gone unanswered.
	inDoubt bool
	parts   []part
}

// part is an operation's share in one order. Only a transaction has several.
type part struct {
	order int64
	// ifMatch is the version that must be current, and base the one that a merge edited.
	ifMatch, base *state
	edit          *edit // nil for a read
	// saw is the order as the answer showed it.
	saw *state
	// etag is the tag that a bulk gave as the result, with the order or without.
	etag string
}

func (o *operation) String() string {
	names := [...]string{"unknown", "succeeded", "stale", "collided", "unlawful", "gone", "turned away"}
	return fmt.Sprintf("%s by %s (%s)", o.kind, o.actor, names[o.outcome])
}

func (o *operation) writes() bool { return len(o.parts) > 0 && o.parts[0].edit != nil }

// tenure is a time during which a client certainly held a lease: from the
// grant's arrival until the lease expired or the client began to release it.
type tenure struct {
	order, version int64
	holder, mode   string
	from, until    time.Time
	write          *operation // made with the token
}

// history is everything that the clients have seen.
type history struct {
	mu         sync.Mutex
	operations []*operation
	tenures    []tenure
	feed       []feedItem
	sdkBulks   atomic.Int64
	// findings has what is wrong, by the name of the check.
	findings map[string][]string
}

func (h *history) record(o *operation) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.operations = append(h.operations, o)
}

func (h *history) recordTenure(t tenure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.tenures = append(h.tenures, t)
}

func (h *history) length() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.operations)
}

func (h *history) found(check, format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.findings[check] = append(h.findings[check], fmt.Sprintf(format, args...))
}
