package lists_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
)

// book is the model's cookbook.
type book struct {
	id, author int64
	category   string
	second     int64
}

func (b book) item() lists.Item { return lists.Item{At: clock.At(time.Unix(b.second, 0)), ID: b.id} }

// world makes each write to both a shop and a model of it.
type world struct {
	t       *testing.T
	engines testkit.Engines
	writer  *shop.Shop
	link    link
	books   map[int64]book
	lastID  int64
}

func onEachEngine(t *testing.T, test func(*testing.T, *world)) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		w := &world{t: t, engines: e, books: map[int64]book{}}
		w.writer = w.server()
		w.load("authors", `{"id":1,"handle":"mei","name":"Mei"}`+"\n"+`{"id":2,"handle":"oliver","name":"Oliver"}`)
		test(t, w)
	})
}

func (w *world) server() *shop.Shop {
	return w.engines.Shop(w.t, func(o *cache.Options) {
		testkit.Patient(o)
		o.Redis.AddHook(&w.link)
	})
}

func (w *world) load(kind, file string) {
	_, err := w.writer.Import(w.t.Context(), kind, func(string) (io.Reader, error) { return strings.NewReader(file), nil })
	require.NoError(w.t, err)
}

// importBooks gives ids to the books that have none.
func (w *world) importBooks(count int, nth func(int) book) {
	var file strings.Builder
	for i := range count {
		b := nth(i)
		if b.id == 0 {
			w.lastID++
			b.id = w.lastID
		}
		w.books[b.id] = b
		fmt.Fprintf(&file, `{"id":%d,"authorId":%d,"title":"Dish","category":%q,"createdAt":%q}`+"\n", b.id, b.author, b.category, b.item().At)
	}
	w.load("cookbooks", file.String())
}

// importSoups adds books by author 1, a second apart.
func (w *world) importSoups(count int) {
	w.importBooks(count, func(i int) book { return book{author: 1, category: "soup", second: int64(i + 1)} })
}

func (w *world) as(author int64) context.Context {
	return caller.With(w.t.Context(), caller.Caller{AccountID: author})
}

func (w *world) publish(b book) {
	ctx := clock.With(w.as(b.author), func() time.Time { return time.Unix(b.second, 0) })
	var err error
	b.id, err = w.writer.Cookbooks.Create(ctx, cookbooks.Draft{Title: "Dish", Category: b.category})
	require.NoError(w.t, err)
	w.books[b.id], w.lastID = b, b.id
}

func (w *world) move(b book, category string) {
	edit := cookbooks.Edit{ID: ids.Cookbook.Format(b.id), Fields: cookbooks.Fields{Category: graphql.OmittableOf(&category)}}
	_, err := w.writer.Cookbooks.Update(w.as(b.author), edit)
	require.NoError(w.t, err)
	b.category = category
	w.books[b.id] = b
}

func (w *world) remove(b book) {
	require.NoError(w.t, w.writer.Cookbooks.Delete(w.as(b.author), ids.Cookbook.Format(b.id)))
	delete(w.books, b.id)
}

func newestFirst(a, b lists.Item) int {
	return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.ID, a.ID))
}

// items is what the model says is in a list.
func (w *world) items(name lists.Name) (items []lists.Item) {
	in := map[book]bool{}
	for _, b := range w.books {
		group := book{author: b.author, category: b.category}
		if _, known := in[group]; !known {
			in[group] = name == lists.Feed || name == lists.ByAuthor(b.author) || name == lists.InCategory(b.category)
		}
		if in[group] {
			items = append(items, b.item())
		}
	}
	slices.SortFunc(items, newestFirst)
	return items
}

// query is a page by its number or, with none, by the item before it.
type query struct {
	list         lists.Name
	size, number int
	after        *lists.Item
}

func (w *world) read(s *shop.Shop, q query) *lists.Page {
	var cursor *string
	if q.after != nil {
		cursor = new(q.list.Cursor(*q.after))
	}
	request, err := q.list.After(q.size, cursor)
	if q.number > 0 {
		request, err = q.list.Numbered(q.number, q.size)
	}
	require.NoError(w.t, err)
	ctx, err := s.Cache.CatchUp(w.t.Context())
	require.NoError(w.t, err)
	head, err := s.Lists.Heads.Get(ctx, string(q.list))
	require.NoError(w.t, err)
	page, err := s.Lists.Read(ctx, request, head)
	require.NoError(w.t, err)
	return page
}

// check reads a page and compares it with the model's list.
func (w *world) check(s *shop.Shop, q query, all []lists.Item) *lists.Page {
	w.t.Helper()
	start := min(max(0, q.number-1)*q.size, len(all))
	for q.after != nil && start < len(all) && newestFirst(all[start], *q.after) <= 0 {
		start++
	}
	end, page := min(start+q.size, len(all)), w.read(s, q)
	require.Equal(w.t, append([]lists.Item{}, all[start:end]...), append([]lists.Item{}, page.Items...), "%+v", q)
	require.Equal(w.t, len(all), page.TotalCount, "%+v", q)
	require.Equal(w.t, end < len(all), page.HasNext, "%+v", q)
	return page
}

// link lifts the time limits on Redis, which a busy machine could exceed, and can lose invalidations.
type link struct{ losing atomic.Bool }

func (*link) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*link) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error { return next(context.WithoutCancel(ctx), command) }
}

func (l *link) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if l.losing.Load() && commands[0].Name() == "unlink" {
			return io.ErrClosedPipe
		}
		return next(context.WithoutCancel(ctx), commands)
	}
}
