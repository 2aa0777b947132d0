package cache_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func TestEachKeyCountsOnceInEachTierThatItReaches(t *testing.T) {
	w, random := newEmbeddedWorld(t), rand.New(rand.NewPCG(7, 7))
	processes, wanted := []*process{w.process(), w.process()}, make([]cache.Report, 2)
	inRedis, inMemory := map[int64]bool{}, []map[int64]bool{{}, {}}
	for range 300 {
		n, id := random.IntN(2), random.Int64N(20)
		p, want := processes[n], &wanted[n]
		if random.IntN(4) == 0 {
			p.write(id, "value")
			inRedis[id], inMemory[0][id], inMemory[1][id] = false, false, false
			continue
		}
		if ctx := p.request(); p.Peek(ctx, []int64{id}, cache.Asked)[0] == nil { // as a dataloader does
			p.start(ctx, id).value()
		}
		switch {
		case inMemory[n][id]:
			want.Memory.Hits++
		case inRedis[id]:
			want.Memory.Misses++
			want.Redis.Hits++
		default:
			want.Memory.Misses++
			want.Redis.Misses++
			want.Loaded++
		}
		inRedis[id], inMemory[n][id] = true, true
		got := p.cache.Report()
		require.Equal(t, *want, cache.Report{Memory: got.Memory, Redis: got.Redis, Loaded: got.Loaded})
	}
}

func TestReportHasTheMemoryInUse(t *testing.T) {
	p := newEmbeddedWorld(t).process()
	before := p.cache.Report()
	p.commit(1, noise(0, 50_000))
	p.read(1)
	require.EqualValues(t, 64<<20, before.MemoryBudget)
	require.Positive(t, before.MemoryBytes, "the fixed tables")
	eventually(t, func() bool { return p.cache.Report().MemoryBytes > before.MemoryBytes }) // otter adds up in the background.
	require.InDelta(t, 50_000, p.cache.Report().MemoryBytes-before.MemoryBytes, 5000)
}

func TestReportNamesAFilterThatIsBeingBuilt(t *testing.T) {
	w := newEmbeddedWorld(t)
	s := w.scanned()
	p, scanning := w.process(), s.holdNextScan()
	s.flood(p)
	scanning.awaitArrival()
	require.Equal(t, []string{"row"}, p.cache.Report().Building)
	require.False(t, p.isFiltering())
	scanning.open()
	eventually(t, p.isFiltering)
	require.Empty(t, p.cache.Report().Building)
}

func TestLargestForgetsWhatHasShrunkOrBeenDeleted(t *testing.T) {
	p := newEmbeddedWorld(t).process()
	for _, id := range sequence(20) {
		p.commit(id, noise(0, 100*int(id)))
		p.read(id)
	}
	p.write(20, "small")
	p.rows.Delete(int64(19))
	require.NoError(t, p.cache.Invalidate(t.Context(), p.Key(19)))
	p.write(21, noise(0, 50))
	for _, id := range []int64{20, 19, 21} {
		p.read(id)
	}
	keys := keysOf(p.cache.Report().Largest)
	require.Equal(t, cache.Key("row:18"), keys[0])
	require.Equal(t, []cache.Key{"row:5", "row:21", "row:20"}, keys[13:])
}

func TestLargestForgetsWhatGoesUnseen(t *testing.T) {
	p := newEmbeddedWorld(t).process(func(o *cache.Options) { o.Lifetime = 5 * time.Second }) // Renewal periods of 10 ms.
	for _, id := range sequence(2) {
		p.commit(id, "value")
		p.read(id)
	}
	p.write(2, "never read")
	eventually(t, func() bool { return len(p.cache.Report().Largest) < 2 })
	require.Equal(t, []cache.Key{"row:1"}, keysOf(p.cache.Report().Largest), "memory still vouches for it")
}
