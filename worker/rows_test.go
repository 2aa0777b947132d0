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

// makeKeys returns keys of 100 bytes each.
func makeKeys(count int) (keys []cache.Key) {
	for i := range count {
		keys = append(keys, cache.Key(fmt.Sprintf("other:%094d", i)))
	}
	return keys
}

func TestRowLargerThanMySQLsSortBufferStopsNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		for range 3 {
			require.NoError(t, w.Outbox.Write(t.Context(), func(ctx context.Context, tx *worker.Tx) error {
				tx.Changed(makeKeys(5000)...)
				return tx.Follows(ctx, "subject")
			}))
			w.set("a", "value")
		}

		w.relay()

		require.Equal(t, []cache.Key{"setting:a"}, w.handledKeys())
		require.Zero(t, w.rows())
	})
}

func TestWriteWithTooManyKeysForARowInvalidatesEverything(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		require.NoError(t, w.Outbox.Write(t.Context(), func(_ context.Context, tx *worker.Tx) error {
			tx.Changed(makeKeys(30_000)...)
			return nil
		}))
		require.Equal(t, []cache.Key{cache.All}, w.shop.DB.Write.Outbox.Query().OnlyX(t.Context()).CacheKeys)
	})
}

func TestUndecodableRowInvalidatesEverything(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		require.Empty(t, w.get("a"))
		w.setAndCrash("a", "new")
		_, err := w.shop.DB.Write.ExecContext(t.Context(), `UPDATE outbox SET cache_keys = '{"not": "a list"}'`)
		require.NoError(t, err)

		w.relay()

		require.Equal(t, "new", w.get("a"))
		require.Zero(t, w.rows())
	})
}

func TestRowThatHandlersFailOnHoldsUpNoOther(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		w.Handlers = []worker.Handler{func(ctx context.Context, keys []cache.Key) error {
			if slices.Contains(keys, "setting:bad") {
				return errDown
			}
			return w.note(ctx, keys)
		}}
		start := time.Now()
		after := func(delay time.Duration) context.Context {
			return clock.With(t.Context(), func() time.Time { return start.Add(delay) })
		}
		for _, name := range []string{"a", "bad", "c"} {
			w.set(name, "value")
		}
		w.sweep()

		require.ErrorIs(t, w.Publish(after(0)), errDown)
		require.ElementsMatch(t, []cache.Key{"setting:a", "setting:c"}, w.handledKeys())
		require.Equal(t, 1, w.rows())

		require.NoError(t, w.Publish(after(time.Hour)))
		require.Zero(t, w.rows())
	})
}
