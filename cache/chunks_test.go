package cache_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// listChunkIndexes returns the indexes, up to 30, of the chunks that Redis holds for id.
func (w *world) listChunkIndexes(id int64) (indexes []int) {
	for index := range 30 {
		if w.content(w.part(id, index)) != "" {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// storeChunkedValue caches a value of three chunks under id.
func (p *process) storeChunkedValue(id int64) {
	p.editByHand(id, noise(1, threeParts))
	p.read(id)
	require.Equal(p.t, []int{0, 1, 2}, p.listChunkIndexes(id))
}

func TestInvalidateDeletesChunksWithoutExtraRoundTrips(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p, chunkedIDs := w.process(), []int64{1, 100, 101, 250}
		for _, id := range append(chunkedIDs, 251) {
			p.storeChunkedValue(id)
		}
		w.do("del", w.part(1, 0)) // As eviction would.
		w.do("del", w.part(100, 1))
		var keys []cache.Key
		for id := range int64(250) {
			keys = append(keys, rowKey(id+1))
		}
		p.wire.takeTrips()

		require.NoError(t, p.cache.Invalidate(t.Context(), keys...))

		expectedTrips := 1
		if w.isCluster() {
			expectedTrips = 2
		}
		require.Len(t, p.wire.takeTrips(), expectedTrips)
		for _, id := range chunkedIDs {
			require.Empty(t, w.listChunkIndexes(id), "chunks of id %d", id)
		}
		w.requireInRedis(251, noise(1, threeParts))
	})
}

func TestInvalidateKeepsChunksOfConcurrentLoad(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		writer, newValue := w.process(), noise(2, threeParts)
		writer.storeChunkedValue(1)
		commandCount := 0
		writer.wire.between = func() {
			if commandCount++; commandCount == 1 { // After UNLINK, and before the chunk cleanup.
				w.process().read(1)
			}
		}

		writer.write(1, newValue)

		w.requireInRedis(1, newValue)
	})
}

func TestSweepDeletesChunks(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		p.storeChunkedValue(1)

		w.commit(1, "never invalidated")
		p.sweep()

		require.Empty(t, w.listChunkIndexes(1))
	})
}

func TestShorterValueDeletesSurplusChunks(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		for _, version := range []struct {
			size            int
			expectedIndexes []int
		}{{2 << 20, nil}, {threeParts, []int{0, 1, 2}}, {100 << 10, []int{0, 1}}, {10, nil}} {
			value := noise(1, version.size)
			w.editByHand(1, value)
			w.do("del", w.key(1)) // An eviction, or an invalidation by an earlier release, leaves the chunks.

			w.process().read(1)

			if version.size <= threeParts {
				require.Equal(t, version.expectedIndexes, w.listChunkIndexes(1), "size %d", version.size)
			}
			w.requireInRedis(1, value)
		}
	})
}

func TestLoadThatLosesItsLeaseDeletesItsChunks(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		p.storeChunkedValue(1) // Loads the scripts.
		p.write(1, noise(2, threeParts))
		isLeaseLost := false
		p.wire.between = func() {
			if !isLeaseLost && w.content(w.part(1, 0)) != "" {
				isLeaseLost = true
				w.do("del", w.key(1)) // As expiry would.
			}
		}

		p.read(1)

		require.True(t, isLeaseLost)
		require.Empty(t, w.listChunkIndexes(1))
	})
}
