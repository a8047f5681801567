package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

// TestBatching shares one server among its cases, since starting one takes longer than all of them.
func TestBatching(t *testing.T) {
	d := newDesk(t)
	d.behindGate(t, "each call gets its own answer", nil, eachCallGetsItsOwnAnswer)
	d.behindGate(t, "an answer outlasts later bulks", nil, answersOutlastLaterBulks)
	d.behindGate(t, "keys are replayed between a bulk and a lone call", nil, keysAreReplayed)
	d.behindGate(t, "hanging calls hold up others for 10 ms, once", nil, hangingCallsHoldUpNobody)
	d.behindGate(t, "a full bulk does not wait", nil, fullBulkDoesNotWait)
	d.behindGate(t, "cancelled in the queue", nil, cancelledInTheQueue)
	d.behindGate(t, "cancelled in flight", nil, cancelledInFlight)
	d.behindGate(t, "a bulk ends with its last call", nil, bulkEndsWithItsLastCall)
	d.behindGate(t, "what an entry cannot say goes alone", nil, inexpressibleCallsGoAlone)
	d.behindGate(t, "turned off", func(c *orderlock.Config) { c.DisableBatching = true }, func(g *gate) {
		t := g.t
		g.block()
		start(g.get(t.Context(), 1))
		equal(t, len(g.arrivals), 1)
	})
	testFailedBulks(t, d)
	testLockedEntry(t, d)
	testActors(t, d)
	t.Run("a crowd loses nothing and reuses connections", func(t *testing.T) { testCrowd(t, d) })
}

func eachCallGetsItsOwnAnswer(g *gate) {
	t := g.t
	ctx, orders := t.Context(), g.client.Orders
	fresh, stale, doomed, unpaid, leased := g.create(), g.create(), g.create(), g.create(), g.create()
	must(stale.Save(ctx, api.OrderPatch{Shipping: orderlock.Set[int64](5)}))
	_, underLease, err := orders.Lease(ctx, leased.Value.ID, api.LeaseRequest{})
	equal(t, err, nil)
	overpay := func(options ...orderlock.Option) sdkCall {
		return func() (*orderlock.Order, error) {
			return orders.AddPayment(ctx, unpaid.Version, api.PaymentCreate{Kind: api.PaymentKindCharge, Amount: 9000}, options...)
		}
	}
	const text = "<\"é\u2028\\>"
	results := g.queue(
		save(ctx, fresh, text),
		save(ctx, stale, "late"),
		g.get(ctx, fresh.Value.ID, orderlock.Key("for an update")),
		g.get(ctx, -1),
		func() (*orderlock.Order, error) { return nil, doomed.Delete(ctx) },
		overpay(),
		overpay(orderlock.AllowRefundDue()),
		save(ctx, leased, "without the token"),
		save(ctx, underLease, "with the token"),
		func() (*orderlock.Order, error) { return orders.Create(ctx, draft(3)) },
		func() (*orderlock.Order, error) { return orders.Create(ctx, api.OrderCreate{Currency: "dollars"}) },
	)
	bulk := g.bulk()
	equal(t, len(bulk.bulk.Requests), len(results))
	bulk.fate <- passed

	equal(t, must(results[0].wait()).Value.Note, text)
	conflict := as[*orderlock.OrderConflict](t, errorOf(results[1].wait()))
	equal(t, must(conflict.Merge(ctx)).Value.Version, 3)
	equal(t, must(results[2].wait()).Value, results[0].order.Value)
	equal(t, orderlock.Code(errorOf(results[3].wait())), orderlock.Code(errorOf(orders.Get(ctx, -1))))
	equal(t, errorOf(results[4].wait()), nil)
	equal(t, orderlock.Code(errorOf(orders.Get(ctx, doomed.Value.ID))), api.ProblemCodeDeleted)
	equal(t, orderlock.Code(errorOf(results[5].wait())), api.ProblemCodeRuleViolation)
	equal(t, must(results[6].wait()).Value.Totals.Balance, 2500-9000)
	locked := as[*orderlock.Error](t, errorOf(results[7].wait()))
	equal(t, locked.Code, api.ProblemCodeLocked)
	equal(t, locked.RetryAfter > 0, true)
	equal(t, must(results[8].wait()).Value.Version, 2)
	equal(t, len(must(results[9].wait()).Value.Lines), 3)
	equal(t, orderlock.Code(errorOf(results[10].wait())), api.ProblemCodeInvalid)
}

// The buffer that an answer was read from serves later answers.
func answersOutlastLaterBulks(g *gate) {
	t := g.t
	var kept []*orderlock.Order
	for _, letter := range "abcd" {
		text := strings.Repeat(string(letter), 500)
		results := g.queue(save(t.Context(), g.create(), text), save(t.Context(), g.create(), text))
		g.bulk().fate <- passed
		kept = append(kept, must(results[0].wait()), must(results[1].wait()))
	}
	for i, order := range kept {
		equal(t, order.Value.Note, strings.Repeat("abcd"[i/2:i/2+1], 500))
	}
}

func keysAreReplayed(g *gate) {
	t := g.t
	first, second := g.create(), g.create()
	must(first.Save(t.Context(), note("x"), orderlock.Key("first alone")))
	results := g.queue(save(t.Context(), first, "x", orderlock.Key("first alone")), save(t.Context(), second, "x", orderlock.Key("first shared")))
	g.bulk().fate <- passed
	equal(t, must(results[0].wait()).Value.Version, 2)
	equal(t, must(results[1].wait()).Value, must(second.Save(t.Context(), note("x"), orderlock.Key("first shared"))).Value)
}

func hangingCallsHoldUpNobody(g *gate) {
	t := g.t
	began := time.Now()
	g.block()
	g.shut.Store(false)
	for range 3 {
		must(g.client.Orders.Get(t.Context(), 1))
		equal(t, time.Since(began), 10*time.Millisecond)
	}
}

func fullBulkDoesNotWait(g *gate) {
	t := g.t
	g.block()
	for range 128 {
		equal(t, len(g.arrivals), 0)
		start(g.get(t.Context(), 1))
	}
	equal(t, len(g.arrivals), 1)
	equal(t, len((<-g.arrivals).bulk.Requests), 128)
}

func cancelledInTheQueue(g *gate) {
	t := g.t
	cancelled, kept := g.create(), g.create()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	results := g.queue(save(ctx, cancelled, "x"), save(t.Context(), kept, "x"), g.get(t.Context(), 1))
	equal(t, errorOf(results[0].wait()), context.DeadlineExceeded)
	g.bulk().fate <- passed
	equal(t, must(results[1].wait()).Value.Version, 2)
	equal(t, g.version(cancelled), 1)
}

func cancelledInFlight(g *gate) {
	t := g.t
	cancelled, kept := g.create(), g.create()
	ctx, cancel := context.WithCancel(t.Context())
	results := g.queue(save(ctx, cancelled, "x"), save(t.Context(), kept, "x"))
	bulk := g.bulk()
	cancel()
	err := errorOf(results[0].wait())
	equal(t, errors.Is(err, context.Canceled), true)
	equal(t, wantUnknown(t, err), bulk.bulk.Requests[0].Key)
	equal(t, bulk.Context().Err(), nil)
	bulk.fate <- passed
	equal(t, must(results[1].wait()).Value.Version, 2)
	equal(t, must(cancelled.Save(t.Context(), note("x"), orderlock.Key(wantUnknown(t, err)))).Value.Version, 2)
}

func bulkEndsWithItsLastCall(g *gate) {
	t := g.t
	ctx, cancel := context.WithCancel(t.Context())
	results := g.queue(g.get(ctx, 1), g.get(ctx, 1))
	bulk := g.bulk()
	cancel()
	synctest.Wait()
	equal(t, bulk.Context().Err(), context.Canceled)
	equal(t, errorOf(results[0].wait()), context.Canceled)
}

func setHeader(name string, values ...string) orderlock.Option {
	return func(_ context.Context, request *http.Request) error {
		request.Header[name] = values
		return nil
	}
}

func inexpressibleCallsGoAlone(g *gate) {
	t := g.t
	ctx, order := t.Context(), g.create()
	g.block()
	for name, call := range map[string]sdkCall{
		"a large body":      save(ctx, order, strings.Repeat("<", 5000)),
		"another actor":     save(ctx, order, "x", setHeader("On-Behalf-Of", "clerk-b")),
		"another header":    g.get(ctx, 1, setHeader("Traceparent", "00")),
		"two tags":          save(ctx, order, "x", setHeader("If-Match", `"1"`, `"2"`)),
		"an empty tag":      save(ctx, order, "x", setHeader("If-Match", "")),
		"another type":      save(ctx, order, "x", setHeader("Content-Type", "text/plain")),
		"a key not in JSON": save(ctx, order, "x", orderlock.Key("\xff")),
		"a key with spaces": save(ctx, order, "x", orderlock.Key(" k ")),
		"a query":           g.get(ctx, 1, func(_ context.Context, r *http.Request) error { r.URL.RawQuery = "a=b"; return nil }),
		"another body":      save(ctx, order, "x", func(_ context.Context, r *http.Request) error { r.Body = http.NoBody; return nil }),
		"an erasure":        func() (*orderlock.Order, error) { return order.Erase(ctx) },
		"a lease": func() (*orderlock.Order, error) {
			_, leased, err := g.client.Orders.Lease(ctx, order.Value.ID, api.LeaseRequest{})
			return leased, err
		},
	} {
		start(call)
		if len(g.arrivals) != 1 || (<-g.arrivals).URL.Path == "/bulk" {
			t.Errorf("a call with %s did not go alone at once", name)
		}
	}
}

// hung lets the server commit, and never answers.
func hung(request *http.Request) (*http.Response, error) {
	_, _ = dropped(request)
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func testFailedBulks(t *testing.T, d *desk) {
	t.Helper()
	once := func(c *orderlock.Config) { c.Attempts = 1 }
	// adjustTwice would show a write that was applied twice, or not at all.
	adjustTwice := func(g *gate, fate fault) (*orderlock.Order, []*outcome, *arrival) {
		order := g.create()
		adjust := func() (*orderlock.Order, error) {
			return g.client.Orders.Adjust(g.t.Context(), order.Value.ID, order.Value.Lines[0].ID, 1)
		}
		results := g.queue(adjust, adjust, g.get(g.t.Context(), 1))
		bulk := g.bulk()
		bulk.fate <- fate
		return order, results, bulk
	}
	succeeds := func(fate fault) func(*gate) {
		return func(g *gate) {
			t := g.t
			began := time.Now()
			order, results, _ := adjustTwice(g, fate)
			for _, result := range results {
				must(result.wait())
			}
			equal(t, g.version(order), 3)
			equal(t, time.Since(began) < 4*time.Second, true) // on the bubble's clock
		}
	}
	for name, fate := range map[string]fault{
		"dropped": dropped, "cut short": cutShort, "halved": halved, "undelivered": undelivered, "hung": hung,
		"503": refused(503, "unavailable"), "502": refused(502, ""), "without results": refused(200, ""),
	} {
		d.behindGate(t, "a bulk that is "+name+" is retried by each call", nil, succeeds(fate))
		d.behindGate(t, "a bulk that is "+name+" leaves each write unknown", once, func(g *gate) {
			t := g.t
			_, results, bulk := adjustTwice(g, fate)
			equal(t, wantUnknown(t, errorOf(results[0].wait())), bulk.bulk.Requests[0].Key)
			equal(t, wantUnknown(t, errorOf(results[1].wait())), bulk.bulk.Requests[1].Key)
			err := errorOf(results[2].wait())
			_, unknown := errors.AsType[*orderlock.UnknownOutcomeError](err)
			equal(t, err != nil && !unknown, true)
		})
	}
	for status, code := range map[int]api.ProblemCode{400: "malformed_request", 403: "", 404: "not_found", 413: ""} {
		d.behindGate(t, fmt.Sprint("a bulk's own ", status, " costs no attempt"), once, succeeds(refused(status, code)))
	}
	d.behindGate(t, "a bulk's 401 is each call's", nil, func(g *gate) {
		t := g.t
		order, results, _ := adjustTwice(g, refused(401, "unauthenticated"))
		for _, result := range results {
			equal(t, orderlock.Code(errorOf(result.wait())), api.ProblemCodeUnauthenticated)
		}
		equal(t, g.version(order), 1)
	})
	d.behindGate(t, "a refusal in a bulk that the transport resent is unknown", once, func(g *gate) {
		t := g.t
		order := g.create()
		_, _, err := g.client.Orders.Lease(t.Context(), order.Value.ID, api.LeaseRequest{})
		equal(t, err, nil)
		results := g.queue(save(t.Context(), order, "x"), g.get(t.Context(), 1))
		g.bulk().fate <- func(request *http.Request) (*http.Response, error) {
			_, _ = dropped(request)
			request.Body = must(request.GetBody())
			return passed(request)
		}
		wantUnknown(t, errorOf(results[0].wait()))
		must(results[1].wait())
	})
}

func testLockedEntry(t *testing.T, d *desk) {
	t.Helper()
	id := must(d.b.Orders.Create(t.Context(), draft(1))).Value.ID
	held := d.Hold("SELECT FROM orders WHERE id = $1 FOR UPDATE", id)
	d.behindGate(t, "a locked entry goes on alone", func(c *orderlock.Config) { c.Attempts = 1 }, func(g *gate) {
		t := g.t
		locked, free := must(g.client.Orders.Get(t.Context(), id)), g.create()
		results := g.queue(save(t.Context(), locked, "x"), save(t.Context(), free, "x"))
		bulk := g.bulk()
		g.shut.Store(true)
		bulk.fate <- passed
		equal(t, must(results[1].wait()).Value.Version, 2)
		alone := <-g.arrivals
		equal(t, alone.Header.Get("Idempotency-Key"), bulk.bulk.Requests[0].Key)

		// Further writes to that order stay out of bulks.
		g.block()
		start(save(t.Context(), locked, "y"))
		equal(t, len(g.arrivals), 1)

		held.Commit()
		alone.fate <- passed
		equal(t, must(results[0].wait()).Value.Note, "x")
	})
}

type (
	actorKey struct{}
	otherKey struct{}
	// actorFromContext is a transport that names the actor, as a program's own middleware might.
	actorFromContext struct{ next http.RoundTripper }
)

func (a actorFromContext) RoundTrip(request *http.Request) (*http.Response, error) {
	if actor, ok := request.Context().Value(actorKey{}).(string); ok {
		request = request.Clone(request.Context())
		request.Header.Set("On-Behalf-Of", actor)
	}
	return a.next.RoundTrip(request)
}

func testActors(t *testing.T, d *desk) {
	t.Helper()
	token := d.Token("till", "writer", "--delegate")
	delegate := func(c *orderlock.Config) {
		c.Token, c.OnBehalfOf, c.Attempts, c.Transport = token, "clerk-a", 1, actorFromContext{c.Transport}
	}
	d.behindGate(t, "a bulk names the client's actor", delegate, func(g *gate) {
		t := g.t
		unused := context.WithValue(t.Context(), otherKey{}, "the transport never asks for this")
		results := g.queue(save(unused, g.create(), "x"), save(t.Context(), g.create(), "x"))
		g.bulk().fate <- passed
		equal(t, must(results[0].wait()).Value.ModifiedBy, "clerk-a")
	})
	d.behindGate(t, "calls whose context the transport uses go alone", delegate, func(g *gate) {
		t := g.t
		asB, third := context.WithValue(t.Context(), actorKey{}, "clerk-b"), g.create()
		results := g.queue(save(asB, g.create(), "x"), save(t.Context(), g.create(), "x"))
		g.shut.Store(false)
		equal(t, must(results[0].wait()).Value.ModifiedBy, "clerk-b")
		equal(t, must(results[1].wait()).Value.ModifiedBy, "clerk-a")
		synctest.Wait()
		g.block()
		start(save(asB, third, "x"))
		equal(t, len(g.arrivals), 1)
	})
}

// testCrowd uses the default transport and the real clock, through a proxy that counts.
func testCrowd(t *testing.T, d *desk) {
	t.Helper()
	const callers, rounds = 32, 8
	var connections atomic.Int32
	proxy := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(must(url.Parse(d.URL))))
	proxy.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	proxy.Start()
	defer proxy.Close()
	hot := must(d.b.Orders.Create(t.Context(), draft(1)))
	for _, disabled := range []bool{false, true} {
		client := must(orderlock.New(orderlock.Config{URL: proxy.URL, Token: d.Token("clerk-a", "writer"), DisableBatching: disabled}))
		var versions sync.Map
		for range rounds {
			var crowd sync.WaitGroup
			for range callers {
				crowd.Go(func() {
					order, err := client.Orders.Adjust(t.Context(), hot.Value.ID, hot.Value.Lines[0].ID, 1)
					if err != nil {
						t.Error(err)
					} else if _, seen := versions.LoadOrStore(order.Value.Version, true); seen {
						t.Errorf("two calls got version %d", order.Value.Version)
					}
				})
			}
			crowd.Wait()
		}
	}
	equal(t, must(d.b.Orders.Get(t.Context(), hot.Value.ID)).Value.Lines[0].Quantity, 2+2*callers*rounds)
	if connections.Load() > 3*callers {
		t.Errorf("%d callers opened %d connections", callers, connections.Load())
	}
}
