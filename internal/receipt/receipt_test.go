package receipt_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/worker"
)

// note stores a row under the request, unless it is a retry, and returns the first attempt's name.
func note(ctx context.Context, s *shop.Shop, r receipt.Request, name string, refusal error) (string, error) {
	return worker.Result(ctx, s.Worker(nil).Outbox, func(ctx context.Context, tx *worker.Tx) (string, error) {
		return receipt.Once(ctx, tx, r, func() (string, error) {
			return name, errors.Join(refusal, tx.Setting.Create().SetID(name).SetContent("").Exec(ctx))
		})
	})
}

func TestKeyRunsItsWriteOnce(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s, request := e.Shop(t), receipt.Request{Key: new("key"), AccountID: 1, Operation: "add", Input: 5}
		result := func(r receipt.Request, name string) string {
			result, err := note(t.Context(), s, r, name, nil)
			require.NoError(t, err)
			return result
		}
		pruneAfter := func(days int) {
			require.NoError(t, receipt.Pruning(s.DB).Run(clock.With(t.Context(), func() time.Time { return time.Now().AddDate(0, 0, days) })))
		}

		_, err := note(t.Context(), s, request, "refused", errors.ErrUnsupported)
		require.ErrorIs(t, err, errors.ErrUnsupported)
		require.Equal(t, "first 🍅", result(request, "first 🍅"))
		require.Equal(t, "first 🍅", result(request, "retry"))

		for name, other := range map[string]receipt.Request{
			"account":   {Key: new("key"), AccountID: 2, Operation: "add", Input: 5},
			"operation": {Key: new("key"), AccountID: 1, Operation: "remove", Input: 5},
			"spelling":  {Key: new("KEY"), AccountID: 1, Operation: "add", Input: 5},
			"no key":    {AccountID: 1, Operation: "add", Input: 5},
		} {
			require.Equal(t, name, result(other, name))
		}

		changed := request
		changed.Input = 6
		_, err = note(t.Context(), s, changed, "changed", nil)
		refusals, err := fault.Split(err)
		require.NoError(t, err)
		require.Len(t, refusals, 1)
		require.Equal(t, fault.Conflict, refusals[0].Code)

		pruneAfter(29)
		require.Equal(t, "first 🍅", result(request, "late"))
		pruneAfter(31)
		require.Equal(t, "too late", result(request, "too late"))
	})
}

func TestRacingFirstAttemptsAgree(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s, results := e.Shop(t), []string{"a", "b", "c", "d", "e", "f"}
		var attempts errgroup.Group
		for i, name := range results {
			attempts.Go(func() (err error) {
				results[i], err = note(t.Context(), s, receipt.Request{Key: new("key")}, name, nil)
				return err
			})
		}
		require.NoError(t, attempts.Wait())
		written := s.DB.Read.Setting.Query().OnlyIDX(t.Context())
		for _, result := range results {
			require.Equal(t, written, result)
		}
	})
}
