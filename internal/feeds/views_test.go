package feeds_test

import (
	"context"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
)

func TestRecentViewsCountMore(t *testing.T) {
	onEachEngine(t, 6, func(t *testing.T, w *world) {
		require.Equal(t, down(6, 1), w.refresh(guest, 10), "with no views, the latest")

		w.view(w.a, 1, 10)
		w.view(w.b, 2, 7)
		w.flush()
		require.Equal(t, []int64{1, 2, 6, 5, 4, 3}, w.refresh(guest, 10))

		w.pass(2 * feeds.HalfLife) // They are now worth 2.5 and 1.75.
		w.view(w.a, 3, 3)
		w.view(w.a, 4, 2)
		w.view(w.a, 5, 1)
		w.flush()
		require.Equal(t, []int64{3, 1, 4, 2, 5, 6}, w.refresh(guest, 10))

		w.view(w.a, 2, 1)
		w.flush()
		require.Equal(t, []int64{3, 2, 1, 4, 5, 6}, w.refresh(guest, 10))

		w.pass(100 * 365 * 24 * time.Hour) // No weight overflows.
		w.view(w.a, 6, 1)
		w.view(w.a, 5, 2)
		w.flush()
		require.Equal(t, []int64{5, 6, 3, 2, 1, 4}, w.refresh(guest, 10))
		require.Equal(t, 10, w.published(1), "counts do not decay")
	})
}

func TestRepeatsCountOnce(t *testing.T) {
	onEachEngine(t, 1, func(t *testing.T, w *world) {
		from := func(accountID int64, address string) context.Context {
			return caller.WithAddress(w.as(accountID), netip.MustParseAddr(address))
		}
		for range 2 {
			for _, s := range []*shop.Shop{w.a, w.b} {
				for _, ctx := range []context.Context{
					from(mei, "192.0.2.1"), from(mei, "192.0.2.2"),
					from(oliver, "192.0.2.1"),
					from(guest, "192.0.2.1"), from(guest, "::ffff:192.0.2.1"),
					from(guest, "2001:db8::1"), from(guest, "2001:db8::2"),
					from(guest, "2001:db8:0:1::1"),
				} {
					require.NoError(t, s.Feeds.RecordView(ctx, "cookbook_1"))
				}
			}
			require.Equal(t, 5, w.published(1))
		}
	})
}

func TestServersThatFlushTogetherLoseNoView(t *testing.T) {
	onEachEngine(t, 5, func(t *testing.T, w *world) {
		for round := range int64(10) {
			var flushes errgroup.Group
			w.view(w.a, 1+round/2, 2)
			w.view(w.b, 1+round/2, 3)
			flushes.Go(func() error { return w.a.Feeds.Flush(w.as(guest)) })
			flushes.Go(func() error { return w.b.Feeds.Flush(w.as(guest)) })
			require.NoError(t, flushes.Wait())
		}
		for _, id := range down(5, 1) {
			require.Equal(t, 10, w.published(id))
		}
	})
}

func TestATallyRemembersOnlyItsLatestViewers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testkit.Embedded(t), 1)
	again := func() int {
		require.NoError(t, w.a.Feeds.RecordView(w.as(mei), "cookbook_1"))
		return w.published(1)
	}
	require.Equal(t, 1, again())
	w.view(w.a, 1, feeds.RememberedViewers-1)
	require.Equal(t, feeds.RememberedViewers, again())
	w.view(w.a, 1, 1)
	w.flush()
	require.Equal(t, feeds.RememberedViewers+2, again())
}

func TestCountsChangeOnlyAtIntervals(t *testing.T) {
	onEachEngine(t, 1, func(t *testing.T, w *world) {
		require.Zero(t, w.viewCount(1))
		w.view(w.a, 1, 2)
		require.Zero(t, w.a.DB.Read.Tally.Query().CountX(t.Context()), "a view writes nothing")
		w.flush()
		require.Equal(t, 2, w.viewCount(1), "the first views show at once")

		w.pass(-time.Hour) // However slowly this runs, the next are too soon.
		w.view(w.a, 1, 3)
		w.flush()
		require.NoError(t, w.a.Feeds.Publishing().Run(w.as(guest)))
		require.Equal(t, 2, w.viewCount(1))
		w.pass(time.Hour)
		require.Equal(t, 5, w.published(1))
	})
}

func TestViewsGoWithTheirCookbook(t *testing.T) {
	onEachEngine(t, 3, func(t *testing.T, w *world) {
		w.view(w.a, 1, 2)
		require.Equal(t, 2, w.published(1))
		w.view(w.b, 1, 1)
		w.remove(1)
		require.Equal(t, down(3, 2), w.refresh(guest, 2))
		require.Zero(t, w.published(1))

		for _, nodeID := range []string{"cookbook_1", "cookbook_9", "sku_2", ""} {
			refusals, err := fault.Split(w.a.Feeds.RecordView(w.as(mei), nodeID))
			require.NoError(t, err)
			require.Equal(t, fault.NotFound, refusals[0].Code)
		}
	})
}

func TestAFailedFlushKeepsWhatItHad(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testkit.Embedded(t), 4)
	w.view(w.b, 1, 2)
	require.Equal(t, down(4, 3), w.refresh(mei, 2))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	require.Error(t, w.b.Feeds.Flush(ended))

	w.b.Feeds.Run(ended) // It flushes as it stops.
	require.Equal(t, 2, w.viewCount(1))
	require.Equal(t, []int64{1, 2, 4, 3}, w.refresh(mei, 4))
}

func TestAFullBufferTurnsViewsAway(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testkit.Embedded(t), 1)
	ctx, err := w.a.Cache.CatchUp(t.Context())
	require.NoError(t, err)
	var accepted int64
	for ; err == nil && accepted < 2*feeds.BufferLimit; accepted++ {
		err = w.a.Feeds.RecordView(caller.With(ctx, caller.Caller{AccountID: accepted + 1}), "cookbook_1")
	}
	requireFault(t, err, fault.Unavailable, "Too many views")
	require.Equal(t, feeds.BufferLimit, w.published(1))
	w.view(w.a, 1, 1)
}

func TestTheLatestFollowAFullRanking(t *testing.T) {
	onEachEngine(t, 1100, func(t *testing.T, w *world) {
		ctx, err := w.a.Cache.CatchUp(w.as(mei))
		require.NoError(t, err)
		_, err = w.a.Cookbooks.Cards.GetMany(ctx, down(1050, 1)) // One query, to keep the test short.
		require.NoError(t, err)
		for _, nodeID := range recommendations(mei, down(1050, 1)...).CookbookIDs {
			require.NoError(t, w.a.Feeds.RecordView(ctx, nodeID))
		}
		w.flush()
		require.Equal(t, slices.Concat(down(1050, 51), down(1100, 1051), down(50, 1)), w.rest(w.b, guest, nil))
	})
}
