package worker_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/worker"
)

// lender is a broker that lends its handler to the test.
type lender struct {
	worker.Broker
	lent chan func(context.Context, [][]byte) error
}

func (l lender) Consume(_ context.Context, handle func(context.Context, [][]byte) error) {
	l.lent <- handle
}

func TestFailingMessagesAreLoggedOnceForEachOutage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		var log bytes.Buffer
		l := lender{w.useBroker(), make(chan func(context.Context, [][]byte) error, 1)}
		w.Broker, w.Outbox = l, worker.NewOutbox(w.shop.DB, w.shop.Cache, w.shop.History, slog.New(slog.NewTextHandler(&log, nil)))
		w.Handlers = []worker.Handler{func(_ context.Context, keys []cache.Key) error {
			if len(keys) > 0 && w.redis.down.Load() {
				return errDown
			}
			return nil
		}}
		stopped, stop := context.WithCancel(t.Context())
		stop()
		w.Run(stopped)
		handle, needsRedis, needsNone := <-l.lent, [][]byte{[]byte(`{"keys":["head:feed"]}`)}, [][]byte{[]byte(`{}`)}

		for outage := 1; outage <= 2; outage++ {
			w.redis.down.Store(true)
			for range 5 {
				require.ErrorIs(t, handle(t.Context(), needsRedis), errDown)
				require.NoError(t, handle(t.Context(), needsNone))
			}
			w.redis.down.Store(false)
			require.Eventually(t, func() bool { return w.shop.Cache.Report().FailingShards == 0 }, patience, time.Millisecond)
			require.NoError(t, handle(t.Context(), needsRedis))
			require.Equal(t, outage, strings.Count(log.String(), "level=WARN"), log.String())
			require.Equal(t, outage, strings.Count(log.String(), "works again"))
		}
	})
}

func TestWritesThatAreHandledTogetherShareOneTrace(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		recorder := tracetest.NewSpanRecorder()
		w.Tracer = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test")
		w.set("untraced", "value")
		for _, name := range []string{"a", "b"} {
			ctx, _ := w.Tracer.Start(t.Context(), "request")
			require.NoError(t, w.Outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error { return w.store(ctx, tx, name, "value") }))
		}
		w.relay()

		named := map[string][]sdktrace.ReadOnlySpan{}
		for _, span := range recorder.Ended() {
			named[span.Name()] = append(named[span.Name()], span)
		}
		require.Len(t, named["handle"], 2)
		first, second := named["handle"][0], named["handle"][1]
		require.NotEqual(t, first.SpanContext().TraceID(), second.SpanContext().TraceID())
		require.Equal(t, first.SpanContext(), named["miss setting"][0].Parent())
		require.Equal(t, first.SpanContext(), second.Links()[0].SpanContext)
	})
}
