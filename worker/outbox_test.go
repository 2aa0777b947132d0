package worker_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"entgo.io/ent/dialect"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

func TestWriteInvalidatesAfterItsCommit(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		w.set("a", "old")
		ctx, hangUp := context.WithCancel(t.Context())
		require.NoError(t, w.Outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
			hangUp()
			err := w.store(ctx, tx, "a", "new")
			require.Equal(t, "old", w.get("a"))
			return err
		}))
		require.Equal(t, "new", w.get("a"))
	})
}

func TestQueuedWriteLeavesWithItsCaller(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		if w.shop.DB.Dialect != dialect.MySQL {
			t.Skip("SQLite runs one transaction at a time, so the rest cannot be seen to have begun")
		}
		var running errgroup.Group
		begun, finish := make(chan struct{}), make(chan struct{})
		for range database.WriteConnections {
			running.Go(func() error {
				return w.Outbox.Write(t.Context(), func(context.Context, *worker.Tx) error {
					begun <- struct{}{}
					<-finish
					return nil
				})
			})
			<-begun
		}

		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		defer time.AfterFunc(5*time.Second, func() { finish <- struct{}{} }).Stop() // A write that waits on would then run.
		err := w.Outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error { return w.store(ctx, tx, "a", "late") })
		close(finish)

		require.NoError(t, running.Wait())
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Empty(t, w.get("a"))
	})
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		result, err := worker.Result(t.Context(), w.Outbox, func(ctx context.Context, tx *worker.Tx) (int, error) {
			return 7, errors.Join(w.store(ctx, tx, "a", "new"), errDown)
		})
		require.ErrorIs(t, err, errDown)
		require.Zero(t, result)
		require.Empty(t, w.get("a"))
		require.Zero(t, w.rows())
	})
}

func TestRefusalInvalidatesWhatItSaw(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		require.Empty(t, w.get("a"))
		w.setAndCrash("a", "new")
		require.Empty(t, w.get("a"))

		require.ErrorIs(t, w.Outbox.Write(t.Context(), func(_ context.Context, tx *worker.Tx) error {
			tx.Saw(w.settings.Key("a"))
			return errDown
		}), errDown)

		require.Equal(t, "new", w.get("a"))
	})
}
