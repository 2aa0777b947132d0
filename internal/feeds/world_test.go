package feeds_test

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
)

// The accounts. The guest's feed is POPULAR.
const guest, cook, mei, oliver int64 = 0, 1, 2, 3

// world is two servers of one shop, under a clock that can be put forward.
type world struct {
	t       *testing.T
	engines testkit.Engines
	a, b    *shop.Shop
	ahead   atomic.Int64
	guests  atomic.Uint32
}

// newWorld has the cookbooks from 1, the oldest, to count.
func newWorld(t *testing.T, e testkit.Engines, count int, adjust ...func(*cache.Options)) *world {
	adjust = append(adjust, testkit.Patient)
	w := &world{t: t, engines: e, a: e.Shop(t, adjust...), b: e.Shop(t, adjust...)}
	w.load("authors", 3, func(id int) string { return fmt.Sprintf(`"handle":"cook%d","name":"Cook"`, id) })
	w.load("cookbooks", count, func(id int) string {
		return fmt.Sprintf(`"authorId":%d,"title":"Dish","category":"soup","createdAt":%q`, cook, clock.At(time.Unix(int64(id/2), 0)))
	})
	return w
}

func onEachEngine(t *testing.T, count int, test func(*testing.T, *world)) {
	t.Parallel()
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) { test(t, newWorld(t, e, count)) })
}

func (w *world) load(kind string, count int, fields func(id int) string) {
	var file strings.Builder
	for id := 1; id <= count; id++ {
		fmt.Fprintf(&file, `{"id":%d,%s}`+"\n", id, fields(id))
	}
	_, err := w.a.Import(w.t.Context(), kind, func(string) (io.Reader, error) { return strings.NewReader(file.String()), nil })
	require.NoError(w.t, err)
}

func (w *world) pass(d time.Duration) { w.ahead.Add(int64(d)) }

func (w *world) as(accountID int64) context.Context {
	ctx := clock.With(w.t.Context(), func() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) })
	return caller.With(ctx, caller.Caller{AccountID: accountID, IsAdmin: accountID == cook})
}

func (w *world) stranger() context.Context {
	n := w.guests.Add(1)
	return caller.WithAddress(w.as(guest), netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)}))
}

// view has a cookbook viewed by so many people who are new to the shop.
func (w *world) view(s *shop.Shop, cookbookID int64, people int) {
	for range people {
		ctx, err := s.Cache.CatchUp(w.stranger())
		require.NoError(w.t, err)
		require.NoError(w.t, s.Feeds.RecordView(ctx, ids.Cookbook.Format(cookbookID)))
	}
}

func (w *world) flush() {
	require.NoError(w.t, w.a.Feeds.Flush(w.as(guest)))
	require.NoError(w.t, w.b.Feeds.Flush(w.as(guest)))
}

// published returns a cookbook's count once every view so far has had time to show.
func (w *world) published(cookbookID int64) int {
	w.flush()
	w.pass(feeds.PublishInterval)
	require.NoError(w.t, w.a.Feeds.Publishing().Run(w.as(guest)))
	return w.viewCount(cookbookID)
}

func (w *world) viewCount(cookbookID int64) int {
	count, err := w.b.Feeds.ViewCounts.Get(w.t.Context(), cookbookID)
	require.NoError(w.t, err)
	return *count
}

func recommendations(accountID int64, cookbookIDs ...int64) feeds.Recommendations {
	r := feeds.Recommendations{AuthorID: ids.Author.Format(accountID)}
	for _, id := range cookbookIDs {
		r.CookbookIDs = append(r.CookbookIDs, ids.Cookbook.Format(id))
	}
	return r
}

func (w *world) recommend(accountID int64, cookbookIDs ...int64) {
	require.NoError(w.t, w.a.Feeds.Recommend(w.as(cook), recommendations(accountID, cookbookIDs...)))
}

// publish makes a cookbook with any createdAt.
func (w *world) publish(at time.Time) int64 {
	id, err := w.a.Cookbooks.Create(clock.With(w.as(cook), func() time.Time { return at }), cookbooks.Draft{Title: "Dish", Category: "soup"})
	require.NoError(w.t, err)
	return id
}

func (w *world) remove(cookbookID int64) {
	require.NoError(w.t, w.a.Cookbooks.Delete(w.as(cook), ids.Cookbook.Format(cookbookID)))
}

func (w *world) try(s *shop.Shop, accountID int64, first int, after *string) (*lists.Page, error) {
	ctx, err := s.Cache.CatchUp(w.as(accountID))
	require.NoError(w.t, err)
	return s.Feeds.Page(ctx, feeds.Request{AccountID: accountID, First: first, After: after, Shows: true})
}

func (w *world) page(s *shop.Shop, accountID int64, first int, after *string) *lists.Page {
	w.t.Helper()
	page, err := w.try(s, accountID, first, after)
	require.NoError(w.t, err)
	return page
}

// refresh returns the start of a new walk.
func (w *world) refresh(accountID int64, first int) []int64 {
	w.t.Helper()
	return w.page(w.b, accountID, first, nil).IDs()
}

// rest returns all that follows a cursor, or with none, a whole walk.
func (w *world) rest(s *shop.Shop, accountID int64, after *string) (cookbookIDs []int64) {
	w.t.Helper()
	for {
		page := w.page(s, accountID, lists.MaxPage, after)
		if cookbookIDs = append(cookbookIDs, page.IDs()...); !page.HasNext {
			return cookbookIDs
		}
		after = end(page)
	}
}

func end(page *lists.Page) *string { return new(page.Cursor(len(page.Items) - 1)) }

// down returns the ids from high to low.
func down(high, low int64) (cookbookIDs []int64) {
	for id := high; id >= low; id-- {
		cookbookIDs = append(cookbookIDs, id)
	}
	return cookbookIDs
}

func requireFault(t *testing.T, err error, code fault.Code, message string) {
	t.Helper()
	var found *fault.Error
	require.ErrorAs(t, err, &found)
	require.Equal(t, code, found.Code)
	require.Contains(t, found.Message, message)
}
