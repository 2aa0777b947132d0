// Package restore detects that the database's contents were replaced, by a
// switchover, a restore or lost commits, and undoes what it can of the effects.
package restore

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/worker"
)

const (
	pollInterval = time.Second
	probeTimeout = 2 * time.Second
	checkTimeout = time.Minute
	exitTimeout  = time.Second
)

// Monitor runs in every process that writes or caches.
type Monitor struct {
	DB      *database.DB
	Cache   *cache.Cache
	Outbox  *worker.Outbox
	History *history.History
	Locks   *worker.Locks
	Logger  *slog.Logger
	// RevokeTokens deletes those of the tokens that exist.
	RevokeTokens func(ctx context.Context, hashes []string) error
}

// During calls [Monitor.Check] before and after work. Meanwhile it follows the primary,
// and takes turns with the other processes to check again.
func (m *Monitor) During(ctx context.Context, work func() error) error {
	m.checkAndLog(ctx)
	// Requests are still being finished after ctx has ended.
	detached := context.WithoutCancel(ctx)
	polling, stop := context.WithCancel(detached)
	var loops sync.WaitGroup
	var epochs handledEpochs
	loops.Go(func() {
		poll(polling, probeTimeout, func(ctx context.Context) { _ = m.DB.ProbePrimary(ctx) }) // The cache reports a database that is down.
	})
	loops.Go(func() { poll(polling, checkTimeout, func(ctx context.Context) { m.invalidateOldEpoch(ctx, &epochs) }) })
	loops.Go(func() {
		poll(polling, checkTimeout, func(ctx context.Context) {
			if !m.DB.IsReadOnly() && m.Locks.Elect(ctx, "restore", pollInterval*9/10) {
				m.checkAndLog(ctx)
			}
		})
	})
	defer func() {
		stop()
		loops.Wait()
		ctx, cancel := context.WithTimeout(detached, exitTimeout)
		defer cancel()
		m.invalidateOldEpoch(ctx, &epochs)
		m.checkAndLog(ctx)
	}()
	return work()
}

func (m *Monitor) checkAndLog(ctx context.Context) {
	if err := m.Check(ctx); err != nil {
		m.Logger.Debug("cannot check for a restore", "error", err) // The next check tries again.
	}
}

// handledEpochs is the last [database.DB.Epoch] for which each kind of invalidation succeeded.
type handledEpochs struct{ direct, durable int64 }

// invalidateOldEpoch is each process's own job: until it left the old primary, it
// could store values from there, whatever others had invalidated before.
func (m *Monitor) invalidateOldEpoch(ctx context.Context, handled *handledEpochs) {
	epoch := m.DB.Epoch()
	// A fenced process has no outbox.
	if epoch != handled.direct && m.Cache.Invalidate(ctx, cache.All) == nil {
		handled.direct = epoch
	}
	if epoch != handled.durable && m.Outbox.InvalidateAll(ctx) == nil {
		*handled = handledEpochs{epoch, epoch}
	}
}

func poll(ctx context.Context, timeout time.Duration, work func(context.Context)) {
	for ticks := time.Tick(pollInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		bounded, cancel := context.WithTimeout(ctx, timeout)
		work(bounded)
		cancel()
	}
}
