package cache_test

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func (p *process) ping() error {
	return p.cache.Redis(p.t.Context(), func(ctx context.Context, client redis.UniversalClient) error { return client.Ping(ctx).Err() })
}

func TestOneFailureStopsReadsFromTryingRedis(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		p.wire.cutOff.Store(true)
		for _, id := range sequence(10) {
			w.commit(id, "value")
			require.Equal(t, "value", p.read(id))
		}
		require.EqualValues(t, 1, p.wire.refused.Load())
		require.Positive(t, p.cache.Report().FailingShards)
		require.ErrorIs(t, p.ping(), cache.ErrRedisDown)

		p.reconnect()
		require.NoError(t, p.ping())
		p.warm(11)
		require.Positive(t, w.ttl(11), "caching resumes")
	})
}

func TestShardsThatAnswerAreUsedWhileAnotherFails(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		if !w.isCluster() {
			t.Skip("there is one shard")
		}
		p := w.healing()
		require.NotEqual(t, w.bucket(1), w.bucket(2))
		p.wire.lostPrefix.Store(new(w.bucket(1)))
		p.read(1)
		eventually(t, func() bool { return p.cache.Report().FailingShards == 1 })

		p.warm(1, 2)
		require.Negative(t, w.ttl(1))
		require.Positive(t, w.ttl(2))
		require.EqualValues(t, 1, p.wire.refused.Load())

		p.reconnect()
		p.warm(1)
		require.Positive(t, w.ttl(1))
	})
}

func TestWhileRedisIsDownTheJournalKeepsMemoryCurrent(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		p.warm(1, 2)
		p.wire.cutOff.Store(true)
		loads := w.loads.Load()

		w.commit(1, "new")
		for range 3 {
			for id, want := range map[int64]string{1: "new", 2: "old"} {
				value, stale := p.readOrStale(id)
				require.Equal(t, want, value)
				require.False(t, stale)
			}
		}
		require.Equal(t, loads+1, w.loads.Load(), "memory answers the rest")

		w.journal.down.Store(true)
		_, stale := p.readOrStale(2)
		require.True(t, stale, "with neither, nothing is confirmed")
	})
}

func TestCatchUpByJournalUsesOnlyASweepBegunAfterArrival(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.healing()
	p.warm(1)
	p.wire.cutOff.Store(true)
	sealed := newGate(t)
	w.journal.afterSeal.Store(sealed)
	early := p.start(t.Context(), 1)
	sealed.awaitArrival()

	w.commit(1, "new")
	late := p.start(t.Context(), 1)
	sealed.open()

	require.NoError(t, early.failure())
	require.Equal(t, "new", late.value())
}

func TestFirstCatchUpAfterTroubleSweeps(t *testing.T) {
	troubles := map[string]func(*process){
		"an outage": func(p *process) {
			p.wire.cutOff.Store(true)
			p.request()
			p.commit(1, "new")
			p.reconnect()
		},
		"lost history": func(p *process) {
			p.commit(1, "new")
			p.do("del", p.stream())
		},
	}
	for name, trouble := range troubles {
		t.Run(name, func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				p := w.healing()
				p.warm(1)
				trouble(p)
				require.Equal(t, "new", p.read(1))
			})
		})
	}
}

func TestInvalidationIsTriedWhileTheBreakerIsOpen(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		reader, writer := w.healing(), w.healing()
		reader.warm(1)
		writer.wire.cutOff.Store(true)
		writer.request()
		writer.wire.lostPrefix.Store(new(w.mark(1))) // Only its probes go on failing.
		writer.wire.cutOff.Store(false)

		writer.write(1, "new")

		require.Positive(t, writer.cache.Report().FailingShards)
		require.Equal(t, "new", reader.read(1))
	})
}
