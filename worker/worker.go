package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/cache"
)

// Handler acts on keys that writes have changed. It is called late, twice and
// out of order, so it must work from what the database holds now.
type Handler func(ctx context.Context, keys []cache.Key) error

// Broker carries messages to one of the workers, at least once.
type Broker interface {
	// Publish returns nil only when the broker has stored every body.
	Publish(ctx context.Context, bodies [][]byte) error
	// Consume runs until ctx ends, and delivers again whatever handle fails on.
	Consume(ctx context.Context, handle func(ctx context.Context, bodies [][]byte) error)
}

// Worker relays an outbox and runs jobs. Any number may run at once.
type Worker struct {
	Outbox *Outbox
	Locks  *Locks
	// Broker may be nil: the relay then calls the handlers itself.
	Broker   Broker
	Handlers []Handler
	Jobs     []Job
	// Metrics and Tracer may be nil.
	Metrics *Metrics
	Tracer  trace.Tracer
}

// message is the body of what the relay publishes.
type message struct {
	Keys []cache.Key `json:"keys"`
	// Trace is a W3C traceparent, if the write was traced.
	Trace string `json:"traceparent,omitempty"`
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	jobs := append([]Job{
		{Name: "relay", Every: relayInterval, Run: w.Publish},
		{Name: "prune-outbox", Every: time.Minute, Run: w.Prune},
	}, w.Jobs...)

	var running sync.WaitGroup
	defer running.Wait()
	for _, job := range jobs {
		running.Go(func() { w.repeat(ctx, job) })
	}
	if w.Broker != nil {
		running.Go(func() { w.consume(ctx) })
	}
}

// consume logs when messages start and stop failing, and not each one between.
func (w *Worker) consume(ctx context.Context) {
	deliveries := outcomes{logger: w.Outbox.logger.With("job", "consume")}
	w.Broker.Consume(ctx, func(ctx context.Context, bodies [][]byte) error {
		err := w.handle(ctx, bodies)
		// Some messages need no Redis, so one that succeeds does not show that an outage is over.
		if err != nil || (deliveries.failing.Load() && w.Outbox.cache.Report().FailingShards == 0) {
			deliveries.note(ctx, err)
		}
		return err
	})
}

// handle gives the keys of some messages to every handler, all at once, so
// that a burst of writes to one row is dealt with once.
func (w *Worker) handle(ctx context.Context, bodies [][]byte) error {
	var keys []cache.Key
	var messages []message
	for _, body := range bodies {
		var m message
		if err := json.Unmarshal(body, &m); err != nil {
			w.Outbox.logger.Warn("dropping a message that is not Larder's", "error", err)
			w.Metrics.countMessages(dropped, 1)
			continue
		}
		keys, messages = append(keys, m.Keys...), append(messages, m)
	}
	ctx, spans := w.continueTraces(ctx, messages)
	err := w.callHandlers(ctx, distinct(keys))
	spans.end(err)
	w.Metrics.countMessages(outcomeOf(err, handled), len(messages))
	return err
}

func (w *Worker) callHandlers(ctx context.Context, keys []cache.Key) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a handler panicked: %v", cause)
		}
	}()
	if ctx, err = w.Outbox.cache.CatchUp(ctx); err != nil {
		return err
	}
	for _, handler := range w.Handlers {
		err = errors.Join(err, handler(ctx, keys))
	}
	return err
}
