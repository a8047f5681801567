package sdk_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	orderlock "github.com/orderlock/orderlock/sdk/go"
	"github.com/orderlock/orderlock/sdk/go/api"
)

// wantUnknown returns the key with which the write can be repeated.
func wantUnknown(t *testing.T, err error) (key string) {
	t.Helper()
	unknown := as[*orderlock.UnknownOutcomeError](t, err)
	if refusal, ok := errors.AsType[*orderlock.Error](err); ok && refusal.Status < 500 {
		t.Fatalf("%v also passes for the refusal %v", err, refusal)
	}
	equal(t, strings.Contains(err.Error(), "Nothing was written"), false)
	return unknown.Key
}

// The proxy holds the first copy of a write back and breaks its connection. The
// second copy meets a lease, which then ends, and the first copy is applied.
func TestRefusalOfTheTransportsOwnResendIsAnUnknownOutcome(t *testing.T) {
	for name, write := range map[string]func(context.Context, *orderlock.Order) error{
		"with a body":    func(ctx context.Context, o *orderlock.Order) error { return errorOf(o.Save(ctx, note("late"))) },
		"without a body": func(ctx context.Context, o *orderlock.Order) error { return o.Delete(ctx) },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			forward := httputil.NewSingleHostReverseProxy(must(url.Parse(d.URL)))
			var writes atomic.Int32
			held := make(chan []byte, 1)
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method != http.MethodGet && writes.Add(1) == 1 {
					held <- must(httputil.DumpRequest(r, true))
					panic(http.ErrAbortHandler)
				}
				forward.ServeHTTP(w, r)
			}))
			defer proxy.Close()
			client := must(orderlock.New(orderlock.Config{
				URL: proxy.URL, Token: d.Token("clerk-a", "writer"), Transport: proxy.Client().Transport, Attempts: 1,
			}))
			order := must(client.Orders.Get(t.Context(), d.order.Value.ID)) // leaves a connection to reuse
			lease, _, err := d.b.Orders.Lease(t.Context(), order.Value.ID, api.LeaseRequest{})
			equal(t, err, nil)

			err = write(t.Context(), order)
			wantUnknown(t, err)
			equal(t, orderlock.Code(as[*orderlock.UnknownOutcomeError](t, err).Err), api.ProblemCodeLocked)
			equal(t, writes.Load(), 2)

			equal(t, lease.Release(t.Context()), nil)
			late := httptest.NewRecorder()
			forward.ServeHTTP(late, must(http.ReadRequest(bufio.NewReader(bytes.NewReader(<-held)))))
			equal(t, late.Code/100, 2)
		})
	}
}

func TestRefusalThatMayPassLeavesALostAttemptUnknown(t *testing.T) {
	d := newDesk(t)
	client := must(orderlock.New(orderlock.Config{URL: d.URL, Token: d.Token("clerk-a", "writer"), Transport: d.wire, Attempts: 2, MaxDelay: 1}))
	for code, status := range map[api.ProblemCode]int{
		"locked": 423, "busy": 423, "lease_lost": 409, "rule_violation": 409, "duplicate": 409, "not_found": 404, "invalid": 422,
		"unauthenticated": 401, "forbidden": 403, "request_timeout": 408, "serialization_failure": 412, "": 429, "a_future_code": 409,
	} {
		t.Run(fmt.Sprint(status, code), func(t *testing.T) {
			d.wire.faults = []fault{undelivered, refused(status, code)}
			wantUnknown(t, errorOf(client.Orders.Adjust(t.Context(), d.order.Value.ID, d.order.Value.Lines[0].ID, 1)))
		})
	}
}

func TestMergeConflictAndMissingCustomerLeaveALostAttemptUnknown(t *testing.T) {
	d := newDesk(t)
	d.wire.faults = []fault{undelivered}
	wantUnknown(t, errorOf(d.order.Save(t.Context(), api.OrderPatch{CustomerID: orderlock.Set[int64](1)})))

	must(d.current(t).Save(t.Context(), note("theirs")))
	d.wire.faults = []fault{undelivered}
	wantUnknown(t, errorOf(d.order.Merge(t.Context(), note("mine"))))
}

func TestRefusalThatCannotPassSettlesALostAttempt(t *testing.T) {
	d := newDesk(t)
	save := func(patch api.OrderPatch) api.ProblemCode {
		d.wire.faults = []fault{undelivered}
		return orderlock.Code(errorOf(d.order.Save(t.Context(), patch)))
	}
	equal(t, save(api.OrderPatch{Currency: new("dollars")}), api.ProblemCodeInvalid)
	theirs := must(d.current(t).Save(t.Context(), note("theirs")))
	equal(t, save(note("mine")), api.ProblemCodeVersionConflict)
	equal(t, theirs.Delete(t.Context()), nil)
	equal(t, save(note("mine")), api.ProblemCodeDeleted)
}

func TestServerErrorIsAnUnknownOutcomeOnlyForAWrite(t *testing.T) {
	d := newDesk(t)
	for status, code := range map[int]api.ProblemCode{500: "internal", 524: "", 408: ""} {
		d.wire.faults = []fault{refused(status, code), refused(status, code)}
		wantUnknown(t, errorOf(d.order.Save(t.Context(), note("x"))))
		_, unknown := errors.AsType[*orderlock.UnknownOutcomeError](errorOf(d.a.Orders.Get(t.Context(), 1, orderlock.Key("k"))))
		equal(t, unknown, false)
	}
}

func TestWriteThatIsCancelledBeforehandIsNotInDoubt(t *testing.T) {
	d := newDesk(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	equal(t, errorOf(d.order.Save(ctx, note("x"))), context.Canceled)
	equal(t, len(d.wire.sent), 0)
}
