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

// Member is a write that shares a transaction with others.
type Member interface {
	// Span is the one in which its request waits.
	Span() Span
}

// Share runs a shared transaction in a span that has a link from and to each member's. The span goes into the first
// member's trace: in one of its own, a sampler could drop it and leave the links pointing nowhere.
// A transaction that is rolled back is no failure, since its members go on alone.
func Share[M Member](members []M, transaction func() error) error {
	var waiting []trace.Span
	for _, m := range members {
		if s := m.Span(); s.Recording() && !slices.Contains(waiting, s.span) {
			waiting = append(waiting, s.span)
		}
	}
	if len(waiting) == 0 {
		return transaction()
	}
	shared := Span{waiting[0]}.child("shared commit")
	defer shared.End(nil)
	if !shared.Recording() {
		return transaction()
	}
	for _, member := range waiting {
		member.AddLink(trace.Link{SpanContext: shared.span.SpanContext()})
		shared.span.AddLink(trace.Link{SpanContext: member.SpanContext()})
	}
	err := transaction()
	shared.span.SetAttributes(attribute.Int("orderlock.writes", len(members)), attribute.Bool("orderlock.committed", err == nil))
	return err
}
