package cache_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func TestCatchUpUsesOnlyAReadBegunAfterArrival(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.process(), w.process()
		w.commit(1, "old")
		reader.read(1)

		answered := reader.wire.holdReply(t, "xrange")
		early := reader.start(t.Context(), 1)
		answered.awaitArrival()
		writer.write(1, "new")
		late := reader.start(t.Context(), 1)
		answered.open()

		require.NoError(t, early.failure())
		require.Equal(t, "new", late.value())
	})
}

func TestWaitingRequestsShareOneCatchUp(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		w.commit(1, "hot")
		p.read(1)
		p.wire.takeTrips()

		answered := p.wire.holdReply(t, "xrange")
		readings := []*reading{p.start(t.Context(), 1)}
		answered.awaitArrival()
		for range 50 {
			readings = append(readings, p.start(t.Context(), 1))
		}
		answered.open()

		for _, r := range readings {
			require.Equal(t, "hot", r.value())
		}
		require.Equal(t, [][]string{{"xrange"}, {"xrange"}}, p.wire.takeTrips())
	})
}

func TestCatchUpReadsALongBacklogToItsEnd(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.process(), w.process()
		w.commit(1, "old")
		reader.read(1)
		for range 1100 {
			writer.write(2, "other")
		}
		writer.write(1, "new")
		require.Equal(t, "new", reader.read(1))
	})
}

func TestLostHistoryDropsMemoryAndDetachesFlights(t *testing.T) {
	losses := map[string]func(w *world, lastSeen string){
		"flushed":   func(w *world, _ string) { w.do("del", w.stream()) },
		"trimmed":   func(w *world, _ string) { w.do("xadd", w.stream(), "maxlen", 1, "*", "k", "12345678") },
		"different": func(w *world, id string) { w.do("del", w.stream()); w.do("xadd", w.stream(), id, "k", "12345678") },
	}
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				reader, writer := w.process(), w.process()
				w.commit(1, "old")
				w.commit(2, "old")
				reader.read(1)
				loaded := w.holdNextLoad()
				inFlight := reader.start(reader.request(), 2)
				loaded.awaitArrival()
				seen, err := w.redis.XRevRangeN(t.Context(), w.stream(), "+", "-", 1).Result()
				require.NoError(t, err)

				writer.write(1, "new")
				writer.write(2, "new")
				lose(w, seen[0].ID)

				require.Equal(t, "new", reader.read(1))
				late := reader.start(reader.request(), 2)
				loaded.open()
				require.Equal(t, "new", late.value())
				require.Equal(t, "old", inFlight.value())
				require.Equal(t, "new", reader.read(2))
			})
		})
	}
}

// Appending first would let a reader hear of the change, find the old value
// still in Redis, and keep it for good.
func TestInvalidateDeletesThenAppendsThenReturns(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.process(), w.process()
		w.commit(1, "old")
		reader.read(1)
		writer.wire.takeTrips()

		writer.wire.between = func() { reader.read(1) }
		writer.write(1, "new")

		trips := writer.wire.takeTrips()
		require.Equal(t, "new", reader.read(1))
		require.Contains(t, slices.Concat(trips...), "xadd")
		if w.isCluster() {
			require.Equal(t, []string{"unlink", "eval"}, trips[0], "a pipeline keeps no order between nodes")
		}
	})
}

func TestInvalidateTakesAnyNumberOfKeys(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.process(), w.process()
		ids := sequence(2500)
		keys := make([]cache.Key, len(ids))
		for round := range 2 {
			for i, id := range ids {
				w.commit(id, fmt.Sprint(id, round))
				keys[i] = writer.Key(id)
			}
			require.NoError(t, writer.cache.Invalidate(t.Context(), keys...))
			rows, err := reader.GetMany(t.Context(), ids)
			require.NoError(t, err)
			for i, id := range ids {
				require.Equal(t, fmt.Sprint(id, round), *rows[i])
			}
		}
	})
}

func TestWhileRedisIsDownReadsGoToTheDatabase(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.process(), w.process()
		w.commit(1, "first")
		reader.read(1)

		reader.wire.cutOff.Store(true)
		for _, value := range []string{"second", "third"} {
			writer.write(1, value)
			require.Equal(t, value, reader.read(1))
		}
		require.ErrorIs(t, reader.cache.Invalidate(t.Context(), reader.Key(1)), errCutOff)

		writer.write(1, "fourth")
		reader.wire.cutOff.Store(false)
		require.Eventually(t, func() bool { return reader.cache.Report().FailingShards == 0 }, patience, time.Millisecond)
		require.Equal(t, "fourth", reader.read(1))
		require.Positive(t, w.ttl(1), "caching resumes")
	})
}

func sequence(n int) []int64 {
	ids := make([]int64, n)
	for i := range ids {
		ids[i] = int64(i + 1)
	}
	return ids
}
