// Package tracing adds to the OpenTelemetry trace that a context is in. With
// tracing off, or in a request that was not sampled, it does nothing and allocates nothing.
//
// A span never holds what a user sent or an error's text, which may quote it.
package tracing

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Scope names Larder's tracer.
const Scope = "larder"

const parentHeader = "traceparent"

// Span is a part of a trace. The zero Span is none.
type Span struct{ span trace.Span }

// Start begins a span under the context's, if that one is being recorded.
func Start(ctx context.Context, name string, kind trace.SpanKind) (context.Context, Span) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, Span{}
	}
	return Continue(ctx, parent.TracerProvider().Tracer(Scope), "", name, kind)
}

// Continue begins a span under a W3C traceparent from another process. If that
// is empty or malformed, the context's span is the parent, or there is none. The tracer may be nil.
func Continue(ctx context.Context, tracer trace.Tracer, traceparent, name string, kind trace.SpanKind) (context.Context, Span) {
	if tracer == nil {
		return ctx, Span{}
	}
	parent := ctx
	if traceparent != "" {
		parent = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{parentHeader: traceparent})
	}
	traced, span := tracer.Start(parent, name, trace.WithSpanKind(kind))
	if !span.IsRecording() {
		return ctx, Span{}
	}
	return traced, Span{span}
}

// Parent returns what another process needs to [Continue] the context's trace, or "" if it is not sampled.
func Parent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsSampled() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[parentHeader]
}

// IsOn reports whether there is a span, and so a use for its attributes.
func (s Span) IsOn() bool { return s.span != nil }

// Set adds an attribute.
func (s Span) Set(key, value string) {
	if s.IsOn() {
		s.span.SetAttributes(attribute.String(key, value))
	}
}

// Rename is for a span whose subject is known only later.
func (s Span) Rename(name string) {
	if s.IsOn() {
		s.span.SetName(name)
	}
}

// Link points to the context's span, which does work that this one shares.
func (s Span) Link(ctx context.Context) {
	if s.IsOn() {
		s.span.AddLink(trace.LinkFromContext(ctx))
	}
}

// End must be called once.
func (s Span) End(failed bool) {
	if !s.IsOn() {
		return
	}
	if failed {
		s.span.SetStatus(codes.Error, "")
	}
	s.span.End()
}
