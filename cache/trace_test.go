package cache_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
)

func TestASharedFlightIsInOneTraceAndLinkedFromTheOthers(t *testing.T) {
	const id = 86_753_091_234
	p, recorder := newEmbeddedWorld(t).process(), tracetest.NewSpanRecorder()
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test")
	traced := func(name string) context.Context {
		ctx, _ := tracer.Start(p.request(), name)
		return ctx
	}
	p.commit(id, "value")
	loaded := p.holdNextLoad()
	first := p.start(traced("first"), id)
	loaded.awaitArrival()
	second := p.start(traced("second"), id)
	loaded.open()
	first.value()
	second.value()
	p.start(traced("third"), id).value()

	spans := recorder.Started()
	names := map[any]string{}
	var tree []string
	for _, span := range spans {
		names[span.SpanContext().SpanID()] = span.Name()
		line := names[span.Parent().SpanID()] + " > " + span.Name()
		for _, link := range span.Links() {
			line += " ~ " + names[link.SpanContext.SpanID()]
		}
		for _, event := range span.Events() {
			line += " @ " + event.Name
		}
		tree = append(tree, line)
		require.NotContains(t, fmt.Sprint(span.Name(), span.Attributes(), span.Events()), fmt.Sprint(id))
	}
	require.Equal(t, []string{
		" > first", "first > miss row", "miss row > fill row", "fill row > redis read row", "fill row > load row",
		" > second", "second > miss row ~ fill row", "fill row > redis store row", " > third @ memory hit",
	}, tree)
	require.Len(t, recorder.Ended(), len(spans)-3, "all but the test's own")
}
