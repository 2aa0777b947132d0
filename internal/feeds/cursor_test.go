package feeds_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/lists"
)

func TestCursorsWithAnyAnchorShareChunks(t *testing.T) {
	const cookbookCount = 1000
	onEachEngine(t, cookbookCount, func(t *testing.T, w *world) {
		readsBefore := w.b.DB.Reads()
		for id := int64(cookbookCount); id > 0; id -= 3 {
			item := lists.Item{At: clock.At(time.Unix(id/2, 0)), ID: id}
			cursor := feeds.ForgeCursor(item, lists.Item{At: item.At + clock.Instant(id%2*id), ID: id + 1}, 0)
			first := 1 + id%lists.MaxPage
			require.Equal(t, down(id-1, max(1, id-first)), append([]int64(nil), w.page(w.b, guest, int(first), &cursor).IDs()...))
		}
		require.LessOrEqual(t, w.b.DB.Reads()-readsBefore, int64(12))
	})
}

func TestForgedMarkCountsShareOneQuery(t *testing.T) {
	onEachEngine(t, 1, func(t *testing.T, w *world) {
		readsBefore := w.b.DB.Reads()
		for markCount := range int64(20) {
			_, err := w.try(w.b, guest, 1, new(feeds.ForgeCursor(lists.Item{}, lists.Item{}, 1+markCount)))
			requireFault(t, err, fault.BadUserInput, "expired")
		}
		require.EqualValues(t, 1, w.b.DB.Reads()-readsBefore)
	})
}
