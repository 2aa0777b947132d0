package restore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/ent/groupbuy"
	"github.com/larder/larder/ent/outbox"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/internal/namespace"
)

// settleDelay is how long the tables must stay the same before a load counts as
// finished. A write into a table that has just been created could make the load fail.
const settleDelay = 500 * time.Millisecond

const maxPasses = 3

// countedTables generate the ids that clients see. The outbox's ids show the loss of any write.
var countedTables = []string{account.Table, cookbook.Table, sku.Table, groupbuy.Table, outbox.Table}

// databaseState is what a restore changes.
type databaseState struct {
	counters history.Marks
	// fingerprint covers the server, and when each table was created.
	fingerprint string
}

func (m *Monitor) readState(ctx context.Context) (databaseState, error) {
	serverID, _ := m.DB.Server()
	tables, err := m.DB.Tables(ctx)
	if err != nil {
		return databaseState{}, err
	}
	ledger, err := m.DB.Write.Ledger.Query().Only(ctx)
	if err != nil {
		return databaseState{}, err
	}
	counters := history.OfLedger(ledger)
	for _, table := range countedTables {
		counters[table] = tables[table].LastID
	}
	creationTimes := map[string]int64{}
	for name, table := range tables {
		creationTimes[name] = table.CreatedAt
	}
	return databaseState{counters, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, serverID, creationTimes)))}, nil
}

// isBehind leaves out the tables whose loss is already known.
func (s databaseState) isBehind(marks, pendingSkips history.Marks) bool {
	for counter, value := range s.counters {
		if value < marks[counter] && pendingSkips[counter] == 0 {
			return true
		}
	}
	return false
}

// Check compares the database with its history. If the database has lost writes, or has tables that were
// created anew, it revokes tokens again, invalidates everything, and skips the ids that were issued.
func (m *Monitor) Check(ctx context.Context) error {
	// A recovery may rebuild tables itself. Left to the next check, that would invalidate a cache that was warmed since.
	for range maxPasses {
		if isUnchanged, err := m.checkOnce(ctx); isUnchanged || err != nil {
			return err
		}
	}
	return errors.New("the database is still changing")
}

func (m *Monitor) checkOnce(ctx context.Context) (isUnchanged bool, err error) {
	last, err := m.History.Checkpoint(ctx)
	if err == nil && last.Fingerprint == "" {
		err = m.inheritHistory(ctx)
	}
	if err != nil {
		return false, err
	}
	// The marks are read first, so a counter can be lower only if it has gone back.
	marks, err := m.History.Marks(ctx)
	if err != nil {
		return false, err
	}
	state, err := m.readState(ctx)
	if err != nil {
		return false, err
	}

	isBehind := state.isBehind(marks, last.PendingSkips)
	isReplaced := last.Fingerprint != "" && last.Fingerprint != state.fingerprint
	if isReplaced {
		time.Sleep(settleDelay)
		if later, err := m.readState(ctx); err != nil || later.fingerprint != state.fingerprint {
			return false, err
		}
	}
	if isBehind || isReplaced {
		m.Logger.Warn("the database was restored or replaced; invalidating every cached value", "lostWrites", isBehind)
		if err := m.undoRestore(ctx, marks); err != nil {
			return false, err
		}
	}

	next := history.Checkpoint{Fingerprint: state.fingerprint, PendingSkips: last.PendingSkips}
	if isBehind {
		next.PendingSkips = planSkips(state.counters, marks)
	}
	if isBehind || (len(next.PendingSkips) > 0 && m.Locks.Elect(ctx, "skip-ids", skipRetryInterval)) {
		m.skipIDs(ctx, state.counters, next.PendingSkips)
	}
	return !isBehind && !isReplaced, errors.Join(m.History.Record(ctx, state.counters, nil), m.History.SetCheckpoint(ctx, next))
}

// inheritHistory is for a database that was loaded from another's dump. That is a copy or a restore onto
// a new server, which nothing tells apart, so it takes over the other's history up to now.
func (m *Monitor) inheritHistory(ctx context.Context) error {
	parents, err := m.DB.Setting(ctx, namespace.ParentSetting)
	if err != nil || parents == "" {
		return err
	}
	for parent := range strings.FieldsSeq(parents) {
		if err := m.History.Inherit(ctx, parent); err != nil {
			return err
		}
	}
	if err := m.revokeTokens(ctx); err != nil {
		return err
	}
	_, err = m.DB.UpdateSetting(ctx, namespace.ParentSetting, func(string) (string, error) { return "", nil })
	return err
}
