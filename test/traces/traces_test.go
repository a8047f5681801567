package traces

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

func start(t *testing.T, options ...apitest.ServeOption) (*receiver, *apitest.Server, *apitest.Client) {
	t.Helper()
	t.Parallel()
	r := newReceiver(t)
	s := apitest.Start(t, append(options, apitest.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", r.httpURL))...)
	return r, s, s.As("clerk-a")
}

var newOrder = M{"currency": "EUR", "note": "personal"}

func TestARequestContinuesItsCallersTrace(t *testing.T) {
	r, s, a := start(t)
	order := a.Post("/orders", newOrder, inTrace(1)).Want(201)
	a.Patch(order.Location(), M{"note": "x"}, apitest.IfMatch(`"9"`), inTrace(2)).Want(412)
	a.Get("/orders?q=personal", inTrace(3)).Want(200)
	a.Get("/personal").Want(404)
	a.Get("/orders", apitest.Header("traceparent", "00-"+traceID(4)+"-"+callersSpan+"-00")).Want(200)
	a.Get("/healthz", inTrace(4)).Want(200)
	s.Stop()

	request, commit := r.named(1, "POST /orders")[0], r.named(1, "commit")[0]
	if hex.EncodeToString(request.GetParentSpanId()) != callersSpan || !bytes.Equal(commit.GetParentSpanId(), request.GetSpanId()) {
		t.Errorf("the request is %v, and its commit %v", request, commit)
	}
	s.WaitLog("request", "trace_id", traceID(1), "span_id", hex.EncodeToString(request.GetSpanId()), "request_id", attribute(request, "orderlock.request_id"))
	if refused := r.named(2, "PATCH /orders/{id}")[0]; attribute(refused, "orderlock.code") != "version_conflict" || attribute(refused, "http.response.status_code") != "412" {
		t.Errorf("the 412 is %v", refused)
	}
	if slices.ContainsFunc(r.spans, func(s *otlp.Span) bool { return hex.EncodeToString(s.GetTraceId()) == traceID(4) }) {
		t.Error("a probe, or a request that its caller did not sample, has a span")
	}
	if strings.Contains(r.text, "personal") || strings.Contains(r.text, "olk_") || !strings.Contains(r.text, `"orderlock"`) {
		t.Errorf("the spans are %s", r.text)
	}
}

func TestAWaitForALockIsASpan(t *testing.T) {
	r, s, a := start(t)
	order := a.Post("/orders", newOrder).Want(201)
	lock := s.Hold("SELECT FROM orders FOR UPDATE")
	write := apitest.Go(t, func() *apitest.Response { return a.Delete(order.Location(), apitest.IfMatch(order.ETag()), inTrace(1)) })
	s.WaitBlocked(1)
	stillHeld := uint64(time.Now().UnixNano())
	lock.Rollback()
	write.Wait().Want(204)

	leased := a.Post("/orders", newOrder).Want(201).Location()
	a.Post(leased+"/leases", M{"ttl_seconds": 2}).Want(201)
	a.Post(leased+"/leases", M{"wait_seconds": 10}, inTrace(2)).Want(201)
	s.Stop()

	wait := r.named(1, "lock wait")[0]
	if attribute(wait, "orderlock.lock") != "database" || wait.GetStartTimeUnixNano() > stillHeld || wait.GetEndTimeUnixNano() < stillHeld {
		t.Errorf("the lock was held at %d, and the wait is %v", stillHeld, wait)
	}
	if !slices.ContainsFunc(r.named(1, "commit"), func(s *otlp.Span) bool { return s.GetStartTimeUnixNano() >= wait.GetEndTimeUnixNano() }) {
		t.Error("no commit follows the wait")
	}
	if !slices.ContainsFunc(r.named(2, "lock wait"), func(s *otlp.Span) bool { return attribute(s, "orderlock.lock") == "lease" }) {
		t.Error("the wait for the lease has no span")
	}
}

func TestWritesThatShareACommitAreLinkedToIt(t *testing.T) {
	r, s, a := start(t)
	const writes = 60
	apitest.Together(t, writes, func(i int) *apitest.Response { return a.Post("/orders", newOrder, inTrace(i+1)).Want(201) })
	entry := M{"method": "POST", "path": "/orders", "body": newOrder}
	a.Post("/bulk", M{"requests": []M{entry, entry, entry}}, inTrace(writes+1)).Want(200)
	s.Stop()

	var shared *otlp.Span
	for n := 1; n <= writes+1; n++ {
		commit := r.named(n, "commit")[0]
		at := slices.IndexFunc(r.spans, func(s *otlp.Span) bool {
			return slices.ContainsFunc(commit.GetLinks(), func(l *otlp.Span_Link) bool { return bytes.Equal(l.GetSpanId(), s.GetSpanId()) })
		})
		if at < 0 {
			t.Fatalf("%v links to no span that was exported", commit)
		}
		shared = r.spans[at]
		if shared.GetName() != "shared commit" || !slices.ContainsFunc(shared.GetLinks(), func(l *otlp.Span_Link) bool { return bytes.Equal(l.GetSpanId(), commit.GetSpanId()) }) {
			t.Errorf("%v does not link back to %v", shared, commit)
		}
	}
	if attribute(shared, "orderlock.writes") != "3" {
		t.Errorf("the bulk's commit is %v", shared)
	}
}

func TestTheStandardVariablesChooseTheProtocolOrTurnTracingOff(t *testing.T) {
	r, off, a := start(t, apitest.Setenv("OTEL_SDK_DISABLED", "true"))
	a.Get("/me", inTrace(1)).Want(200)
	if off.Stop(); r.text != "" || strings.Contains(off.Log.String(), "trace_id") {
		t.Errorf("exported %q, and logged %s", r.text, off.Log)
	}
	s := off.Serve(apitest.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", r.grpcURL), apitest.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"), apitest.Setenv("OTEL_SERVICE_NAME", "shop-orders"))
	s.As("clerk-a").Get("/me", inTrace(2)).Want(200)
	s.Stop()
	if r.named(2, "GET /me"); !strings.Contains(r.text, "shop-orders") {
		t.Errorf("the spans are %s", r.text)
	}
}
