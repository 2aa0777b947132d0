package cache_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func TestValuesLiveTwoDaysAndUpToTenHours(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		ids := sequence(100)
		for _, id := range ids {
			w.commit(id, "value")
		}
		_, err := w.process(func(o *cache.Options) { o.Lifetime = 0 }).GetMany(t.Context(), ids)
		require.NoError(t, err)

		var ttls []time.Duration
		for _, id := range ids {
			ttls = append(ttls, w.ttl(id))
		}
		require.InDelta(t, 49.5, slices.Min(ttls).Hours(), 1.6)
		require.InDelta(t, 56.5, slices.Max(ttls).Hours(), 1.5)
	})
}

func TestMemoryHitsRenewValuesAndNothingElse(t *testing.T) {
	const hot, unread, leased, absent = 1, 2, 3, 4
	const short = time.Minute
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.process(func(o *cache.Options) { o.Lifetime = 90 * time.Second })
		for _, id := range sequence(4) {
			w.commit(id, "value")
		}
		_, err := p.Entries(t.Context(), sequence(4), cache.Asked)
		require.NoError(t, err)
		w.do("pexpire", w.key(unread), short.Milliseconds())
		w.do("set", w.key(leased), "Lease", "px", short.Milliseconds())
		w.do("set", w.key(absent), "A", "px", short.Milliseconds())
		p.read(leased)
		p.read(absent)

		for range 2 { // The second renewal shows that the first is over.
			w.do("pexpire", w.key(hot), short.Milliseconds())
			p.read(hot)
			require.Eventually(t, func() bool { return w.ttl(hot) > short }, patience, 5*time.Millisecond)
		}

		require.EqualValues(t, 1, w.loads.Load())
		for _, id := range []int64{unread, leased, absent} {
			require.LessOrEqual(t, w.ttl(id), short, "row %d", id)
		}
	})
}
