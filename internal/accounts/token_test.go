package accounts_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/testkit"
)

const day = 24 * time.Hour

func TestTokenLastsThirtyDaysFromItsLastRecordedUse(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		a, b, issued := e.Shop(t, testkit.Patient), e.Shop(t, testkit.Patient), time.Now()
		after := func(d time.Duration) context.Context {
			return clock.With(t.Context(), func() time.Time { return issued.Add(d) })
		}
		grant := func() string {
			session, err := a.Accounts.Grant(after(0), accounts.Grant{Handle: "mei"})
			require.NoError(t, err)
			return session.Token
		}
		works := func(server *accounts.Accounts, token string, d time.Duration) bool {
			_, err := server.Authenticate(after(d), token)
			if f, ok := errors.AsType[*fault.Error](err); !ok || f.Code != fault.Unauthenticated {
				require.NoError(t, err)
			}
			return err == nil
		}
		writes := func() int { return a.DB.Write.Outbox.Query().CountX(t.Context()) }
		used, idle := grant(), grant()
		before := writes()

		require.True(t, works(a.Accounts, idle, 23*time.Hour))
		require.True(t, works(b.Accounts, used, 23*time.Hour))
		require.Equal(t, before, writes(), "a use within a day is not recorded")
		require.True(t, works(a.Accounts, used, 29*day))
		require.True(t, works(b.Accounts, used, 29*day+23*time.Hour))
		require.Equal(t, before+1, writes(), "a use is recorded once a day, over all servers")

		require.False(t, works(a.Accounts, idle, 30*day+time.Second), "though it is cached")
		require.NoError(t, a.Accounts.Pruning().Run(after(32*day)))
		stored := a.DB.Write.Token.Query().IDsX(t.Context())
		require.Len(t, stored, 1)
		require.NotContains(t, stored[0], used)

		require.True(t, works(b.Accounts, used, 59*day))
		require.False(t, works(a.Accounts, used, 89*day+time.Second))
	})
}
