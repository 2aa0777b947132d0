package feeds_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
)

// walker is one walk in progress, and what it owes.
type walker struct {
	accountID   int64
	after       *string
	owed, given map[int64]bool
	// marked is what the account had been shown when the walk began.
	marked    map[int64]bool
	repeating bool
}

// Walks take turns with every kind of write, while another goroutine makes new rankings.
func TestWalksGiveEachCookbookOnce(t *testing.T) {
	const initial, walks = 230, 12
	onEachEngine(t, initial, func(t *testing.T, w *world) {
		r := rand.New(rand.NewPCG(5, uint64(len(w.engines.Name))))
		live := map[int64]bool{}
		for _, id := range down(initial, 1) {
			live[id] = true
		}
		anyLive := func() int64 { return slices.Sorted(maps.Keys(live))[r.IntN(len(live))] }
		anyServer := func() *shop.Shop { return []*shop.Shop{w.a, w.b}[r.IntN(2)] }
		shown := map[int64]map[int64]bool{guest: {}, mei: {}, oliver: {}}
		flushed := map[int64]map[int64]bool{}
		defer w.keepRanking(initial)()

		var walkers [3]*walker
		for finished := 0; finished < walks; {
			switch r.IntN(14) {
			case 0:
				live[w.publish(time.Unix(r.Int64N(initial), 0))] = true
			case 1:
				id := anyLive()
				w.remove(id)
				delete(live, id)
			case 2:
				w.recommend(mei+r.Int64N(2), anyLive(), anyLive(), anyLive(), anyLive())
			case 3, 4:
				w.view(anyServer(), anyLive(), 1+r.IntN(3))
			case 5:
				w.flush()
				flushed[mei], flushed[oliver] = maps.Clone(shown[mei]), maps.Clone(shown[oliver])
			}

			slot, first := r.IntN(len(walkers)), 1+r.IntN(50)
			if walkers[slot] == nil {
				id := []int64{guest, mei, oliver}[r.IntN(3)]
				walkers[slot] = &walker{accountID: id, owed: maps.Clone(live), given: map[int64]bool{}, marked: flushed[id]}
			}
			k := walkers[slot]
			page := w.page(anyServer(), k.accountID, first, k.after)
			require.Equal(t, len(live), page.TotalCount)
			require.Equal(t, k.after != nil, page.HasPrevious())
			taken := page.IDs()
			if page.HasNext { // Any edge's cursor will do.
				require.Len(t, taken, first)
				taken = taken[:first-r.IntN(first)/3]
				k.after = new(page.Cursor(len(taken) - 1))
			}
			for _, id := range page.IDs() {
				shown[k.accountID][id] = true
			}
			for _, id := range taken {
				require.True(t, live[id], "%d is deleted", id)
				require.False(t, k.given[id], "%d came twice", id)
				require.False(t, k.repeating && !k.marked[id], "%d is unseen, and came after one that was seen", id)
				k.given[id], k.repeating = true, k.marked[id]
			}
			if !page.HasNext {
				for id := range k.owed {
					require.True(t, k.given[id] || !live[id], "%d never came", id)
				}
				walkers[slot] = nil
				finished++
			}
		}
	})
}

// keepRanking has a third server count views until the returned function is called.
func (w *world) keepRanking(cookbooks int64) (stop func()) {
	s, stopping, stopped := w.engines.Shop(w.t, testkit.Patient), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for id := int64(0); ; id += 37 {
			select {
			case <-stopping:
				return
			case <-time.After(20 * time.Millisecond):
			}
			_ = s.Feeds.RecordView(w.stranger(), ids.Cookbook.Format(1+id%cookbooks)) // It may be deleted.
			assert.NoError(w.t, s.Feeds.Flush(w.as(guest)))
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
