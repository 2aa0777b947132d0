package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// atOnce sends an operation many times together, through the servers in turn, and counts the outcomes. Success is "".
func atOnce(who client, servers []client, times int, operation string, variables func(i int) obj) map[string]int {
	outcomes, errs, start := map[string]int{}, make([]error, times), make(chan struct{})
	var calls sync.WaitGroup
	for i := range times {
		calls.Go(func() {
			<-start
			_, errs[i] = who.via(servers[i%len(servers)]).try(operation, variables(i))
		})
	}
	close(start)
	calls.Wait()
	for _, err := range errs {
		outcomes[summary(who.t, err)]++
	}
	return outcomes
}

func TestConcurrentWritesThroughTwoServers(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		servers := []client{s.serve(), s.serve()}
		admin := s.admin(servers[0])
		mei, skus := admin.user("mei"), []string{admin.product("SOY", 5, nil), admin.product("RICE", 0, nil)}
		onBoth := func(query, path, want string) {
			for _, server := range servers {
				assert.Equal(t, want, mei.via(server).do(query, nil).text(path), query)
			}
		}
		const cart = `{ cart { lines { quantity } } }`
		onBoth(cart, "cart.lines", "[]")

		assert.Equal(t, map[string]int{"": 20}, atOnce(mei, servers, 20, addToCart, func(i int) obj { return lines(line(skus[i/10], 1)) }))
		onBoth(cart, "cart.lines.quantity", "[10,10]")

		assert.Equal(t, map[string]int{"": 5, "OUT_OF_STOCK input.delta": 15},
			atOnce(admin, servers, 20, adjustStock, func(int) obj { return adjustment(skus[0], -1) }))
		onBoth(`{ skus { nodes { stock { available } } } }`, "skus.nodes.stock.available", "[0,0]")

		assert.Equal(t, map[string]int{"": 10}, atOnce(mei, servers, 10, createCookbook, func(int) obj { return draft(obj{"idempotencyKey": "once"}) }))
		onBoth(`{ feed { totalCount } }`, "feed.totalCount", "1")

		book := mei.publish(nil)
		assert.Equal(t, map[string]int{"": 1, "CONFLICT input.version": 9},
			atOnce(mei, servers, 10, updateCookbook, func(i int) obj { return obj{"id": book, "version": 1, "title": fmt.Sprint(i)} }))

		assert.Equal(t, map[string]int{"": 1, "TAKEN input.handle": 3},
			atOnce(servers[0], servers, 4, register, func(int) obj { return obj{"handle": "twin", "name": "Twin", "password": password} }))

		assert.Equal(t, map[string]int{"": 10},
			atOnce(admin, servers, 10, saveSku, func(i int) obj { return obj{"code": "TEA", "title": "Tea", "price": i, "tags": []string{"tea"}} }))
		onBoth(`{ skus(tag: "tea") { nodes { version } } }`, "skus.nodes.version", "[10]")
	})
}

func TestCursorWalksRepeatAndSkipNothing(t *testing.T) {
	const books = 330
	everywhere(t, func(t *testing.T, s site) {
		// There are three timestamps in all, and they are not in the order of the ids.
		s.load("authors", 1, numberedAuthor)
		s.load("cookbooks", books, func(id int) obj { return draft(obj{"authorId": 1, "createdAt": second(id % 3)}) })
		var newestFirst []string
		for tie := 2; tie >= 0; tie-- {
			for id := books; id > 0; id-- {
				if id%3 == tie {
					newestFirst = append(newestFirst, fmt.Sprint("cookbook_", id))
				}
			}
		}
		servers := []client{s.serve(), s.serve()}
		cook := s.admin(servers[0]).user("cook1")

		const page = `(first: 17, after: $after%s) { nodes { id } pageInfo { hasNextPage endCursor } }`
		for path, selection := range map[string]string{
			"feed":             "feed" + fmt.Sprintf(page, ""),
			"cookbooks":        "cookbooks" + fmt.Sprintf(page, `, category: "breakfast"`),
			"author.cookbooks": `author(id: "author_1") { cookbooks` + fmt.Sprintf(page, "") + "}",
		} {
			var walked, published, deleted []string
			for after, more := any(nil), true; more; {
				// While each page is read, one cookbook arrives and one leaves: often the very one at the cursor.
				victim := newestFirst[rand.N(len(newestFirst))]
				if len(walked) > 0 && rand.N(2) == 0 {
					victim = walked[len(walked)-1]
				}
				var writes sync.WaitGroup
				writes.Go(func() {
					data, err := cook.try(createCookbook, draft(nil))
					assert.NoError(t, err)
					published = append(published, data.text("cookbook.id"))
				})
				if !slices.Contains(deleted, victim) {
					deleted = append(deleted, victim)
					writes.Go(func() {
						_, err := cook.via(servers[1]).try(deleteCookbook, obj{"id": victim})
						assert.NoError(t, err)
					})
				}
				data, err := servers[rand.N(2)].try("query($after: String) {"+selection+"}", obj{"after": after})
				writes.Wait()
				require.NoError(t, err)
				data = data.at(path)
				walked = append(walked, data.texts("nodes.id")...)
				require.Less(t, len(walked), 2*books, "the walk does not end")
				after, more = data.text("pageInfo.endCursor"), data.text("pageInfo.hasNextPage") == "true"
			}

			assert.Len(t, slices.Compact(slices.Sorted(slices.Values(walked))), len(walked), "%s repeats", path)
			assert.Equal(t, without(newestFirst, deleted), without(without(walked, published), deleted), path)
			slices.Reverse(published)
			newestFirst = without(append(published, newestFirst...), deleted)
		}

		var numbered []string
		for number := 1; len(numbered) < len(newestFirst); number++ {
			data := servers[number%2].query(`{ cookbookPage(category: "breakfast", number: %d, size: 37) { totalCount nodes { id } } }`, number)
			require.Equal(t, fmt.Sprint(len(newestFirst)), data.text("cookbookPage.totalCount"))
			require.NotEmpty(t, data.each("cookbookPage.nodes"))
			numbered = append(numbered, data.texts("cookbookPage.nodes.id")...)
		}
		assert.Equal(t, newestFirst, numbered)
	})
}

func without(ids, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(unwanted, id) })
}
