package worker_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/worker"
)

func TestRelayPublishesOnlyAfterTheSweep(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		require.Empty(t, w.get("a"))
		w.setAndCrash("a", "new")

		_, err := worker.NewJournal(w.shop.DB).Seal(t.Context())
		require.NoError(t, err)
		require.NoError(t, w.Publish(t.Context()))
		require.Empty(t, w.handledKeys())
		require.Empty(t, w.get("a"))

		w.relay()
		w.relay()

		require.Equal(t, []cache.Key{"setting:a"}, w.handledKeys())
		w.shop.Redis.Del(t.Context(), w.shop.Namespace+":changes") // Lost history empties memory.
		reads := w.shop.DB.Reads()
		require.Equal(t, "new", w.get("a"))
		require.Equal(t, reads, w.shop.DB.Reads(), "what the handler refilled is still there")
	})
}

func TestRelayFindsARowThatCommitsAfterAHigherID(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		require.Empty(t, w.get("late"))
		w.set("early", "value")
		_, err := w.shop.DB.Write.ExecContext(t.Context(), "UPDATE outbox SET id = 1000")
		require.NoError(t, err)
		w.relay()

		w.setAndCrash("late", "value")
		_, err = w.shop.DB.Write.ExecContext(t.Context(), "UPDATE outbox SET id = 999")
		require.NoError(t, err)
		w.relay()

		require.Equal(t, "value", w.get("late"))
		require.Equal(t, []cache.Key{"setting:early", "setting:late"}, w.handledKeys())
	})
}

func TestRelayKeepsRowsUntilTheBrokerTakesThem(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		b := w.useBroker()
		w.set("a", "value")
		w.sweep()

		b.down.Store(true)
		require.ErrorIs(t, w.Publish(t.Context()), errDown)
		b.down.Store(false)
		w.relay()
		w.relay()

		require.Len(t, b.queued, 1)
		require.JSONEq(t, `{"keys":["setting:a"]}`, string((<-b.queued)[0]))
	})
}

func TestRelayRetriesAfterAHandlerFails(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		w.set("a", "value")
		w.sweep()

		w.Handlers = []worker.Handler{func(context.Context, []cache.Key) error { panic("a bug") }}
		require.ErrorContains(t, w.Publish(t.Context()), "a bug")
		w.Handlers = []worker.Handler{func(context.Context, []cache.Key) error { return errDown }, w.note}
		require.ErrorIs(t, w.Publish(t.Context()), errDown)
		require.Len(t, w.handledKeys(), 1, "one handler's failure holds up no other")

		w.Handlers = []worker.Handler{w.note}
		w.relay()
		require.Len(t, w.handledKeys(), 2)
	})
}

func TestBulkChangeIsInvalidatedButNotPublished(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		require.Empty(t, w.get("a"))
		var others []cache.Key
		for i := range 1000 {
			others = append(others, w.settings.Key(fmt.Sprint(i)))
		}
		w.setAndCrash("a", "value", others...)

		w.relay()

		require.Equal(t, "value", w.get("a"))
		require.Empty(t, w.handledKeys())
	})
}

func TestRunningWorkerPublishesOnceTheBrokerIsBack(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		b := w.useBroker()
		b.down.Store(true)
		require.Empty(t, w.get("a"))
		w.setAndCrash("a", "value")

		w.run()
		w.sweep()
		require.Equal(t, "value", w.get("a"))
		require.Empty(t, w.handledKeys())

		b.queued <- [][]byte{[]byte("not Larder's")}
		b.down.Store(false)
		w.set("b", "value")
		require.Eventually(t, func() bool { return slices.Contains(w.handledKeys(), "setting:a") }, patience, 10*time.Millisecond)
	})
}

func TestPruneKeepsWhatIsStillNeeded(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		w.set("published", "value")
		w.relay()
		w.set("swept", "value")
		w.sweep()
		kept := w.shop.Cache.Swept()
		w.set("committed", "value")
		leftAfter := func(d time.Duration) [2]int {
			require.NoError(t, w.Prune(clock.With(t.Context(), func() time.Time { return time.Now().Add(d) })))
			return [2]int{w.rows(), w.shop.DB.Write.Batch.Query().CountX(t.Context())}
		}

		require.Equal(t, [2]int{2, 2}, leftAfter(50*time.Minute))
		require.Equal(t, [2]int{2, 1}, leftAfter(61*time.Minute))
		require.Equal(t, [2]int{2, 1}, leftAfter(23*time.Hour))
		require.Equal(t, [2]int{1, 1}, leftAfter(10_000*time.Hour))

		w.sweep()
		journal := worker.NewJournal(w.shop.DB)
		for after, want := range map[int64][]cache.Key{0: {cache.All}, kept: {"setting:committed"}} {
			keys, _, err := journal.Keys(t.Context(), after, w.shop.Cache.Swept(), 10)
			require.NoError(t, err)
			require.Equal(t, want, keys)
		}
	})
}
