package worker_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/worker"
)

func TestOneWorkerIsElectedUnlessRedisIsDown(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		rival := w.shop.Worker(nil).Locks
		require.True(t, w.Locks.Elect(t.Context(), "duty", time.Hour))
		require.False(t, rival.Elect(t.Context(), "duty", time.Hour))
		require.False(t, rival.Elect(t.Context(), "duty", time.Hour), "losing does not free the winner's lock")
		require.True(t, rival.Elect(t.Context(), "another duty", time.Hour))

		w.redis.down.Store(true)
		require.True(t, rival.Elect(t.Context(), "duty", time.Hour))
	})
}

func TestInTurnHoldsTheLockAndNeverSkipsWork(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		t.Parallel() // It waits out a held lock.
		require.NoError(t, w.Locks.InTurn(t.Context(), "list", func() error {
			require.False(t, w.Locks.Elect(t.Context(), "list", time.Hour))
			return nil
		}))
		require.True(t, w.Locks.Elect(t.Context(), "list", time.Hour), "the lock is freed")
		require.ErrorIs(t, w.Locks.InTurn(t.Context(), "list", func() error { return errDown }), errDown)
	})
}

func TestJobIsRepeatedAfterItFails(t *testing.T) {
	failures := map[string]func() error{"error": func() error { return errDown }, "panic": func() error { panic("a bug") }}
	for name, fail := range failures {
		t.Run(name, func(t *testing.T) {
			onEachEngine(t, func(t *testing.T, w *world) {
				var runs atomic.Int64
				w.Jobs = []worker.Job{{Name: "flaky", Every: 20 * time.Millisecond, Run: func(context.Context) error { runs.Add(1); return fail() }}}
				w.run()
				require.Eventually(t, func() bool { return runs.Load() >= 3 }, patience, time.Millisecond)
			})
		})
	}
}

func TestDeleteInBatchesGoesOnUntilNothingIsLeft(t *testing.T) {
	for _, left := range []int{0, 1, 1000, 2500} {
		require.NoError(t, worker.DeleteInBatches(
			func(limit int) ([]int, error) { return make([]int, min(left, limit)), nil },
			func(ids []int) (int, error) { left -= len(ids); return len(ids), nil }))
		require.Zero(t, left)
	}
}
