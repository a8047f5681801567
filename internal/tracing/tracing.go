// Package tracing makes OpenTelemetry spans. Only a request begins a trace. Every other span is
// the child of one that is being recorded, so without tracing each place costs one look at its context.
package tracing

import (
	"context"
	"slices"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

const scope = "github.com/orderlock/orderlock"

// Span is a part of a request. The zero value records nothing.
type Span struct{ span trace.Span }

// Start begins a span within the one in ctx, if that is being recorded.
func Start(ctx context.Context, name string) Span {
	return Span{trace.SpanFromContext(ctx)}.child(name)
}

// LockWait begins the span of a wait for a lock of this kind.
func LockWait(ctx context.Context, lock string) Span {
	s := Start(ctx, "lock wait")
	if s.Recording() {
		s.span.SetAttributes(attribute.String("orderlock.lock", lock))
	}
	return s
}

func (s Span) child(name string) Span {
	if !s.Recording() {
		return Span{}
	}
	_, span := s.span.TracerProvider().Tracer(scope).Start(trace.ContextWithSpan(context.Background(), s.span), name)
	return Span{span}
}

// Recording reports whether the span will be exported.
func (s Span) Recording() bool { return s.span != nil && s.span.IsRecording() }

// End ends the span, and marks it if the work failed. The error's text may quote data, so it is left to the log.
func (s Span) End(err error) {
	if s.span == nil {
		return
	}
	if err != nil {
		s.span.SetStatus(codes.Error, "")
	}
	s.span.End()
}

// EndShared ends the span of a shared transaction. One that is rolled back is no failure, since its members go on alone.
func (s Span) EndShared(err error) {
	if s.Recording() {
		s.span.SetAttributes(attribute.Bool("orderlock.committed", err == nil))
	}
	s.End(nil)
}

// Shared gathers the requests that share one transaction.
type Shared struct {
	writes  int
	members []trace.Span
}

// Add counts one write, whose request waits in this span.
func (s *Shared) Add(waiting Span) {
	if s.writes++; waiting.Recording() && !slices.Contains(s.members, waiting.span) {
		s.members = append(s.members, waiting.span)
	}
}

// Start begins the transaction's span, with a link from and to each member's. It goes into the
// first member's trace: in one of its own, a sampler could drop it and leave the links pointing nowhere.
func (s *Shared) Start() Span {
	if len(s.members) == 0 {
		return Span{}
	}
	shared := Span{s.members[0]}.child("shared commit")
	if !shared.Recording() {
		return shared
	}
	shared.span.SetAttributes(attribute.Int("orderlock.writes", s.writes))
	for _, member := range s.members {
		member.AddLink(trace.Link{SpanContext: shared.span.SpanContext()})
		shared.span.AddLink(trace.Link{SpanContext: member.SpanContext()})
	}
	return shared
}
