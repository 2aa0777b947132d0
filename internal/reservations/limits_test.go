package reservations_test

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/reservations"
)

func (w *world) setPurchaseLimit(code string, limit int) {
	_, err := w.a.Catalog.Save(w.admin, catalog.Edit{Fields: catalog.Fields{Code: code, PurchaseLimit: graphql.OmittableOf(&limit)}})
	require.NoError(w.t, err)
}

// No worker runs, so the rows still have their old status.
func TestPurchaseLimitExcludesExpiredHoldsAndGroups(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		buyer, skuID := w.signIn("ann"), w.product("TEA", 10)
		w.setPurchaseLimit("TEA", 1)
		requireLimitReached := func() {
			_, err := w.b.Reservations.Reserve(buyer, purchase(skuID, 1))
			require.Equal(t, "LIMIT_REACHED", verdict(err))
		}

		w.hold(buyer, skuID)
		requireLimitReached()
		w.wait(ttl)

		seat, err := w.a.Reservations.Join(buyer, reservations.Joining{GroupBuyID: w.offer(skuID, 2, time.Hour), IdempotencyKey: rand.Text()})
		require.NoError(t, err)
		_, err = w.a.Reservations.Confirm(w.admin, seat.NodeID())
		require.NoError(t, err)
		requireLimitReached()
		w.wait(time.Hour)

		w.hold(buyer, skuID)
		requireLimitReached()
	})
}
