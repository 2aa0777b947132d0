package graph

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vektah/gqlparser/v2/gqlerror"
	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/tracing"
)

// The outcomes that are not an error's code.
const (
	outcomeOK    = "ok"
	outcomeStale = "stale"
	// A client that hangs up must not pass for a failure of the server.
	outcomeCancelled = "cancelled"
)

// Call is a request from its arrival to its answer. It is where every request
// is counted and traced, so a transport begins one before it looks at anything, and ends it once.
type Call struct {
	ctx     context.Context
	metrics *metrics
	began   time.Time
	span    tracing.Span
}

// Begin starts a call. The traceparent is the client's W3C header, or "".
func (e *Executor) Begin(ctx context.Context, traceparent string) (context.Context, Call) {
	ctx, span := tracing.Continue(ctx, e.Tracer, traceparent, "request", trace.SpanKindServer)
	return ctx, Call{ctx, e.metrics, time.Now(), span}
}

// End takes the call's answer, which for a failure is from [Executor.Refuse].
func (c Call) End(answer *Answer) {
	seconds := time.Since(c.began).Seconds()
	if answer.parts != nil {
		failed := false
		for _, part := range answer.parts {
			failed = c.count(part, seconds).isFailure() || failed
		}
		c.span.Rename("batch")
		c.span.End(failed)
		return
	}
	counted := c.count(answer, seconds)
	if c.span.IsOn() {
		c.span.Rename(counted.name)
		c.span.Set("larder.outcome", counted.outcome)
		c.span.Set("larder.answer", map[bool]string{true: "kept", false: "made"}[answer.IsKept()])
		c.span.End(counted.isFailure())
	}
}

// EndPreflight ends a call in which a browser only asked whether it may call.
func (c Call) EndPreflight(allowed bool) {
	answer := &Answer{series: c.metrics.preflight}
	if !allowed {
		answer.code = fault.Forbidden
	}
	c.End(answer)
}

// counted is a request's labels.
type counted struct{ name, outcome string }

func (c counted) isFailure() bool { return isServersFault(fault.Code(strings.ToUpper(c.outcome))) }

func (c Call) count(answer *Answer, seconds float64) counted {
	s, outcome := cmp.Or(answer.series, c.metrics.invalid), outcomeOK
	switch {
	case answer.code == fault.Unavailable && errors.Is(c.ctx.Err(), context.Canceled):
		outcome = outcomeCancelled
	case answer.code != "":
		outcome = strings.ToLower(string(answer.code))
	case answer.Stale:
		outcome = outcomeStale
	}
	if s.duration().Observe(seconds); outcome == outcomeOK {
		s.succeeded().Inc()
	} else {
		c.metrics.requests.WithLabelValues(s.name, outcome).Inc()
	}
	return counted{s.name, outcome}
}

func isServersFault(code fault.Code) bool { return code == fault.Internal || code == fault.Unavailable }

// codeOf returns the first problem's code, unless that would hide a failure of the server.
func codeOf(problems gqlerror.List) (first fault.Code) {
	for _, problem := range problems {
		code := fault.Code(fmt.Sprint(problem.Extensions["code"]))
		if isServersFault(code) {
			return code
		}
		first = cmp.Or(first, code)
	}
	return first
}

// operationError is the refusal of an operation that is known, and so is counted under its name.
type operationError struct {
	error
	series *series
}

func (e operationError) Unwrap() error { return e.error }

// refused passes nil through.
func (o *operation) refused(err error) error {
	if err == nil {
		return nil
	}
	return operationError{err, o.series}
}
