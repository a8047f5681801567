package tracing

import (
	"context"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Request is what a request's span says of it. Like the log, it has the route's pattern and
// not the path or query as sent, which could hold anything. That is why otelhttp is not used.
type Request struct {
	Method, Route, ID, Code string
	Status                  int
	// Resource is the id in the path, if it has one.
	Resource int64
}

// StartRequest begins a request's span, in the caller's trace if it has sent a traceparent.
func StartRequest(provider trace.TracerProvider, r *http.Request) context.Context {
	ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
	ctx, _ = provider.Tracer(scope).Start(ctx, "HTTP", trace.WithSpanKind(trace.SpanKindServer))
	return ctx
}

// EndRequest ends the span that StartRequest has put in ctx.
func EndRequest(ctx context.Context, r Request) {
	span := trace.SpanFromContext(ctx)
	defer span.End()
	if !span.IsRecording() {
		return
	}
	span.SetName(strings.TrimSpace(r.Method + " " + r.Route))
	span.SetAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", r.Route),
		attribute.Int("http.response.status_code", r.Status), attribute.String("orderlock.request_id", r.ID))
	if r.Resource != 0 {
		span.SetAttributes(attribute.Int64("orderlock.id", r.Resource))
	}
	if r.Code != "" {
		span.SetAttributes(attribute.String("orderlock.code", r.Code))
	}
	if r.Status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
}
