package graph

import (
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/cache"
)

// From a kept answer to a request that runs into the time limits, in seconds.
var durationBuckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// metrics has a series for each root field of the schema, and no others, so a client cannot add one.
type metrics struct {
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	byField   map[rootField]*series
	// invalid is for requests that came to no operation.
	invalid, preflight *series

	answerHits, answerMisses atomic.Int64
}

type rootField struct {
	kind ast.Operation
	name string
}

// series is where one operation's requests are counted. A kept answer holds on to it, and so looks nothing up.
type series struct {
	name string
	// Each is made when first needed, so that a scrape leaves out what nobody asks for.
	succeeded func() prometheus.Counter
	duration  func() prometheus.Observer
}

func newMetrics(schema *ast.Schema) *metrics {
	m := &metrics{
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "larder_requests_total", Help: "Requests, and each operation of a batch, by type and first root field.",
		}, []string{"operation", "outcome"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "larder_request_duration_seconds", Help: "Time from a request's arrival until its answer is ready to send.", Buckets: durationBuckets,
		}, []string{"operation"}),
		byField: map[rootField]*series{},
	}
	m.invalid, m.preflight = m.newSeries("invalid"), m.newSeries("preflight")
	m.invalid.succeeded() // Both metrics exist before the first request.
	m.invalid.duration()
	for kind, root := range map[ast.Operation]*ast.Definition{ast.Query: schema.Query, ast.Mutation: schema.Mutation, ast.Subscription: schema.Subscription} {
		for _, field := range append(ast.FieldList{{Name: typename}}, root.Fields...) {
			m.byField[rootField{kind, field.Name}] = m.newSeries(string(kind) + " " + field.Name)
		}
	}
	return m
}

func (m *metrics) newSeries(name string) *series {
	return &series{
		name:      name,
		succeeded: sync.OnceValue(func() prometheus.Counter { return m.requests.WithLabelValues(name, outcomeOK) }),
		duration:  sync.OnceValue(func() prometheus.Observer { return m.durations.WithLabelValues(name) }),
	}
}

const typename = "__typename"

func (m *metrics) seriesOf(operation *ast.OperationDefinition) *series {
	return m.byField[rootField{operation.Operation, firstField(operation.SelectionSet)}]
}

// firstField needs a valid document, whose selections are never empty and whose fragments have no cycle.
// It passes over a __typename, which some clients put first in everything.
func firstField(selections ast.SelectionSet) string {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.InlineFragment:
			return firstField(s.SelectionSet)
		case *ast.FragmentSpread:
			return firstField(s.Definition.SelectionSet)
		case *ast.Field:
			if s.Name != typename {
				return s.Name
			}
		}
	}
	return typename
}

// Collectors returns the metrics of requests, for a registry.
func (e *Executor) Collectors() []prometheus.Collector {
	return []prometheus.Collector{e.metrics.requests, e.metrics.durations, prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "larder_subscriptions", Help: "Subscriptions that are open."},
		func() float64 { return float64(e.hub.open.Load()) },
	), prometheus.NewGaugeFunc(
		prometheus.GaugeOpts{Name: "larder_response_memory_bytes", Help: "Memory reserved by responses that are being built or sent."},
		func() float64 { return float64(e.responses.UsedBytes()) },
	), prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "larder_responses_aborted_total", Help: "Responses whose stalled connections were closed to free memory for others."},
		func() float64 { return float64(e.responses.AbortCount()) },
	)}
}

// AnswerReads counts queries by whether a kept answer served them.
func (e *Executor) AnswerReads() cache.Reads {
	return cache.Reads{Hits: e.metrics.answerHits.Load(), Misses: e.metrics.answerMisses.Load()}
}
