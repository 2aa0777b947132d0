package restore

import (
	"context"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/worker"
)

const (
	// idMargin exceeds the ids that a table can generate between two checks, which the marks do not have.
	idMargin = 100_000
	// Each attempt that waits for a long transaction blocks the table's other users for a second.
	skipRetryInterval = 30 * time.Second
)

func (m *Monitor) revokeTokens(ctx context.Context) error {
	return m.History.ScanRevocations(ctx, func(hashes []string) error { return m.RevokeTokens(ctx, hashes) })
}

// undoRestore revokes tokens again, raises the ledger's counters to the marks, and invalidates everything.
func (m *Monitor) undoRestore(ctx context.Context, marks history.Marks) error {
	if err := m.revokeTokens(ctx); err != nil {
		return err
	}
	return m.Outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		ledger, err := tx.Ledger.Query().Where(database.ForUpdate).Only(ctx)
		if err != nil {
			return err
		}
		marks.Raise(ledger)
		tx.Changed(cache.All)
		return tx.Ledger.Update().SetLastReservation(ledger.LastReservation).SetLastGroup(ledger.LastGroup).SetLastChange(ledger.LastChange).Exec(ctx)
	})
}

func planSkips(counters, marks history.Marks) history.Marks {
	skips := history.Marks{}
	for _, table := range countedTables {
		skips[table] = max(counters[table], marks[table]) + idMargin
	}
	return skips
}

// skipIDs leaves in pendingSkips the tables for which it fails.
func (m *Monitor) skipIDs(ctx context.Context, counters, pendingSkips history.Marks) {
	for table, lastID := range pendingSkips {
		if counters[table] < lastID {
			if err := m.DB.SkipIDs(ctx, table, lastID); err != nil {
				m.Logger.Warn("cannot skip the ids that were issued before the restore; will retry", "table", table, "error", err)
				continue
			}
		}
		delete(pendingSkips, table)
	}
}
