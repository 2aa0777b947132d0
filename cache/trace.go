package cache

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
)

// A read under an OpenTelemetry span that is recording adds to its trace, and
// any other read pays nothing. Spans name tables and count keys. They hold no
// id and no error's text, either of which may be a secret.

const (
	tableAttribute attribute.Key = "cache.table"
	keysAttribute  attribute.Key = "cache.keys"
	hitsAttribute  attribute.Key = "cache.hits"
)

// step is a span, or nothing.
type step struct{ span trace.Span }

func (s *space) name() string { return strings.TrimSuffix(s.prefix, ":") }

func (s *space) startStep(ctx context.Context, name string, keys int) (context.Context, step) {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return ctx, step{}
	}
	ctx, span := parent.TracerProvider().Tracer("larder/cache").Start(ctx, name+" "+s.name(),
		trace.WithAttributes(tableAttribute.String(s.name()), keysAttribute.Int(keys)))
	return ctx, step{span}
}

// within returns a context whose steps are parts of this one.
func (s step) within(ctx context.Context) context.Context {
	if s.span == nil {
		return ctx
	}
	return trace.ContextWithSpan(ctx, s.span)
}

func (s step) count(what attribute.Key, count int) {
	if s.span != nil {
		s.span.SetAttributes(what.Int(count))
	}
}

func (s step) end(err error) {
	if s.span == nil {
		return
	}
	if err != nil {
		s.span.SetStatus(codes.Error, "")
	}
	s.span.End()
}

// traceMemory adds an event, since a look in memory takes no time worth a span.
func (s *space) traceMemory(ctx context.Context, hits int) {
	if span := trace.SpanFromContext(ctx); span.IsRecording() {
		span.AddEvent("memory hit", trace.WithAttributes(tableAttribute.String(s.name()), hitsAttribute.Int(hits)))
	}
}

// traceSeats needs the boarding lock. A flight is shared and a span has one
// parent, so the flight goes in the trace of the first caller that has one,
// and the others link to it.
func (t *Table[K, V]) traceSeats(ctx context.Context, seats []seat[K, V]) {
	miss := trace.SpanFromContext(ctx)
	if !miss.IsRecording() {
		return
	}
	seen := map[*flight[K, V]]bool{}
	for _, s := range seats {
		switch f := s.flight; {
		case seen[f]:
		case f.step.span != nil:
			miss.AddLink(trace.Link{SpanContext: f.step.span.SpanContext()})
		case !f.departed:
			_, f.step = t.space.startStep(ctx, "fill", len(f.loads))
		}
		seen[s.flight] = true
	}
}
