package batch_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/batch"
)

func TestCallsThatArriveDuringABatchShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var batches [][]int
		outcomes, results := make(chan error), make([]error, 6)
		q := batch.NewQueue(3, func(ctx context.Context, items []int) error {
			batches = append(batches, items)
			return errors.Join(<-outcomes, ctx.Err())
		})
		ctx, hangUp := context.WithCancel(t.Context())
		for i := range results {
			go func() { results[i] = q.Do(ctx, i) }()
			synctest.Wait()
		}
		hangUp()
		for _, outcome := range []error{nil, errors.ErrUnsupported, nil} {
			outcomes <- outcome
		}
		synctest.Wait()

		require.Equal(t, [][]int{{0}, {1, 2, 3}, {4, 5}}, batches)
		for i, err := range results {
			require.Equal(t, 1 <= i && i <= 3, err != nil, "call %d: %v", i, err)
			require.NotErrorIs(t, err, context.Canceled)
		}
		require.ErrorIs(t, q.Do(ctx, 6), context.Canceled, "a caller that has left is not queued")
	})
}

func TestPanicFailsOnlyItsBatch(t *testing.T) {
	q := batch.NewQueue(1, func(_ context.Context, items []string) error {
		if items[0] != "" {
			panic(items[0])
		}
		return nil
	})
	require.ErrorContains(t, q.Do(t.Context(), "broken"), "broken")
	require.NoError(t, q.Do(t.Context(), ""))
}
