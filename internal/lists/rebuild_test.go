package lists_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/lists"
)

func TestRebuildPutsBackOnlyWhatWasCached(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		name := lists.ByAuthor(1)
		w.importSoups(650)
		w.relay()
		require.Empty(t, w.cached("head"), "nobody has read a list")
		queries := []query{{list: name, size: 10}, {list: name, size: 10, number: 41}, {list: name, size: 10, after: new(w.books[100].item())}}
		for _, q := range queries {
			w.read(w.writer, q)
		}
		replaced := w.cached("page")
		require.Len(t, replaced, 3, "a numbered chunk, the root and a leaf")

		w.remove(w.books[95])
		w.relay()

		rebuilt := w.cached("page")
		require.Equal(t, []string{string(name)}, w.cached("head"))
		require.Len(t, rebuilt, 3)
		for _, page := range replaced {
			require.NotContains(t, rebuilt, page)
		}
		reader := w.server()
		for _, q := range queries {
			w.check(reader, q, w.items(name))
		}
		require.Zero(t, reader.DB.Reads())

		w.publish(book{author: 1, category: "soup", second: 1000})
		w.relay()
		require.Equal(t, []string{string(name)}, w.cached("head"))
		require.Equal(t, rebuilt, w.cached("page"), "a new newest item outdates no page")
	})
}

func TestRebuildIsBounded(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		w.importSoups(5600)
		for number := range 56 {
			w.read(w.writer, query{list: lists.ByAuthor(1), size: 100, number: number + 1})
		}
		replaced := w.cached("page")

		w.remove(w.books[1])
		w.relay()

		rebuilt := slices.DeleteFunc(w.cached("page"), func(page string) bool { return slices.Contains(replaced, page) })
		require.Len(t, rebuilt, 50)
	})
}

func TestRebuildReplacesRangesOfPastEpoch(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		w.importSoups(699)
		queries := []query{{list: lists.Feed, size: 100, after: new(w.books[650].item())}, {list: lists.Feed, size: 10, after: new(w.books[50].item())}}
		w.relay()
		for _, q := range queries {
			w.read(w.writer, q)
		}
		before := w.cached("page")

		w.publish(book{author: 1, category: "soup", second: 700})
		w.relay()

		require.NotEqual(t, before, w.cached("page"))
		require.Len(t, w.cached("page"), len(before))
		reader := w.server()
		for _, q := range queries {
			w.check(reader, q, w.items(lists.Feed))
		}
		require.Zero(t, reader.DB.Reads())
	})
}

func (w *world) relay() {
	require.NoError(w.t, w.writer.Cache.Sweep(w.t.Context()))
	require.NoError(w.t, w.writer.Worker(nil).Publish(w.t.Context()))
}

// cached returns the ids that a table has in Redis.
func (w *world) cached(table string) (found []string) {
	var mu sync.Mutex
	collect := func(ctx context.Context, node *redis.Client) error {
		keys, err := node.Keys(ctx, w.engines.Namespace+":{*}:"+table+":*").Result()
		mu.Lock()
		defer mu.Unlock()
		for _, key := range keys {
			_, id, _ := strings.Cut(key, "}:"+table+":")
			found = append(found, id)
		}
		return err
	}
	switch client := w.writer.Redis.(type) {
	case *redis.ClusterClient:
		require.NoError(w.t, client.ForEachMaster(w.t.Context(), collect))
	case *redis.Client:
		require.NoError(w.t, collect(w.t.Context(), client))
	}
	slices.Sort(found)
	return found
}
