package restore_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/internal/namespace"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/worker"
)

func createAccount(t *testing.T, s *shop.Shop, handle string) accounts.Session {
	session, err := s.Accounts.Grant(t.Context(), accounts.Grant{Handle: handle})
	require.NoError(t, err)
	return session
}

func TestCheckOfAnUnchangedDatabaseWritesNothing(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s := e.Shop(t, testkit.Patient)
		for _, handle := range []string{"ann", "bob", "cyd"} {
			require.NoError(t, s.Restore.Check(t.Context()))
			createAccount(t, s, handle)
		}
		require.Equal(t, 3, s.DB.Write.Outbox.Query().CountX(t.Context()))
		require.EqualValues(t, 4, createAccount(t, s, "dan").AccountID)
	})
}

// No sweep has seen the lost write, so the journal cannot show that it is gone.
func TestLossOfOneUnsweptWriteIsDetected(t *testing.T) {
	e := testkit.Embedded(t)
	s := e.Shop(t, testkit.Patient)
	id := createAccount(t, s, "ann").AccountID
	require.NoError(t, s.Restore.Check(t.Context()))
	require.NoError(t, s.Cache.Sweep(t.Context()))
	require.NoError(t, s.Outbox.Write(t.Context(), func(ctx context.Context, tx *worker.Tx) error {
		tx.Changed(s.Accounts.Authors.Key(id))
		return tx.Account.UpdateOneID(id).SetName("Lost").Exec(ctx)
	}))
	readName := func(s *shop.Shop) string {
		author, err := s.Accounts.Authors.Get(t.Context(), id)
		require.NoError(t, err)
		return author.Name
	}
	require.Equal(t, "Lost", readName(s))
	_, err := s.DB.Write.ExecContext(t.Context(),
		"UPDATE accounts SET name = 'ann'; DELETE FROM outbox WHERE batch = 0; UPDATE sqlite_sequence SET seq = seq - 1 WHERE name = 'outbox'")
	require.NoError(t, err)
	restarted := e.Shop(t, testkit.Patient)
	require.Equal(t, "Lost", readName(restarted))

	require.NoError(t, restarted.Restore.Check(t.Context()))

	require.Equal(t, "ann", readName(restarted))
}

func TestRestoreOntoANewServerInheritsTheHistoryOnce(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		source, restored := e.Shop(t, testkit.Patient), e.NewDatabase(t).Shop(t, testkit.Patient)
		revokeInSourceOnly := func(handle string) (hash string) {
			c, err := source.Accounts.Authenticate(t.Context(), createAccount(t, source, handle).Token)
			require.NoError(t, err)
			require.NoError(t, source.Accounts.RevokeTokens(t.Context(), []string{c.TokenHash}))
			restored.DB.Write.Token.Create().SetID(c.TokenHash).SetAccountID(c.AccountID).SetUsedAt(0).ExecX(t.Context())
			return c.TokenHash
		}
		revokeInSourceOnly("ann")
		require.NoError(t, source.Restore.Check(t.Context()))
		_, err := restored.DB.UpdateSetting(t.Context(), namespace.ParentSetting, func(string) (string, error) { return source.Namespace, nil })
		require.NoError(t, err)

		require.NoError(t, restored.Restore.Check(t.Context()))
		laterHash := revokeInSourceOnly("bob")
		require.NoError(t, restored.Restore.Check(t.Context()))

		require.Equal(t, []string{laterHash}, restored.DB.Write.Token.Query().IDsX(t.Context()))
		require.Greater(t, createAccount(t, restored, "cyd").AccountID, int64(2))
	})
}

func TestBlockedSkipIsRetriedWithoutInvalidatingAgain(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		if e.Embedded() {
			t.Skip("SQLite has no metadata locks")
		}
		s := e.Shop(t, testkit.Patient)
		require.NoError(t, s.History.Record(t.Context(), history.Marks{"accounts": 50}, nil))
		countInvalidations := func() int { return s.DB.Write.Outbox.Query().CountX(t.Context()) }

		require.NoError(t, s.DB.Snapshot(t.Context(), func(dump *ent.Client) error {
			dump.Account.Query().ExistX(t.Context()) // This blocks an ALTER until the transaction ends.
			require.NoError(t, s.Restore.Check(t.Context()))
			before := countInvalidations()
			require.NoError(t, s.Restore.Check(t.Context()))
			require.Equal(t, before, countInvalidations())
			return nil
		}))
		require.NoError(t, s.Redis.Del(t.Context(), s.Namespace+":lock:skip-ids").Err()) // The retry interval is over.
		require.NoError(t, s.Restore.Check(t.Context()))

		require.EqualValues(t, 100_051, createAccount(t, s, "ann").AccountID)
	})
}
