package cache_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// overdue returns a process that holds "old" under the id 1, and cannot learn that it is "new".
func (w *world) overdue() *process {
	p := w.healing(func(o *cache.Options) { o.SweepInterval = 5 * time.Millisecond })
	p.warm(1)
	w.journal.down.Store(true)
	require.Error(w.t, p.cache.Sweep(w.t.Context()))
	w.commit(1, "new")
	eventually(w.t, func() bool { return p.cache.Report().Stale })
	return p
}

func TestOverdueSweepMarksCachedValuesStale(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.overdue()
		value, stale := p.readOrStale(1)
		require.Equal(t, "old", value)
		require.True(t, stale)

		w.journal.down.Store(false)
		eventually(t, func() bool { value, stale = p.readOrStale(1); return !stale })
		require.Equal(t, "new", value)
	})
}

func TestOverdueSweepSendsOtherReadsToTheDatabase(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.overdue()
		require.Equal(t, "new", p.read(1))
		w.failNextLoad()
		require.ErrorIs(t, p.start(t.Context(), 1).failure(), errDatabaseDown)
	})
}

func TestUnconfirmedReadDoesNotJoinALoadThatBeganBeforeIt(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.overdue()
	loaded := w.holdNextLoad()
	early := p.start(p.request(), 1)
	loaded.awaitArrival()
	w.commit(1, "newer")
	late := p.start(p.request(), 1)
	loaded.open()

	require.Equal(t, "new", early.value())
	require.Equal(t, "newer", late.value())
}

func TestStrictTableIsNeverStale(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		w.table.Strict = true
		p := w.overdue()
		value, stale := p.readOrStale(1)
		require.Equal(t, "new", value)
		require.False(t, stale)

		w.failNextLoad()
		ctx, _ := cache.AllowStale(t.Context())
		require.ErrorIs(t, p.start(ctx, 1).failure(), errDatabaseDown)
	})
}

func TestFailedLoadFallsBackToTheLastKnownValue(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		p.warm(1)
		p.write(1, "new")

		w.failNextLoad()
		require.ErrorIs(t, p.start(t.Context(), 1).failure(), errDatabaseDown, "unless it is allowed")
		w.failNextLoad()
		value, stale := p.readOrStale(1)
		require.Equal(t, "old", value)
		require.True(t, stale)

		value, stale = p.readOrStale(1)
		require.Equal(t, "new", value)
		require.False(t, stale)
	})
}

func TestAbsenceIsNoLastKnownValue(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.healing()
	p.read(1)
	p.write(1, "new")
	w.failNextLoad()
	ctx, _ := cache.AllowStale(t.Context())
	require.ErrorIs(t, p.start(ctx, 1).failure(), errDatabaseDown)
}

func TestSlowLoadFallsBackWhileRedisIsDown(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.process(func(o *cache.Options) { o.RedisTimeout = 20 * time.Millisecond })
	p.wire.cutOff.Store(true)
	w.commit(1, "old")
	p.read(1)
	w.commit(1, "new")

	w.holdNextLoad()
	value, stale := p.readOrStale(1)

	require.Equal(t, "old", value)
	require.True(t, stale)
}

func TestKeptAnswerIsNeitherUsedNorMadeWhileUnconfirmed(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.healing(func(o *cache.Options) { o.SweepInterval = 5 * time.Millisecond })
	p.warm(1)
	memo := cache.NewMemo[string](p.cache, "answer")
	derive := func(hash uint64) {
		for range 2 {
			ctx, _ := cache.AllowStale(p.request())
			ctx, recorder := p.cache.Record(ctx)
			span := recorder.Begin()
			value := p.start(ctx, 1).value()
			memo.Derive(hash, span, func() (string, int) { return value, len(value) })
		}
	}
	derive(1 << 40)
	require.NotNil(t, memo.Get(1<<40))

	w.journal.down.Store(true)
	require.Error(t, p.cache.Sweep(t.Context()))
	eventually(t, func() bool { return p.cache.Report().Stale })
	derive(2 << 40)
	require.Nil(t, memo.Get(1<<40))

	w.journal.down.Store(false)
	p.sweep()
	p.request()
	require.NotNil(t, memo.Get(1<<40))
	require.Nil(t, memo.Get(2<<40))
}

func TestUnconfirmedReadsThatWaitTogetherShareALoad(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.overdue()
	loads, loaded := w.loads.Load(), w.holdNextLoad()
	readings := []*reading{p.start(p.request(), 1)}
	loaded.awaitArrival()
	for range 50 {
		readings = append(readings, p.start(p.request(), 1))
	}
	loaded.open()

	for _, r := range readings {
		require.Equal(t, "new", r.value())
	}
	require.Equal(t, loads+2, w.loads.Load())
}

func TestWhatFollowsAStrictValueIsNotStaleEither(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.overdue()
	strict := cache.NewTable(p.cache, cache.TableOptions[int64, string]{Name: "strict", Load: w.load, Strict: true})
	ctx, wasStale := cache.AllowStale(t.Context())
	_, err := strict.Get(ctx, 1)
	require.NoError(t, err)

	require.Equal(t, "new", p.start(ctx, 1).value())
	require.False(t, wasStale())
}
