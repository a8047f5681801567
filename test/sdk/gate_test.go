package sdk_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"

	orderlock "github.com/orderlock/orderlock/sdk/go"
)

// flights is how many requests the SDK keeps out before calls begin to gather.
const flights = 3

// gate stands between a client and the real server, and while it is shut holds
// each request until the test decides its fate. It runs in a synctest bubble,
// where a test can wait until every call is queued, and time passes only when all are waiting.
type gate struct {
	t        *testing.T
	client   *orderlock.Client
	shut     atomic.Bool
	arrivals chan *arrival
}

type arrival struct {
	*http.Request
	bulk struct {
		Requests []struct {
			Path string
			Key  string `json:"idempotency_key"`
		}
	}
	fate chan fault
}

// behindGate runs a subtest with an open gate. adjust may change the client's settings.
func (d *desk) behindGate(t *testing.T, name string, adjust func(*orderlock.Config), test func(*gate)) {
	t.Helper()
	token := d.Token("clerk-a", "writer")
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			g := &gate{t: t, arrivals: make(chan *arrival, 1000)}
			config := orderlock.Config{URL: d.URL, Token: token, Transport: g}
			if adjust != nil {
				adjust(&config)
			}
			g.client = must(orderlock.New(config))
			test(g)
		})
	})
}

func (g *gate) RoundTrip(request *http.Request) (*http.Response, error) {
	if !g.shut.Load() || request.Context().Err() != nil {
		return passed(request)
	}
	a := &arrival{Request: request, fate: make(chan fault, 1)}
	if request.URL.Path == "/bulk" {
		body := must(io.ReadAll(request.Body))
		request.Body = io.NopCloser(bytes.NewReader(body))
		if err := json.Unmarshal(body, &a.bulk); err != nil {
			return nil, err
		}
	}
	g.arrivals <- a
	select {
	case fate := <-a.fate:
		return fate(request)
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
}

// outcome is the result of a call that is under way.
type outcome struct {
	done  chan struct{}
	order *orderlock.Order
	err   error
}

type sdkCall = func() (*orderlock.Order, error)

// start returns once the call is queued, or is held at the gate.
func start(call sdkCall) *outcome {
	o := &outcome{done: make(chan struct{})}
	go func() {
		defer close(o.done)
		o.order, o.err = call()
	}()
	synctest.Wait()
	return o
}

func (o *outcome) wait() (*orderlock.Order, error) {
	<-o.done
	return o.order, o.err
}

func (g *gate) get(ctx context.Context, id int64, options ...orderlock.Option) sdkCall {
	return func() (*orderlock.Order, error) { return g.client.Orders.Get(ctx, id, options...) }
}

func save(ctx context.Context, order *orderlock.Order, text string, options ...orderlock.Option) sdkCall {
	return func() (*orderlock.Order, error) { return order.Save(ctx, note(text), options...) }
}

func (g *gate) create() *orderlock.Order {
	return must(g.client.Orders.Create(g.t.Context(), draft(1)))
}

func (g *gate) version(order *orderlock.Order) int64 {
	return must(g.client.Orders.Get(g.t.Context(), order.Value.ID)).Value.Version
}

// block shuts the gate and makes calls that hang there, so that the next ones are queued.
func (g *gate) block() {
	g.shut.Store(true)
	for range flights {
		start(g.get(g.t.Context(), 1))
		equal(g.t, (<-g.arrivals).URL.Path, "/orders/1")
	}
}

// queue starts the calls so that they will share one bulk. The SDK divides its
// queue evenly among its flights, so reads are queued behind them to fill the others.
func (g *gate) queue(calls ...sdkCall) (outcomes []*outcome) {
	g.block()
	for _, call := range calls {
		outcomes = append(outcomes, start(call))
	}
	for range (flights - 1) * len(calls) {
		start(g.get(g.t.Context(), filler))
	}
	equal(g.t, len(g.arrivals), 0)
	return outcomes
}

// filler is the id that those reads ask for.
const filler = 999_999

// bulk waits for the queued calls to be sent, and returns their request with the gate open again.
func (g *gate) bulk() (found *arrival) {
	for range flights {
		if a := <-g.arrivals; a.bulk.Requests[0].Path == fmt.Sprint("/orders/", filler) {
			a.fate <- passed
		} else {
			found = a
		}
	}
	synctest.Wait()
	g.shut.Store(false)
	return found
}
