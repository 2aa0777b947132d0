// Package telemetry sends traces to a collector, as OpenTelemetry's standard variables say.
package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/internal/tracing"
)

// A collector that is down holds up an exit for this long.
const flushTimeout = 2 * time.Second

// Start returns a nil tracer unless an OTLP endpoint is set. Stop sends the last spans.
func Start(ctx context.Context, version string, logger *slog.Logger) (_ trace.Tracer, stop func(), err error) {
	endpoint := setting("ENDPOINT")
	if endpoint == "" || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") || os.Getenv("OTEL_TRACES_EXPORTER") == "none" {
		return nil, func() {}, nil
	}
	// The exporter would fall back to localhost and say nothing.
	if address, err := url.Parse(endpoint); err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://collector:4318")
	}
	if setting("PROTOCOL") == "grpc" {
		return nil, nil, errors.New("OTEL_EXPORTER_OTLP_PROTOCOL is grpc, but traces are sent by HTTP: use http/protobuf and the collector's port 4318")
	}
	sampler, err := newSampler(os.Getenv("OTEL_TRACES_SAMPLER"), os.Getenv("OTEL_TRACES_SAMPLER_ARG"))
	if err != nil {
		return nil, nil, err
	}
	service, err := resource.New(ctx, resource.WithHost(), resource.WithProcessPID(),
		resource.WithAttributes(attribute.String("service.name", "larder"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		return nil, nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	sender, err := otlptracehttp.New(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot export traces: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithSampler(sampler), sdktrace.WithResource(service),
		sdktrace.WithBatcher(&exporter{SpanExporter: sender, logger: logger}))
	return provider.Tracer(tracing.Scope), func() {
		flushing, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(flushing); err != nil {
			logger.Warn("the last traces were not exported", "error", err)
		}
	}, nil
}

// setting prefers the variable for traces to the one for every signal.
func setting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

// exporter logs an outage once, where the SDK would print each failure outside the log. It is called by one goroutine.
type exporter struct {
	sdktrace.SpanExporter
	logger  *slog.Logger
	failing bool
}

func (e *exporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	switch {
	case err != nil && !e.failing:
		e.logger.Warn("cannot export traces; they are dropped until the collector answers", "error", err)
	case err == nil && e.failing:
		e.logger.Info("exporting traces again")
	}
	e.failing = err != nil
	return nil
}
