package http

import (
	"context"
	"io"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/orderlock/orderlock/internal/problem"
)

// admission bounds what requests can hold at once. Past a bound, a request is
// refused before any work is done for it, so that the others still finish.
// Each costly kind has its own, and so cannot crowd out ordinary reads and writes.
type admission struct {
	requests, polls *semaphore.Weighted
	// searches each have a connection to themselves, so only a few run at once.
	searches *semaphore.Weighted
	// Bytes of large bodies: those that have arrived, and those being worked
	// on, which take some twenty times their size. A slow sender holds only
	// what it has sent.
	received, working *semaphore.Weighted
}

const (
	maxRequests = 4096
	maxPolls    = 4096
	maxSearches = 4

	smallBody        = 4 << 10
	maxReceivedBytes = 64 << 20
	maxWorkingBytes  = 24 << 20
	// No one body may count for more, since it may be waiting for a lock.
	maxWorkingShare = maxWorkingBytes / 3

	maxQueueTime = 5 * time.Second
)

func newAdmission() *admission {
	return &admission{
		requests: semaphore.NewWeighted(maxRequests), polls: semaphore.NewWeighted(maxPolls),
		searches: semaphore.NewWeighted(maxSearches),
		received: semaphore.NewWeighted(maxReceivedBytes), working: semaphore.NewWeighted(maxWorkingBytes),
	}
}

// take claims a share until the request ends, if it is free now.
func (x *exchange) take(of *semaphore.Weighted, share int64) error {
	if !of.TryAcquire(share) {
		return problem.Overloaded()
	}
	x.hold(of, share)
	return nil
}

// await is take, after a bounded wait.
func (x *exchange) await(of *semaphore.Weighted, share int64) error {
	ctx, cancel := context.WithTimeout(x.ctx(), maxQueueTime)
	defer cancel()
	if of.Acquire(ctx, share) != nil {
		return problem.Overloaded()
	}
	x.hold(of, share)
	return nil
}

type claim struct {
	of    *semaphore.Weighted
	share int64
}

func (x *exchange) hold(of *semaphore.Weighted, share int64) {
	if n := len(x.claims); n > 0 && x.claims[n-1].of == of {
		x.claims[n-1].share += share
	} else {
		x.claims = append(x.claims, claim{of, share})
	}
}

// release gives back the share of one bound. That of all, if of is nil.
func (x *exchange) release(of *semaphore.Weighted) {
	for i, c := range x.claims {
		if of == nil || c.of == of {
			c.of.Release(c.share)
			x.claims[i].share = 0
		}
	}
}

// metered counts a body against the bound as it arrives.
type metered struct {
	io.Reader
	x    *exchange
	size int
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.size += n; m.size > smallBody {
		if refusal := m.x.take(m.x.api.admission.received, int64(n)); refusal != nil {
			return n, refusal
		}
	}
	return n, err
}

// search runs a query in its turn. The turn ends before the answer is sent, to however slow a reader.
func search[T any](x *exchange, query func() (T, error)) (found T, err error) {
	if err := x.await(x.api.admission.searches, 1); err != nil {
		return found, err
	}
	defer x.release(x.api.admission.searches)
	return query()
}
