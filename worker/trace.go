package worker

import (
	"context"

	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/internal/tracing"
)

// spans has one span for each traced write among some that are dealt with together.
type spans []tracing.Span

// resume adds a span to a write's trace, if it has one.
func (s *spans) resume(ctx context.Context, tracer trace.Tracer, traceparent, name string, kind trace.SpanKind) context.Context {
	if traceparent == "" {
		return ctx
	}
	ctx, span := tracing.Continue(ctx, tracer, traceparent, name, kind)
	if span.IsOn() {
		*s = append(*s, span)
	}
	return ctx
}

func (s spans) end(err error) {
	for _, span := range s {
		span.End(err != nil)
	}
}

// continueTraces returns the handlers' context. They run once for all the
// messages, so their work goes in the first trace, and the others link to it.
func (w *Worker) continueTraces(ctx context.Context, messages []message) (shared context.Context, handling spans) {
	shared = ctx
	for _, m := range messages {
		if own := handling.resume(ctx, w.Tracer, m.Trace, "handle", trace.SpanKindConsumer); shared == ctx {
			shared = own
		}
	}
	for i := 1; i < len(handling); i++ {
		handling[i].Link(shared)
	}
	return shared, handling
}
