package cache_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// Stamped any later, a flight would take what Redis said before a write for newer than the write.
func TestFlightIsRegisteredBeforeItsFirstLookAtRedis(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.process(), w.process()
		w.commit(1, "old")
		writer.read(1)

		answered := reader.wire.holdReply(t, "eval")
		first := reader.start(reader.request(), 1)
		answered.awaitArrival()
		second := reader.start(reader.request(), 1)
		writer.write(1, "new")
		reader.request()
		answered.open()

		require.Equal(t, "old", first.value())
		require.Equal(t, "old", second.value())
		require.Same(t, first.row, second.row, "they shared the flight")
		require.Equal(t, "new", reader.read(1))
	})
}

func TestInvalidatedFlightIsNeitherJoinedNorKept(t *testing.T) {
	for _, where := range []string{"here", "elsewhere"} {
		t.Run("written "+where, func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				reader := w.process()
				writer := map[string]*process{"here": reader, "elsewhere": w.process()}[where]
				w.commit(1, "old")
				loaded := w.holdNextLoad()
				overtaken := reader.start(reader.request(), 1)
				loaded.awaitArrival()

				writer.write(1, "new")
				require.Equal(t, "new", reader.read(1))
				loaded.open()

				require.Equal(t, "old", overtaken.value(), "it still answers its own caller")
				require.Equal(t, "new", reader.read(1))
				require.Equal(t, "new", w.process().read(1))
				require.EqualValues(t, 2, w.loads.Load())
			})
		})
	}
}

func TestCallerThatHangsUpFailsNoOther(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		w.commit(1, "value")
		loaded := w.holdNextLoad()
		ctx, hangUp := context.WithCancel(p.request())
		first := p.start(ctx, 1)
		loaded.awaitArrival()
		second := p.start(p.request(), 1)

		hangUp()
		require.ErrorIs(t, first.failure(), context.Canceled)
		loaded.open()

		require.Equal(t, "value", second.value())
		require.EqualValues(t, 1, w.loads.Load())
	})
}

// A context is how a transaction, and its old snapshot, would reach a load.
func TestLoadGetsNothingFromTheCallersContext(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		type transaction struct{}
		contexts := make(chan context.Context, 1)
		w.onNextLoad(func(ctx context.Context) error { contexts <- ctx; return nil })

		w.process().start(context.WithValue(t.Context(), transaction{}, "open"), 1).value()

		ctx := <-contexts
		require.Nil(t, ctx.Value(transaction{}))
		_, limited := ctx.Deadline()
		require.True(t, limited)
	})
}

func TestFailedLoadIsNotCached(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p, broken := w.process(impatient), errors.New("the database is down")
		w.commit(1, "value")
		w.commit(2, "value")

		w.onNextLoad(func(context.Context) error { return broken })
		require.ErrorIs(t, p.start(t.Context(), 1).failure(), broken)
		require.Negative(t, w.ttl(1), "the lease is given up")
		require.Equal(t, "value", p.read(1))

		w.onNextLoad(func(context.Context) error { panic("a bug") })
		require.ErrorContains(t, p.start(t.Context(), 2).failure(), "a bug")
		require.Negative(t, w.ttl(2), "the lease is given up")
		require.Equal(t, "value", p.read(2))
		require.EqualValues(t, 4, w.loads.Load())
	})
}

func TestMaxLoadsBoundsConcurrentLoads(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process(func(o *cache.Options) { o.MaxLoads = 2 })
		var gates []*gate
		var readings []*reading
		for id := range int64(2) {
			gates = append(gates, w.holdNextLoad())
			readings = append(readings, p.start(p.request(), id))
			gates[id].awaitArrival()
		}
		leased := p.wire.holdReply(t, "eval")
		readings = append(readings, p.start(p.request(), 2))
		leased.awaitArrival()
		leased.open()

		var ran atomic.Bool
		ctx, giveUp := context.WithTimeout(t.Context(), patience/1000)
		defer giveUp()
		require.ErrorIs(t, p.cache.Load(ctx, func(context.Context) error { ran.Store(true); return nil }), context.DeadlineExceeded)
		require.False(t, ran.Load())
		require.EqualValues(t, 2, w.loads.Load())

		gates[0].open()
		require.NoError(t, readings[2].failure())
		gates[1].open()
		require.NoError(t, errors.Join(readings[0].failure(), readings[1].failure()))
	})
}

func TestCloseEndsLoadsAndRefusesReads(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p, loading := w.process(), make(chan struct{})
		w.onNextLoad(func(ctx context.Context) error { close(loading); <-ctx.Done(); return ctx.Err() })
		ctx := p.request()
		inFlight := p.start(ctx, 1)
		await(t, loading)

		p.cache.Close()

		require.Error(t, inFlight.failure())
		require.ErrorIs(t, p.start(ctx, 2).failure(), cache.ErrClosed)
		require.ErrorIs(t, p.start(t.Context(), 2).failure(), cache.ErrClosed)
	})
}
