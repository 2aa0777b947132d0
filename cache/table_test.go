package cache_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func TestBatchCostsTwoRoundTripsAndOneLoad(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		ids, want := sequence(300), []*string{}
		for _, id := range ids {
			w.commit(id, fmt.Sprint("番茄 🍅 ", id))
			want = append(want, new(fmt.Sprint("番茄 🍅 ", id)))
		}
		ids, want = append(ids, 7, 999), append(want, want[6], nil)
		_, err := w.process().GetMany(t.Context(), sequence(1200)[1000:]) // Teaches every node the scripts.
		require.NoError(t, err)
		cost := func(p *process) (trips, loads int) {
			ctx := p.request()
			p.wire.takeTrips()
			w.loads.Store(0)
			rows, err := p.GetMany(ctx, ids)
			require.NoError(t, err)
			require.Equal(t, want, rows)
			return len(p.wire.takeTrips()), int(w.loads.Load())
		}
		pair := func(trips, loads int) [2]int { return [2]int{trips, loads} }

		first := w.process()
		require.Equal(t, pair(2, 1), pair(cost(first)), "cold")
		require.Equal(t, pair(1, 0), pair(cost(w.process())), "in Redis")
		require.Equal(t, pair(0, 0), pair(cost(first)), "in memory")
	})
}

func TestLoadIsGivenAtMostMaxBatch(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		sizes := make(chan int, 25)
		table := cache.NewTable(w.process().cache, cache.TableOptions[int64, string]{
			Name: "small", MaxBatch: 10,
			Load: func(_ context.Context, ids []int64) (map[int64]*string, error) { sizes <- len(ids); return nil, nil },
		})
		_, err := table.GetMany(t.Context(), sequence(25))
		require.NoError(t, err)
		require.Len(t, sizes, 3)
		require.ElementsMatch(t, []int{10, 10, 5}, []int{<-sizes, <-sizes, <-sizes})
	})
}

func TestAbsenceIsCachedUntilAWrite(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		a, b := w.process(), w.process()
		require.Empty(t, a.read(1)+a.read(1)+b.read(1))
		require.EqualValues(t, 1, w.loads.Load())
		require.Positive(t, w.ttl(1))
		require.LessOrEqual(t, w.ttl(1), 10*time.Minute)

		a.write(1, "created")
		require.Equal(t, "created", b.read(1))
	})
}

func TestAbsenceIsForgotten(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process(func(o *cache.Options) { o.AbsentLifetime = time.Millisecond })
		require.Empty(t, p.read(1))
		w.commit(1, "created by hand")
		w.do("del", w.key(1)) // Miniredis's clock stands still.
		require.Eventually(t, func() bool { return p.read(1) != "" }, patience, time.Millisecond)
	})
}

// The row's writer may have committed, and not yet removed the absent mark.
func TestReferencedIDSkipsAbsentMarks(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		for id, reader := range []*process{p, w.process()} { // The mark is in one's memory, and in Redis for both.
			require.Empty(t, p.read(int64(id)))
			w.commit(int64(id), "created")
			entries, err := reader.Entries(t.Context(), []int64{int64(id)}, cache.Referenced)
			require.NoError(t, err)
			require.False(t, entries[0].Absent())
		}
	})
}

func TestReferencedIDDoesNotJoinAFlightThatTrustsAbsence(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		require.Empty(t, w.process().read(1))
		answered := p.wire.holdReply(t, "eval")
		asked := p.start(t.Context(), 1)
		answered.awaitArrival()

		w.commit(1, "created")
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		entries, err := p.Entries(ctx, []int64{1}, cache.Referenced)
		require.NoError(t, err)
		require.False(t, entries[0].Absent())
		answered.open()
		require.Empty(t, asked.value())
	})
}

func TestValueOfAnotherTypeIsAMiss(t *testing.T) {
	type before struct{ Name, City string }
	type after struct{ City, Name string }
	onEachRedis(t, func(t *testing.T, w *world) {
		oldRelease, newRelease := constant(w, before{"Mei", "Chengdu"}), constant(w, after{"Chengdu", "Mei"})
		_, err := oldRelease.Get(t.Context(), "{braces}")
		require.NoError(t, err)
		value, err := newRelease.Get(t.Context(), "{braces}")
		require.NoError(t, err)
		require.Equal(t, &after{"Chengdu", "Mei"}, value)
	})
}

func constant[V any](w *world, value V) *cache.Table[string, V] {
	return cache.NewTable(w.process().cache, cache.TableOptions[string, V]{
		Name: "constant",
		Load: func(_ context.Context, ids []string) (map[string]*V, error) {
			return map[string]*V{ids[0]: &value}, nil
		},
	})
}

func TestCorruptValueIsAMiss(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		w.commit(1, "a sound value")
		w.process().read(1)
		sound := w.redis.Get(t.Context(), w.key(1)).Val()
		for _, corrupt := range []string{"", "junk", "Absurd", sound[:3], sound[:5], sound[:len(sound)-1], sound[:5] + "\xc1"} {
			w.do("set", w.key(1), corrupt, "ex", 600)
			require.Equal(t, "a sound value", w.process().read(1), "%q", corrupt)
			require.Contains(t, []string{sound, ""}, w.redis.Get(t.Context(), w.key(1)).Val(), "it is replaced or removed")
		}
	})
}

func TestMemoryIsBoundedInBytes(t *testing.T) {
	const budget, valueBytes = 1 << 20, 10 << 10
	onEachRedis(t, func(t *testing.T, w *world) {
		p, ids := w.process(func(o *cache.Options) { o.MemoryBytes = budget }), sequence(300)
		for _, id := range ids {
			w.commit(id, strings.Repeat("x", valueBytes))
		}
		ctx := p.request()
		_, err := p.GetMany(ctx, ids)
		require.NoError(t, err)
		require.Eventually(t, func() bool { // Eviction is in the background.
			kept := 0
			for _, entry := range p.Peek(ctx, ids, cache.Asked) {
				if entry != nil {
					kept += valueBytes
				}
			}
			return budget/2 < kept && kept <= budget
		}, patience, time.Millisecond)
	})
}

func TestRefillReadsOnlyItsOwnKeys(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		w.commit(1, "value")
		require.NoError(t, p.Refill(t.Context(), []cache.Key{p.Key(1), "rows:2", "row:three"}))
		require.Positive(t, w.ttl(1))
		require.Negative(t, w.ttl(2))
	})
}

func TestNewRefusesBadOptions(t *testing.T) {
	client := struct{ redis.UniversalClient }{}
	for complaint, o := range map[string]cache.Options{
		"Redis is required": {},
		"braces":            {Redis: client, Namespace: "{shop}"},
		"negative":          {Redis: client, MaxLoads: -1},
		"millisecond":       {Redis: client, Lifetime: 48},
	} {
		_, err := cache.New(o)
		require.ErrorContains(t, err, complaint)
	}
}

func TestKeyDoesNotHoldOnToTheTextThatItWasCutFrom(t *testing.T) {
	w := newWorld(t, "redis://"+miniredis.RunT(t).Addr())
	table, freed := constant(w, "value"), make(chan struct{})
	func() {
		request := strings.Repeat("x", 1<<20)
		runtime.AddCleanup(unsafe.StringData(request), func(struct{}) { close(freed) }, struct{}{})
		_, err := table.Get(t.Context(), request[:3])
		require.NoError(t, err)
	}()
	require.Eventually(t, func() bool {
		runtime.GC()
		select {
		case <-freed:
			return true
		default:
			return false
		}
	}, patience, time.Millisecond)
	runtime.KeepAlive(table)
}

func TestReadThatExpectsHitsSkipsTheLeaseScript(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		for _, id := range sequence(4) {
			w.commit(id, "old")
		}
		writer, reader := w.process(), w.process()
		_, err := writer.GetMany(t.Context(), []int64{1, 2, 3})
		require.NoError(t, err)
		reader.read(1)
		reader.wire.takeTrips()
		require.Equal(t, "old", reader.read(2))
		require.Equal(t, [][]string{{"xrange"}, {"mget"}}, reader.wire.takeTrips())

		// What a look found before a write is not served after it.
		looked := reader.wire.holdReply(t, "mget")
		early := reader.start(t.Context(), 3)
		looked.awaitArrival()
		writer.write(3, "new")
		require.Equal(t, "new", reader.read(3))
		looked.open()
		require.Equal(t, "old", early.value())
		require.Equal(t, "new", reader.read(3))
	})
}
