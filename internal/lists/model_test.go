package lists_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent/checkpoint"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/shop"
)

func TestPagesEqualAModelThroughRandomWrites(t *testing.T) {
	names := []lists.Name{lists.Feed, lists.ByAuthor(1), lists.ByAuthor(2), lists.InCategory("soup"), lists.InCategory("汤")}
	onEachEngine(t, func(t *testing.T, w *world) {
		random, reader, now := rand.New(rand.NewPCG(1, 2)), w.server(), int64(200)
		category := func() string { return []string{"soup", "Soup", "SOUP", "汤"}[random.IntN(4)] }
		at := func(second int64) book {
			return book{author: 1 + random.Int64N(8)/7, category: category(), second: second}
		}
		some := func(count int) (books []book) { // Neighbours, so that changes pile up between two checkpoints.
			feed := w.items(lists.Feed)
			for _, item := range feed[random.IntN(len(feed)-count+1):][:count] {
				books = append(books, w.books[item.ID])
			}
			return books
		}
		writes := []func(){
			func() { now += random.Int64N(2); w.publish(at(now)) },
			func() { now++; w.importBooks(60, func(int) book { return at(now) }) },
			func() { w.publish(at(random.Int64N(now))) },
			func() { w.remove(some(1)[0]) },
			func() { w.remove(w.books[w.items(lists.Feed)[0].ID]) },
			func() { w.move(some(1)[0], category()) },
			func() { tied := random.Int64N(now); w.importBooks(450, func(int) book { return at(tied) }) },
			func() {
				books, to := some(400), at(random.Int64N(now))
				w.importBooks(len(books), func(i int) book { return book{books[i].id, books[i].author, to.category, to.second} })
			},
		}
		w.importBooks(1250, func(int) book { return at(random.Int64N(now)) })

		warm := map[lists.Name][]query{}
		for step, choice := range random.Perm(3 * len(writes)) {
			writes[choice%len(writes)]()
			for i, name := range names {
				all := w.items(name)
				for _, q := range warm[name] {
					w.check(reader, q, all)
				}
				if i == step%len(names) {
					asked := w.walk(reader, name, 30+random.IntN(71), all)
					small := query{list: name, size: 1 + random.IntN(5), after: &all[random.IntN(len(all))]}
					warm[name] = append(warm[name], small, asked[random.IntN(len(asked))], asked[random.IntN(len(asked))])
				}
				if name != lists.Feed {
					w.checkCheckpoints(name, all)
				}
			}
		}
		require.Greater(t, len(w.items(lists.ByAuthor(1))), 2000, "the test must reach several checkpoints")
	})
}

// walk checks every page by cursor and, where the list has them, by number.
func (w *world) walk(s *shop.Shop, name lists.Name, size int, all []lists.Item) (asked []query) {
	for q, more := (query{list: name, size: size}), true; more; {
		page := w.check(s, q, all)
		asked = append(asked, q)
		if more = page.HasNext; more {
			q.after = &page.Items[size-1]
		}
	}
	for number := 1; name != lists.Feed && number <= len(all)/size+2; number++ {
		asked = append(asked, query{list: name, size: size, number: number})
		page := w.check(s, asked[len(asked)-1], all)
		require.Equal(w.t, number, page.Number())
		require.Equal(w.t, number < page.PageCount(), page.HasNext)
	}
	return asked
}

func (w *world) checkCheckpoints(name lists.Name, all []lists.Item) {
	rows, err := w.writer.DB.Read.Checkpoint.Query().Where(checkpoint.List(string(name))).Order(checkpoint.ByOlder()).All(w.t.Context())
	require.NoError(w.t, err)
	previous := 0
	for _, row := range rows {
		newer, found := slices.BinarySearchFunc(all, lists.Item{At: row.ItemAt, ID: row.ItemID}, newestFirst)
		if found {
			newer++
		}
		require.Equal(w.t, len(all)-newer, row.Older, "a checkpoint of %s", name)
		require.LessOrEqual(w.t, row.Older-previous, 1000, "a gap in %s", name)
		previous = row.Older
	}
	require.LessOrEqual(w.t, len(all)-previous, 1000, "the last gap in %s", name)
}

func TestListCrossesTheCheckpointThresholdBothWays(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		name := lists.ByAuthor(1)
		w.importSoups(1000)
		for _, write := range []func(){
			func() { w.publish(book{author: 1, category: "soup", second: 5000}) },
			func() { w.remove(w.books[501]) }, // The checkpoint's own item.
			func() { w.publish(book{author: 1, category: "soup", second: -5}) },
			func() { w.publish(book{author: 1, category: "soup", second: 5000}) },
			func() { w.remove(w.books[500]) },
		} {
			write()
			all := w.items(name)
			w.checkCheckpoints(name, all)
			w.walk(w.writer, name, 100, all)
		}
	})
}
