package cache_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func TestConcurrentMissesInManyProcessesCostOneLoad(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		w.commit(1, "value")
		loaded := w.holdNextLoad()
		var readings []*reading
		for range 4 {
			p := w.process()
			looked := p.wire.holdReply(t, "eval")
			for range 25 {
				readings = append(readings, p.start(p.request(), 1))
			}
			if len(readings) > 25 {
				looked.awaitArrival()
			}
			looked.open()
			loaded.awaitArrival()
		}
		loaded.open()

		for _, r := range readings {
			require.Equal(t, "value", r.value())
		}
		require.EqualValues(t, 1, w.loads.Load())
	})
}

func TestHolderStoresOnlyWhileTheLeaseIsItsOwn(t *testing.T) {
	voids := map[string]func(*process){
		"a write":     func(p *process) { p.write(1, "new") },
		"an expiry":   func(p *process) { p.do("pexpireat", p.key(1), 1) },
		"an eviction": func(p *process) { p.do("del", p.key(1)) },
	}
	for name, void := range voids {
		t.Run(name, func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				holder, other := w.process(), w.process()
				w.commit(1, "old")
				loaded := w.holdNextLoad()
				slow := holder.start(t.Context(), 1)
				loaded.awaitArrival()
				require.Positive(t, w.ttl(1), "a dead holder's lease must expire")

				void(other)
				loaded.open()

				require.Equal(t, "old", slow.value())
				require.Negative(t, w.ttl(1), "nothing is stored")
			})
		})
	}
}

func TestEachAttemptHasItsOwnLease(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		w.commit(1, "old")
		loadedOld := w.holdNextLoad()
		first := p.start(t.Context(), 1)
		loadedOld.awaitArrival()
		p.write(1, "new")
		loadedNew := w.holdNextLoad()
		second := p.start(t.Context(), 1)
		loadedNew.awaitArrival()

		loadedOld.open()
		require.Equal(t, "old", first.value())
		loadedNew.open()
		require.Equal(t, "new", second.value())

		require.Equal(t, "new", w.process().read(1))
	})
}

// A delayed first copy could put back a lease that a write has voided.
func TestLeaseIsNotResentAfterALostReply(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process()
		p.read(1) // Teaches Redis the scripts.
		p.write(1, "value")

		resends := p.wire.loseScriptReply()

		require.Equal(t, "value", p.read(1))
		require.Zero(t, resends())
	})
}

func TestWaiterLoadsForItselfAfter200Milliseconds(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		holder, waiter := w.process(), w.process(func(o *cache.Options) { o.LeaseWait = 0 })
		w.commit(1, "value")
		loaded := w.holdNextLoad()
		slow := holder.start(t.Context(), 1)
		loaded.awaitArrival()
		lease := w.redis.Get(t.Context(), w.key(1)).Val()

		began := time.Now()
		require.Equal(t, "value", waiter.read(1))
		require.GreaterOrEqual(t, time.Since(began), 200*time.Millisecond)
		require.Equal(t, lease, w.redis.Get(t.Context(), w.key(1)).Val(), "the waiter neither takes the lease nor stores")

		loaded.open()
		require.Equal(t, "value", slow.value())
	})
}

func TestWaiterStopsWaitingWhenTheLeaseIsGone(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		holder, waiter := w.process(), w.process()
		w.commit(1, "old")
		loaded := w.holdNextLoad()
		holder.start(t.Context(), 1)
		loaded.awaitArrival()
		looked := waiter.wire.holdReply(t, "eval")
		waiting := waiter.start(t.Context(), 1)
		looked.awaitArrival()

		holder.write(1, "new")
		looked.open()

		require.Equal(t, "new", waiting.value())
	})
}
