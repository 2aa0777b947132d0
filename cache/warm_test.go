package cache_test

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWarmFillsRedisEvenWithWhatMemoryHolds(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		p.warm(1)
		w.do("del", w.key(1))
		w.editByHand(2, "two")

		require.NoError(t, p.Warm(t.Context(), []int64{1, 2, 3}))

		loads, other := w.loads.Load(), w.healing()
		require.Equal(t, []string{"old", "two"}, []string{other.read(1), other.read(2)})
		require.Equal(t, loads, w.loads.Load())
	})
}

func TestWarmThatAWriteOvertakesStoresTheNewValue(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p, writer := w.healing(), w.healing()
		w.editByHand(1, "old")
		loaded, warmed := w.holdNextLoad(), make(chan error, 1)
		go func() { warmed <- p.Warm(t.Context(), []int64{1}) }()
		loaded.awaitArrival()

		writer.write(1, "new")
		loaded.open()

		require.NoError(t, <-warmed)
		require.Contains(t, w.content(w.key(1)), "new")
	})
}

func TestWarmGivesUpOnAKeyThatIsAlwaysBeingWritten(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p, writer := w.healing(), w.healing()
		p.warm(2)
		w.editByHand(1, "old")
		loaded, warmed := w.holdNextLoad(), make(chan error, 1)
		go func() { warmed <- p.Warm(t.Context(), []int64{1}) }()
		loaded.awaitArrival()
		writer.write(1, "new")
		again := w.holdNextLoad()
		loaded.open()
		again.awaitArrival()
		writer.write(1, "newer")
		again.open()

		require.NoError(t, <-warmed)
		require.Negative(t, w.ttl(1), "it is left to its next reader")
	})
}
