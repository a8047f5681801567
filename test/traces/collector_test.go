// Package traces tests the spans that a server exports to an OTLP receiver on loopback.
package traces

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"testing"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/orderlock/orderlock/internal/testing/apitest"
)

type M = apitest.M

func TestMain(m *testing.M) { os.Exit(apitest.Main(m)) }

// receiver takes OTLP over HTTP and over gRPC.
type receiver struct {
	collector.UnimplementedTraceServiceServer
	t                *testing.T
	httpURL, grpcURL string

	mu    sync.Mutex
	spans []*otlp.Span
	// text is all that has arrived.
	text string
}

func newReceiver(t *testing.T) *receiver {
	t.Helper()
	r := &receiver{t: t}
	overHTTP := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var export collector.ExportTraceServiceRequest
		body, _ := io.ReadAll(request.Body)
		if err := proto.Unmarshal(body, &export); err != nil || request.URL.Path != "/v1/traces" {
			t.Errorf("%s: %v", request.URL, err)
		}
		_, _ = r.Export(request.Context(), &export)
	}))
	t.Cleanup(overHTTP.Close)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	overGRPC := grpc.NewServer()
	collector.RegisterTraceServiceServer(overGRPC, r)
	go func() { _ = overGRPC.Serve(listener) }()
	t.Cleanup(overGRPC.Stop)
	r.httpURL, r.grpcURL = overHTTP.URL, "http://"+listener.Addr().String()
	return r
}

func (r *receiver) Export(_ context.Context, export *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text += export.String()
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			r.spans = append(r.spans, scope.GetSpans()...)
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func traceID(n int) string { return fmt.Sprintf("%032x", n) }

const callersSpan = "00f067aa0ba902b7"

// inTrace sends a request as a part of the caller's nth trace.
func inTrace(n int) apitest.Option {
	return apitest.Header("traceparent", "00-"+traceID(n)+"-"+callersSpan+"-01")
}

// named returns the spans of the nth trace that have this name, and fails if there is none. Stop the server first.
func (r *receiver) named(n int, name string) []*otlp.Span {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	found := slices.DeleteFunc(slices.Clone(r.spans), func(s *otlp.Span) bool {
		return s.GetName() != name || hex.EncodeToString(s.GetTraceId()) != traceID(n)
	})
	if len(found) == 0 {
		r.t.Fatalf("trace %d has no span %q: %s", n, name, r.text)
	}
	return found
}

func attribute(s *otlp.Span, key string) string {
	for _, each := range s.GetAttributes() {
		if each.GetKey() == key && each.GetValue().GetStringValue() != "" {
			return each.GetValue().GetStringValue()
		} else if each.GetKey() == key {
			return fmt.Sprint(each.GetValue().GetIntValue())
		}
	}
	return ""
}
