package cache_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	threeParts    = 250 << 10
	maxRedisValue = 128 << 10
)

// noise is text that does not compress. Compare it with ==, since a difference is too long to print.
func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // It never fails.
	return string(data)
}

func (w *world) part(id int64, n int) string {
	return fmt.Sprint(w.bucket(id), ":", n, ":", rowKey(id))
}

// sizes returns the length of an id's key, and of each of its parts.
func (w *world) sizes(id int64) []int {
	sizes := []int{len(w.content(w.key(id)))}
	for {
		part := w.content(w.part(id, len(sizes)-1))
		if part == "" {
			return sizes
		}
		sizes = append(sizes, len(part))
	}
}

// requireInRedis checks that a new process reads the value with no load.
func (w *world) requireInRedis(id int64, value string) {
	w.t.Helper()
	loads := w.loads.Load()
	require.True(w.t, w.process().read(id) == value, "another value was read")
	require.Equal(w.t, loads, w.loads.Load(), "loads")
}

func TestLargeValueIsCompressed(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		value := strings.Repeat("Stir gently. ", 20_000)
		w.commit(1, value)
		w.process().read(1)
		require.Len(t, w.sizes(1), 1)
		require.Less(t, w.sizes(1)[0], len(value)/10)
		w.requireInRedis(1, value)
	})
}

func TestPartsOfTwoVersionsAreNeverMixed(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.process(), w.process()
		older, newer := noise(1, threeParts), noise(2, threeParts)
		w.commit(1, older)
		writer.read(1)

		// The new version lands when the reader has one part of the old.
		gets := 0
		described := reader.wire.holdReply(t, "eval")
		reading := reader.start(reader.request(), 1)
		described.awaitArrival()
		reader.wire.between = func() {
			if gets++; gets == 1 {
				writer.write(1, newer)
				writer.read(1)
			}
		}
		described.open()

		require.True(t, reading.value() == newer, "another value was read")
		w.requireInRedis(1, newer)
	})
}

func TestVoidLeaseOverwritesNoParts(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		holder, writer := w.process(), w.process()
		older, newer := noise(1, threeParts), noise(2, threeParts)
		w.commit(1, older)
		loaded := w.holdNextLoad()
		slow := holder.start(t.Context(), 1)
		loaded.awaitArrival()
		writer.write(1, newer)
		writer.read(1)
		loaded.open()

		require.True(t, slow.value() == older, "another value was read")
		w.requireInRedis(1, newer)
	})
}

func TestValueThatLostAPartIsLoadedAgain(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		value := noise(1, threeParts)
		w.commit(1, value)
		w.process().read(1)
		require.Positive(t, w.redis.PTTL(t.Context(), w.part(1, 1)).Val(), "parts expire")
		w.do("del", w.part(1, 1))

		for range 2 { // One clears the key, and the next fills it.
			require.True(t, w.process().read(1) == value, "another value was read")
		}
		w.requireInRedis(1, value)
	})
}

func TestTenMegabytesComeBackWholeWhileBeingRewritten(t *testing.T) {
	versions := []string{noise(0, 10<<20), noise(1, 10<<20), noise(2, 10<<20)}
	onEachRedis(t, func(t *testing.T, w *world) {
		writer := w.process()
		writer.write(1, versions[0])
		var acknowledged atomic.Int32
		var readers sync.WaitGroup
		for range 2 {
			p := w.process()
			readers.Go(func() {
				for oldest := 0; oldest < len(versions)-1; {
					oldest = int(acknowledged.Load())
					value, err := p.Get(t.Context(), 1)
					if !assert.NoError(t, err) || !assert.True(t, slices.Contains(versions[oldest:], *value), "torn or old") {
						return
					}
				}
			})
		}
		for _, version := range versions[1:] {
			writer.read(1)
			writer.write(1, version)
			acknowledged.Add(1)
		}
		readers.Wait()

		w.process().read(1) // The readers may all have gone without a lease.
		w.requireInRedis(1, versions[2])
		sizes := w.sizes(1)
		require.Greater(t, len(sizes), 80)
		require.LessOrEqual(t, slices.Max(sizes), maxRedisValue)
		for n := range sizes { // Redis is shared.
			w.do("del", w.part(1, n))
		}
	})
}
