package worker_test

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/worker"
)

func withRowLocks(t *testing.T, test func(*testing.T, testkit.Engines)) {
	t.Parallel()
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		if e.Embedded() {
			t.Skip("SQLite has no row locks")
		}
		t.Parallel()
		test(t, e)
	})
}

func lockLedger(ctx context.Context, tx *ent.Client) error {
	_, err := tx.Ledger.Query().Where(database.ForUpdate).Only(ctx)
	return err
}

func TestFrozenProcessHoldsALockOnlyOnce(t *testing.T) {
	withRowLocks(t, func(t *testing.T, e testkit.Engines) {
		frozen, live := e.Shop(t, testkit.Patient), e.Shop(t, testkit.Patient)
		var transactions, begun sync.WaitGroup
		var acquiredCount atomic.Int32
		outcomes, thaw := make(chan error, 3), make(chan struct{})
		defer transactions.Wait()
		defer close(thaw)
		begun.Add(cap(outcomes))
		for range cap(outcomes) {
			transactions.Go(func() {
				_ = frozen.DB.Transact(t.Context(), func(tx *ent.Client) error { // The server has closed its connection by the end.
					begun.Done()
					begun.Wait()
					err := lockLedger(t.Context(), tx)
					if err == nil {
						acquiredCount.Add(1)
					}
					outcomes <- err
					<-thaw
					return errDown
				})
			})
		}
		require.NoError(t, <-outcomes)

		require.NoError(t, live.Outbox.Write(t.Context(), func(ctx context.Context, tx *worker.Tx) error { return lockLedger(ctx, tx.Client) }))

		require.EqualValues(t, 1, acquiredCount.Load())
	})
}

func TestBlockedWritesLeaveConnectionsForOthers(t *testing.T) {
	withRowLocks(t, func(t *testing.T, e testkit.Engines) {
		s := e.Shop(t, testkit.Patient)
		other, err := sql.Open("mysql", e.MySQLDSN)
		require.NoError(t, err)
		defer other.Close()
		holder, err := other.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		_, err = holder.ExecContext(t.Context(), "UPDATE ledgers SET last_change = 1")
		require.NoError(t, err)

		const kindLimit = 8
		var writes errgroup.Group
		var retryingCount, timedOutCount, limitedCount atomic.Int32
		start := func(outbox *worker.Outbox, counter *atomic.Int32) {
			isRetry := false
			writes.Go(func() error {
				return outbox.Write(t.Context(), func(ctx context.Context, tx *worker.Tx) error {
					if isRetry {
						retryingCount.Add(1)
						defer retryingCount.Add(-1)
					} else {
						defer counter.Add(1)
					}
					isRetry = true
					return lockLedger(ctx, tx.Client)
				})
			})
		}
		limited := s.Outbox.WithLimit(kindLimit)
		for range database.WriteConnections {
			start(limited, &limitedCount)
			start(s.Outbox, &timedOutCount)
		}
		require.Eventually(t, func() bool {
			return timedOutCount.Load() == database.WriteConnections && limitedCount.Load() >= kindLimit
		}, patience, time.Millisecond)

		require.NoError(t, s.Outbox.InvalidateAll(t.Context()))
		require.LessOrEqual(t, retryingCount.Load(), int32(4))
		require.EqualValues(t, kindLimit, limitedCount.Load())
		require.NoError(t, holder.Rollback())
		require.NoError(t, writes.Wait())
	})
}
