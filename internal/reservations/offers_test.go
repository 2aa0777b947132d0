package reservations_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/shop"
)

func (w *world) nextYear(skuID int64) groups.Terms {
	start := w.now().Add(365 * 24 * time.Hour)
	return groups.Terms{SkuID: ids.Sku.Format(skuID), Price: "0.5", Seats: 2, StartsAt: start, EndsAt: start.Add(1e5 * time.Hour), GroupSeconds: 60}
}

func TestLaterOffersCannotHideAnOpenOne(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea := w.product("TEA", 1)
		open := w.offer(tea, 2, time.Hour)
		create := func(s *shop.Shop) string {
			_, err := s.Groups.Create(w.admin, w.nextYear(tea))
			return verdict(err)
		}
		for range 98 {
			require.Empty(t, create(w.a))
		}
		verdicts := make([]string, 4)
		var racing sync.WaitGroup
		for i, s := range []*shop.Shop{w.a, w.b, w.a, w.b} {
			racing.Go(func() { verdicts[i] = create(s) })
		}
		racing.Wait()
		require.ElementsMatch(t, []string{"", "LIMIT_REACHED", "LIMIT_REACHED", "LIMIT_REACHED"}, verdicts)

		schedule, err := w.b.Groups.Schedules.Get(w.admin, tea)
		require.NoError(t, err)
		require.Equal(t, open, schedule.Current(w.admin).NodeID())

		_, err = w.a.Groups.End(w.admin, open)
		require.NoError(t, err)
		require.Empty(t, create(w.a), "an offer that was ended makes room")
		w.wait(2e5 * time.Hour)
		require.Empty(t, create(w.a), "so does one that has run out")
	})
}

func TestOfferEndedEarlyDoesNotEndBeforeItStarts(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		id, err := w.a.Groups.Create(w.admin, w.nextYear(w.product("TEA", 1)))
		require.NoError(t, err)
		_, err = w.a.Groups.End(w.admin, ids.GroupBuy.Format(id))
		require.NoError(t, err)
		offer, err := w.b.Groups.Offers.Get(w.admin, id)
		require.NoError(t, err)
		require.Equal(t, w.now(), offer.StartsAt)
		require.Equal(t, w.now(), offer.EndsAt)
	})
}
