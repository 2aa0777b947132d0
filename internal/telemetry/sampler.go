package telemetry

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

// sampler takes the standard settings, but lets no client have itself sampled.
// The SDK's samplers would: they obey its flag, or go by a trace id that it chose.
type sampler struct {
	ratio float64
	// parentBased lets a client decline.
	parentBased bool
}

func newSampler(name, argument string) (s sampler, err error) {
	root, parentBased := strings.CutPrefix(cmp.Or(strings.ToLower(strings.TrimSpace(name)), "parentbased_always_on"), "parentbased_")
	switch s.parentBased = parentBased; root {
	case "always_on":
		s.ratio = 1
	case "always_off":
	case "traceidratio":
		s.ratio, err = strconv.ParseFloat(cmp.Or(strings.TrimSpace(argument), "1"), 64)
		if inRange := s.ratio >= 0 && s.ratio <= 1; err != nil || !inRange {
			return s, fmt.Errorf("OTEL_TRACES_SAMPLER_ARG is %q, and must be a share from 0 to 1, such as 0.01", argument)
		}
	default:
		return s, fmt.Errorf("OTEL_TRACES_SAMPLER is %q, and must be always_on, always_off or traceidratio, or one of them after parentbased_", name)
	}
	return s, nil
}

// ShouldSample decides for a request. All that follows from one, in any process, goes by that decision.
func (s sampler) ShouldSample(p sdktrace.SamplingParameters) sdktrace.SamplingResult {
	parent := trace.SpanContextFromContext(p.ParentContext)
	sampled := parent.IsSampled()
	if p.Kind == trace.SpanKindServer {
		declined := s.parentBased && parent.IsValid() && !parent.IsSampled()
		sampled = !declined && rand.Float64() < s.ratio
	}
	if sampled {
		return sdktrace.SamplingResult{Decision: sdktrace.RecordAndSample}
	}
	return sdktrace.SamplingResult{Decision: sdktrace.Drop}
}

func (s sampler) Description() string { return fmt.Sprintf("Larder{%g}", s.ratio) }
