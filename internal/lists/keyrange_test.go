package lists_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/testkit"
)

// generateKeys returns cursor positions at, beside and far from items, and at the limits of int64.
func generateKeys(random *rand.Rand, items []lists.Item, count int) []lists.Item {
	keys := []lists.Item{{}, {At: math.MinInt64, ID: math.MinInt64}, {At: math.MaxInt64, ID: math.MaxInt64}}
	for len(keys) < count {
		item := items[random.IntN(len(items))]
		keys = append(keys, item,
			lists.Item{At: item.At, ID: int64(random.Uint64())},
			lists.Item{At: item.At + clock.Instant(random.Int64N(2e6)-1e6), ID: item.ID},
			lists.Item{At: clock.Instant(int64(random.Uint64()) >> random.IntN(32)), ID: item.ID})
	}
	return keys
}

func TestQueriesAndKeysDoNotGrowWithRequests(t *testing.T) {
	const itemCount, requestCount, maxChunks = 2000, 800, 2000 / 40
	for distribution, getSecond := range map[string]func(index int) int64{
		"uniform":   func(index int) int64 { return int64(index) },
		"identical": func(int) int64 { return 1e9 },
		"clustered": func(index int) int64 { return []int64{-1e9, 0, 1e9 + int64(index), 4e9}[index*index/1_000_000] },
	} {
		t.Run(distribution, func(t *testing.T) {
			onEachEngine(t, func(t *testing.T, w *world) {
				w.importBooks(itemCount, func(i int) book { return book{author: 1, category: "soup", second: getSecond(i)} })
				name, reader, random := lists.InCategory("soup"), w.server(), rand.New(rand.NewPCG(3, 4))
				deleted := w.books[700]
				w.remove(deleted)
				all := w.items(name)

				for _, key := range append(generateKeys(random, all, requestCount), deleted.item()) {
					w.check(reader, query{list: name, size: 1 + random.IntN(lists.MaxPage), after: &key}, all)
				}
				rangeCount := len(w.cached("page"))
				require.LessOrEqual(t, rangeCount, maxChunks)
				require.EqualValues(t, 1+rangeCount, reader.DB.Reads(), "one query for the head and one for each key")

				for size := 1; size <= lists.MaxPage; size++ {
					w.check(reader, query{list: name, size: size, number: 1 + random.IntN(2+itemCount/size)}, all)
				}
				numberedCount := len(w.cached("page")) - rangeCount
				require.LessOrEqual(t, numberedCount, itemCount/100)
				require.LessOrEqual(t, reader.DB.Reads(), int64(1+rangeCount+2*numberedCount), "a numbered chunk also reads a checkpoint")
			})
		})
	}
}

// Appends keep the version, so a range that was cached before them lacks their items.
func TestAppendedItemsStayReachableAfterLeavingTheHead(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, w *world) {
		reader := w.server()
		for _, count := range []int{200, 99, 1, 101, 150, 49, 300} {
			firstSecond := w.lastID
			w.importBooks(count, func(i int) book { return book{author: 1, category: "soup", second: firstSecond + int64(i)} })
			w.walk(reader, lists.Feed, 33, w.items(lists.Feed))
		}
	})
}

func TestColdDeepPageReadsBoundedRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		w.importSoups(4000)
		reader := w.server()
		w.check(reader, query{list: lists.Feed, size: 100, after: new(w.books[150].item())}, w.items(lists.Feed))
		require.EqualValues(t, 3, reader.DB.Reads(), "the head, the root and a leaf")

		const maxRows = 1100 // 502 index entries, which MySQL counts again in the derived table.
		rootCost := testkit.CostOf(t, reader.DB, func() error { return reader.Lists.QueryRoot(t.Context(), lists.Feed) })
		leafCost := testkit.CostOf(t, reader.DB, func() error {
			w.read(reader, query{list: lists.Feed, size: 100, after: new(w.books[2000].item())})
			return nil
		})
		for _, cost := range []testkit.Cost{rootCost, leafCost} {
			t.Logf("%+v", cost)
			cost.RequireAtMost(t, maxRows, "SEARCH cookbooks USING COVERING INDEX cookbook_created_at (created_at<?)")
		}
	})
}
