package database_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/testkit"
)

// inTwoProcesses gives a test two handles on one migrated database.
func inTwoProcesses(t *testing.T, test func(t *testing.T, a, b *database.DB)) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		e.DataDir = filepath.Join(e.DataDir, "食品 100% #1")
		a := e.Database(t)
		_, err := a.Migrate(t.Context())
		require.NoError(t, err)
		test(t, a, e.Database(t))
	})
}

func appendDot(content string) (string, error) { return content + ".", nil }

func TestConcurrentUpdatesOfANewRowAllCount(t *testing.T) {
	inTwoProcesses(t, func(t *testing.T, a, b *database.DB) {
		var writers errgroup.Group
		for _, db := range []*database.DB{a, b, a, b, a, b} {
			writers.Go(func() error { _, err := db.UpdateSetting(t.Context(), "dots", appendDot); return err })
		}
		require.NoError(t, writers.Wait())
		dots, err := a.Setting(t.Context(), "dots")
		require.NoError(t, err)
		require.Equal(t, "......", dots)
	})
}

func TestLoserOfAnInsertRaceStartsAgain(t *testing.T) {
	inTwoProcesses(t, func(t *testing.T, a, b *database.DB) {
		if a.Dialect != "mysql" {
			t.Skip("SQLite runs one transaction at a time")
		}
		ctx, attempts := t.Context(), 0
		require.NoError(t, a.Transact(ctx, func(tx *ent.Client) error {
			if attempts++; tx.Setting.Query().ExistX(ctx) {
				return nil
			}
			b.Write.Setting.Create().SetID("name").SetContent("winner").ExecX(ctx)
			return tx.Setting.Create().SetID("name").SetContent("loser").Exec(ctx)
		}))
		require.Equal(t, 2, attempts)
	})
}

func TestFailedCommitIsUnknownAndNotRetried(t *testing.T) {
	inTwoProcesses(t, func(t *testing.T, db, _ *database.DB) {
		ctx, cancel := context.WithCancel(t.Context())
		attempts := 0
		err := db.Transact(ctx, func(*ent.Client) error { attempts++; cancel(); return nil })
		require.ErrorIs(t, err, database.ErrCommitUnknown)
		require.True(t, database.IsUnavailable(err))
		require.Equal(t, 1, attempts)
	})
}

func TestPanicRollsBack(t *testing.T) {
	inTwoProcesses(t, func(t *testing.T, db, _ *database.DB) {
		require.Panics(t, func() {
			require.NoError(t, db.Transact(t.Context(), func(tx *ent.Client) error {
				tx.Setting.Create().SetID("dots").SetContent("lost").ExecX(t.Context())
				panic("a bug")
			}))
		})
		dots, err := db.UpdateSetting(t.Context(), "dots", appendDot)
		require.NoError(t, err)
		require.Equal(t, ".", dots)
	})
}

func TestSnapshotNeitherSeesNorBlocksLaterWrites(t *testing.T) {
	inTwoProcesses(t, func(t *testing.T, a, b *database.DB) {
		require.NoError(t, a.Snapshot(t.Context(), func(snapshot *ent.Client) error {
			require.Zero(t, snapshot.Setting.Query().CountX(t.Context()))
			_, err := b.UpdateSetting(t.Context(), "dots", appendDot)
			require.Zero(t, snapshot.Setting.Query().CountX(t.Context()))
			return err
		}))
		require.Equal(t, 1, a.Read.Setting.Query().CountX(t.Context()))
	})
}

func TestLockHasOneHolder(t *testing.T) {
	inTwoProcesses(t, func(t *testing.T, a, b *database.DB) {
		holds := func(lock database.Lock, wait time.Duration) bool {
			held, err := lock.Hold(t.Context(), wait)
			require.NoError(t, err)
			return held
		}
		first, second, other := a.Lock("duty"), b.Lock("duty"), b.Lock("other")
		require.True(t, holds(first, 0))
		require.True(t, holds(first, 0))
		require.False(t, holds(second, 0))
		require.True(t, holds(other, 0))

		require.NoError(t, first.Close())
		require.True(t, holds(second, 30*time.Second))
		require.NoError(t, errors.Join(second.Close(), other.Close()))
	})
}

func TestBadDSNIsRefusedWithoutQuotingItsPassword(t *testing.T) {
	for _, dsn := range []string{"mysql://user:secret@127.0.0.1:1", "user:secret@tcp(127.0.0.1:1)/", "user:secret@127.0.0.1:1/shop"} {
		_, err := database.OpenMySQL(t.Context(), dsn, testkit.Logger(t))
		require.ErrorContains(t, err, "must look like")
		require.NotContains(t, fmt.Sprint(err), "secret")
	}
}

func TestHealthChecksOpenABoundedNumberOfConnections(t *testing.T) {
	inTwoProcesses(t, func(t *testing.T, db, _ *database.DB) {
		if db.Dialect != "mysql" {
			t.Skip("SQLite's locks use no connection")
		}
		for _, name := range []string{"a", "b", "c"} { // Each lock keeps a connection of the pool that Ping uses.
			lock := db.Lock(name)
			_, err := lock.Hold(t.Context(), 0)
			require.NoError(t, err)
			defer lock.Close()
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		require.ErrorIs(t, db.Ping(ctx), context.DeadlineExceeded)
	})
}
