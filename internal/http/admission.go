package http

import (
	"context"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/orderlock/orderlock/internal/problem"
)

// admission bounds what requests can hold at once. Past a bound, a request is
// refused before any work is done for it, so that the others still finish.
// Each costly kind has its own, and so cannot crowd out ordinary reads and writes.
type admission struct {
	requests, polls *semaphore.Weighted
	// entries counts the entries of bulks that are being worked on.
	entries *semaphore.Weighted
	// searches and streams each have a connection to themselves, so only a few run at once.
	searches, streams *semaphore.Weighted
	// The bodies of ordinary writes are counted apart from the far larger ones
	// of transactions and batches, so that they never wait behind those.
	ordinaryBodies, largeBodies bodyBudget
	// answers counts the bytes of large answers while their readers take them.
	answers *semaphore.Weighted
}

// bodyBudget counts the bytes of bodies.
type bodyBudget struct {
	// received counts them until their requests end.
	received *semaphore.Weighted
	// parsing counts them while they are decoded and checked, which takes several times their size.
	parsing *semaphore.Weighted
}

const (
	maxRequests = 4096
	maxPolls    = 4096
	maxSearches = 4

	// Bodies and answers up to these sizes are bounded by the number of requests alone.
	smallBody   = 4 << 10
	smallAnswer = 32 << 10

	maxOrdinaryBodyBytes = 32 << 20
	maxLargeBodyBytes    = 36 << 20
	maxAnswerBytes       = 64 << 20

	maxQueueTime = 5 * time.Second
)

func newAdmission() *admission {
	return &admission{
		requests: semaphore.NewWeighted(maxRequests), polls: semaphore.NewWeighted(maxPolls), entries: semaphore.NewWeighted(maxRequests),
		searches: semaphore.NewWeighted(maxSearches), streams: semaphore.NewWeighted(maxStreams),
		ordinaryBodies: bodyBudget{semaphore.NewWeighted(maxOrdinaryBodyBytes), semaphore.NewWeighted(4 * maxBody)},
		largeBodies:    bodyBudget{semaphore.NewWeighted(maxLargeBodyBytes), semaphore.NewWeighted(maxUnitBody)},
		answers:        semaphore.NewWeighted(maxAnswerBytes),
	}
}

// budgetFor returns the budget for a body of this declared length, which is -1 if unknown.
func (a *admission) budgetFor(length, limit int64) bodyBudget {
	if length > maxBody || length < 0 && limit > maxBody {
		return a.largeBodies
	}
	return a.ordinaryBodies
}

// admitAnswer counts a large answer until it has been sent. While slow readers
// hold the whole budget, a read is refused. A write has happened by now, so its
// answer is sent, but its reader gets little time.
func (x *request) admitAnswer(size int) error {
	if size <= smallAnswer {
		return nil
	}
	refusal := x.take(x.api.admission.answers, min(int64(size), maxAnswerBytes))
	if refusal != nil && !x.isRead() {
		_ = http.NewResponseController(x).SetWriteDeadline(time.Now().Add(maxQueueTime)) // net/http always supports it
		return nil
	}
	return refusal
}

// take claims a share until the request ends, if it is free now.
func (x *request) take(of *semaphore.Weighted, share int64) error {
	if !of.TryAcquire(share) {
		return problem.Overloaded()
	}
	x.hold(of, share)
	return nil
}

// await is take, after a bounded wait.
func (x *request) await(of *semaphore.Weighted, share int64) error {
	return x.awaitFor(maxQueueTime, of, share)
}

func (x *request) awaitFor(wait time.Duration, of *semaphore.Weighted, share int64) error {
	if x.take(of, share) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(x.ctx(), wait)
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

func (x *request) hold(of *semaphore.Weighted, share int64) {
	if n := len(x.claims); n > 0 && x.claims[n-1].of == of {
		x.claims[n-1].share += share
	} else {
		x.claims = append(x.claims, claim{of, share})
	}
}

// release gives back what the request has claimed of one bound, or of all bounds if of is nil.
func (x *request) release(of *semaphore.Weighted) {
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
	x      *request
	budget *semaphore.Weighted
	size   int
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.size += n; m.size > smallBody {
		if refusal := m.x.take(m.budget, int64(n)); refusal != nil {
			return n, refusal
		}
	}
	return n, err
}

// search runs a query in its turn. The turn ends before the answer is sent, to however slow a reader.
func search[T any](x *request, query func() (T, error)) (found T, err error) {
	if err := x.await(x.api.admission.searches, 1); err != nil {
		return found, err
	}
	defer x.release(x.api.admission.searches)
	return query()
}
