package feeds_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent/snapshot"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/testkit"
)

func TestEachRefreshBringsWhatWasNotShown(t *testing.T) {
	onEachEngine(t, 8, func(t *testing.T, w *world) {
		w.view(w.a, 3, 2)
		w.view(w.a, 2, 1)
		w.recommend(mei, 1, 2, 1)
		w.flush()
		for _, want := range [][]int64{{1, 2, 3}, {8, 7, 6}, {5, 4, 1}, {1, 2, 3}} {
			require.Equal(t, want, w.refresh(mei, 3))
			w.flush()
		}
		require.Equal(t, []int64{3, 2, 8}, w.refresh(oliver, 3))
		require.Equal(t, []int64{3, 2, 8}, w.refresh(guest, 3))

		fresh := w.publish(time.Now())
		w.recommend(mei, 6)
		require.Equal(t, []int64{fresh, 6, 3, 2, 1, 8, 7, 5, 4}, w.rest(w.b, mei, nil))
		w.recommend(mei)
		require.Equal(t, []int64{fresh, 3}, w.refresh(mei, 2))
	})
}

func TestAWalkOutlastsTheMarksThatItBeganWith(t *testing.T) {
	t.Parallel()
	const size = 3*feeds.MarksPerSnapshot + 50
	w := newWorld(t, testkit.Embedded(t), size)
	require.Equal(t, down(size, size-49), w.refresh(mei, 50))
	w.flush()

	var walked []int64
	for after := (*string)(nil); len(walked) < size; {
		page := w.page(w.a, mei, lists.MaxPage, after)
		if walked, after = append(walked, page.IDs()...), end(page); len(walked)%500 == 0 {
			w.flush()
		}
	}
	require.Equal(t, slices.Concat(down(size-50, 1), down(size, size-49)), walked)
	require.Equal(t, 2, w.a.DB.Read.Snapshot.Query().Where(snapshot.RetiredAt(0)).CountX(t.Context()))
	require.Equal(t, down(size, size-2), w.refresh(mei, 3), "the earliest marks are forgotten")
}

func TestACursorIsAheadOfAnotherServersMarks(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testkit.Embedded(t), 6)
	require.Equal(t, down(6, 5), w.refresh(mei, 2))
	w.flush()
	require.Equal(t, down(4, 3), w.refresh(mei, 2))

	// A flush has committed and invalidated nothing, and a server that had no copy begins a walk.
	w.a.DB.Write.Snapshot.Update().SetCookbookIds(feeds.Pack(down(6, 3)...)).ExecX(t.Context())
	begun := w.page(w.engines.Shop(t, func(o *cache.Options) { o.Off = true }), mei, 1, nil)
	require.Equal(t, []int64{2}, begun.IDs())
	require.Equal(t, []int64{1, 6, 5, 4, 3}, w.rest(w.b, mei, end(begun)))
}

func TestWarmPagesNeedNoSQL(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testkit.Embedded(t), 190)
	w.view(w.a, 1, 1)
	w.view(w.a, 2, 1)
	w.flush()
	w.remove(2)
	w.rest(w.b, guest, nil)
	w.refresh(mei, 7)
	w.flush()
	w.refresh(mei, 7)
	for range 20 {
		w.flush()
		before := w.b.DB.Reads()
		w.page(w.b, mei, 3, end(w.page(w.b, mei, 4, nil)))
		require.Equal(t, before, w.b.DB.Reads())
	}
}

func TestCursorsExpireWithTheirSnapshots(t *testing.T) {
	onEachEngine(t, 4, func(t *testing.T, w *world) {
		prune := func(after time.Duration) {
			w.pass(after)
			require.NoError(t, w.a.Feeds.Pruning().Run(w.as(guest)))
		}
		w.view(w.a, 1, 1)
		w.flush()
		after := end(w.page(w.b, guest, 1, nil))
		prune(2 * feeds.SnapshotLifetime)

		w.view(w.a, 2, 5)
		w.flush()
		prune(feeds.SnapshotLifetime / 2)
		require.Equal(t, down(4, 2), w.rest(w.b, guest, after))

		prune(feeds.SnapshotLifetime / 2)
		_, err := w.try(w.b, guest, 1, after)
		requireFault(t, err, fault.BadUserInput, "expired")
		require.Equal(t, []int64{2, 1, 4, 3}, w.rest(w.b, guest, nil))
	})
}

func TestBadRequestsAreErrors(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testkit.Embedded(t), 3)
	w.recommend(mei, 1, 2)
	own := *end(w.page(w.a, mei, 1, nil))
	bad := []string{"", "?", own[1:], own + "A", strings.Repeat("A", 1000), lists.Feed.Cursor(lists.Item{ID: 1}), *end(w.page(w.a, guest, 1, nil))}
	for i := range own {
		bad = append(bad, own[:i]+string(own[i]^1)+own[i+1:])
	}
	for _, after := range bad {
		_, err := w.try(w.a, mei, 1, &after)
		requireFault(t, err, fault.BadUserInput, "not a cursor")
	}
	for _, first := range []int{-1, 0, 101} {
		_, err := w.try(w.a, mei, first, nil)
		requireFault(t, err, fault.BadUserInput, "`first`")
	}

	reissued, err := feeds.Reissue(own, mei, oliver)
	require.NoError(t, err)
	_, err = w.try(w.a, oliver, 1, &reissued)
	requireFault(t, err, fault.BadUserInput, "expired")
}

func TestDeletingAnAccountErasesItsFeed(t *testing.T) {
	onEachEngine(t, 6, func(t *testing.T, w *world) {
		w.recommend(mei, 1)
		w.recommend(mei, 2)
		w.refresh(mei, 2)
		w.refresh(oliver, 2)
		w.flush()
		w.refresh(mei, 2) // These marks are still in the buffer.

		require.NoError(t, w.a.Accounts.Delete(w.as(mei), ids.Author.Format(mei)))
		w.flush()
		require.Equal(t, oliver, w.a.DB.Read.Snapshot.Query().OnlyX(t.Context()).AccountID)
		require.Equal(t, down(6, 1), w.refresh(mei, 6))
		require.ErrorContains(t, w.a.Feeds.Recommend(w.as(cook), recommendations(mei, 1)), "no such account")
	})
}

func TestFeedsNeedNothingOfRedis(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(*world, *outage){
		"flushed": func(w *world, _ *outage) { require.NoError(w.t, w.a.Redis.FlushAll(w.t.Context()).Err()) },
		"down":    func(_ *world, o *outage) { o.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			var o outage
			w := newWorld(t, testkit.Embedded(t), 8, func(options *cache.Options) { options.Redis.AddHook(&o) })
			require.NoError(t, w.a.Feeds.RecordView(w.as(mei), "cookbook_2"))
			w.recommend(mei, 1)
			w.flush()
			require.Equal(t, []int64{1, 2, 8}, w.refresh(mei, 3))
			w.flush()
			personal, popular := w.page(w.a, mei, 2, nil), w.page(w.a, guest, 2, nil)

			harm(w, &o)
			require.NoError(t, w.b.Feeds.RecordView(w.as(mei), "cookbook_2"))
			w.view(w.a, 3, 2)
			w.flush()
			require.Equal(t, 1, w.a.DB.Read.Tally.GetX(t.Context(), 2).Views, "a repeat is still known")
			require.Equal(t, []int64{5, 4, 3, 1, 2, 8}, w.rest(w.b, mei, end(personal)))
			require.Equal(t, []int64{7, 6, 5, 4, 3, 1}, w.rest(w.b, guest, end(popular)))
			_ = w.b.Cache.Sweep(t.Context()) // It brings what Redis could not, and reports the outage.
			require.Equal(t, []int64{3, 2, 8}, w.refresh(guest, 3))
			require.Equal(t, []int64{3, 5, 4}, w.refresh(mei, 3))
		})
	}
}

// outage fails every Redis command while it is true.
type outage struct{ atomic.Bool }

func (*outage) DialHook(next redis.DialHook) redis.DialHook { return next }

func (o *outage) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if o.Load() {
			return io.ErrClosedPipe
		}
		return next(ctx, command)
	}
}

func (o *outage) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if !o.Load() {
			return next(ctx, commands)
		}
		for _, command := range commands {
			command.SetErr(io.ErrClosedPipe)
		}
		return io.ErrClosedPipe
	}
}
