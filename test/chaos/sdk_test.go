//go:build chaos

package chaos_test

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	orderlock "github.com/orderlock/orderlock/sdk/go"
)

const viaSDK = "(by the SDK)"

// sdk makes a crew's calls at once through the Go SDK, which batches and repeats them as it does by default.
func (c *client) sdk(*order) {
	crew := c.asCrew(viaSDK, c.drawErrands())
	client, err := orderlock.New(orderlock.Config{
		URL: c.site.serverFor(c.home), Token: c.site.token, OnBehalfOf: crew[0].crew,
		Transport: &balancer{workload: c.workload, home: c.home}, Timeout: clientTimeout, MaxDelay: backoff,
	})
	if err != nil {
		panic(err)
	}
	var calls sync.WaitGroup
	for _, e := range crew {
		calls.Go(func() {
			e.call = time.Now()
			order, err := e.throughSDK(c.ctx, client.Orders)
			e.end = time.Now()
			a := c.interpretSDK(e, order, err)
			e.outcome = a.outcome
			e.shown(a)
			c.record(e.operation)
		})
	}
	calls.Wait()
}

// interpretSDK takes the SDK at its word: a write was not applied unless it succeeded or its outcome is called unknown.
func (c *client) interpretSDK(e *errand, order *orderlock.Order, err error) *answer {
	if err == nil {
		return c.interpret(e.request, []byte(encoded(order.Value)))
	}
	doubt, inDoubt := errors.AsType[*orderlock.UnknownOutcomeError](err)
	if inDoubt {
		err = doubt.Err
	}
	a := &answer{}
	if refusal, ok := errors.AsType[*orderlock.Error](err); ok {
		a = c.interpret(e.request, []byte(encoded(refusal.Problem)))
	}
	switch {
	case inDoubt:
		return &answer{outcome: unknown}
	case a.outcome == unknown && e.writes():
		return &answer{outcome: turnedAway}
	default:
		return a
	}
}

// balancer sends the SDK's requests to the client's home, and after a failure to any server.
type balancer struct {
	*workload
	home   int
	failed atomic.Bool
}

func (b *balancer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/bulk" {
		b.sdkBulks.Add(1)
	}
	home := b.home
	if b.failed.Load() {
		home = rand.IntN(len(levels))
	}
	r = r.Clone(r.Context())
	r.URL.Host = strings.TrimPrefix(b.site.serverFor(home), "http://")
	response, err := b.transport.RoundTrip(r)
	if err != nil || response.StatusCode == http.StatusServiceUnavailable {
		b.failed.Store(true)
	}
	return response, err
}
