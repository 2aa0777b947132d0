package telemetry

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/internal/tracing"
)

func TestSampling(t *testing.T) {
	// The SDK's ratio sampler always takes a trace whose id is this low.
	const asks, declines = "00-00000000000000010000000000000000-00f067aa0ba902b7-01", "00-00000000000000010000000000000000-00f067aa0ba902b7-00"
	const request, message = trace.SpanKindServer, trace.SpanKindConsumer
	for _, c := range []struct {
		sampler, argument, parent string
		kind                      trace.SpanKind
		share                     float64
	}{
		{"", "", "", request, 1},
		{"", "", "malformed", request, 1},
		{"", "", declines, request, 0},
		{"always_on", "", declines, request, 1},
		{"parentbased_always_off", "", asks, request, 0},
		{"traceidratio", "0.25", asks, request, 0.25},
		{"parentbased_traceidratio", "0.25", asks, request, 0.25},
		{"parentbased_traceidratio", "0.25", "", request, 0.25},
		{"traceidratio", "0.25", asks, message, 1},
		{"always_on", "", "malformed", message, 0},
	} {
		sampler, err := newSampler(c.sampler, c.argument)
		require.NoError(t, err)
		tracer, sampled := sdktrace.NewTracerProvider(sdktrace.WithSampler(sampler)).Tracer(""), 0
		const tries = 4000
		for range tries {
			if ctx, _ := tracing.Continue(t.Context(), tracer, c.parent, "", c.kind); tracing.Parent(ctx) != "" {
				sampled++
			}
		}
		assert.InDelta(t, c.share, float64(sampled)/tries, c.share*(1-c.share)/3, "%+v", c) // nine standard deviations
	}
}

func TestAShareMustBeFromZeroToOne(t *testing.T) {
	for _, argument := range []string{"5", "-1", "NaN", "1%"} {
		_, err := newSampler("traceidratio", argument)
		assert.ErrorContains(t, err, "OTEL_TRACES_SAMPLER_ARG")
	}
}
