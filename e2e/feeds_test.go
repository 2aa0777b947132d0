package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
)

var (
	recordView         = mutation("($id: ID!)", "recordView(cookbookId: $id)", "")
	setRecommendations = withInput("setRecommendations", "SetRecommendationsInput", "")
)

const rankedPage = `query ($order: FeedOrder, $first: Int, $after: String) { feed(order: $order, first: $first, after: $after) {
	totalCount edges { cursor node { id viewCount } } pageInfo { hasNextPage hasPreviousPage endCursor } } }`

func (s site) loadDishes(count int) {
	s.load("authors", 1, func(int) obj { return obj{"handle": "cook", "name": "Cook"} })
	s.load("cookbooks", count, func(id int) obj {
		return obj{"authorId": 1, "title": "Dish", "category": "soup", "createdAt": second(id)}
	})
}

func dishes(numbers ...int) (nodeIDs []string) {
	for _, n := range numbers {
		nodeIDs = append(nodeIDs, fmt.Sprint("cookbook_", n))
	}
	return nodeIDs
}

func (c client) rankedPage(order string, first int, after any) doc {
	c.t.Helper()
	return c.do(rankedPage, obj{"order": order, "first": first, "after": after}).at("feed")
}

// awaitFeed refreshes a feed until it starts as wanted.
func (c client) awaitFeed(order string, want []string) (page doc) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		if page = c.rankedPage(order, len(want), nil); slices.Equal(want, page.texts("edges.node.id")) {
			return page
		}
		require.True(c.t, time.Now().Before(deadline), "%s starts with %v, and not %v", order, page.texts("edges.node.id"), want)
	}
}

func TestRankedFeedsAcrossServers(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s.loadDishes(7)
		stopping := s.larder("serve", "--worker=false")
		one, other := stopping.guest(), s.serve("--worker=false")
		admin := s.admin(other)
		mei := admin.user("mei")
		unranked := one.awaitFeed("POPULAR", dishes(7, 6))

		for _, viewer := range []client{one, one, mei.via(one), mei.via(one), admin.via(one)} {
			viewer.do(recordView, obj{"id": "cookbook_2"})
		}
		one.do(recordView, obj{"id": "cookbook_7"})
		other.awaitFeed("POPULAR", dishes(2, 7, 6))
		other.awaitFeed("FOR_YOU", dishes(2, 7, 6))
		rest := other.rankedPage("POPULAR", 10, unranked.text("pageInfo.endCursor"))
		require.Equal(t, dishes(5, 4, 3, 2, 1), rest.texts("edges.node.id"), "a walk keeps the ranking that it began with")
		require.Equal(t, []string{"7", "false", "true"}, []string{rest.text("totalCount"), rest.text("pageInfo.hasNextPage"), rest.text("pageInfo.hasPreviousPage")})

		admin.do(setRecommendations, obj{"authorId": mei.authorID(), "cookbookIds": dishes(1, 3)})
		mei.via(one).query(`{ feed(order: FOR_YOU) { totalCount } }`) // This shows nothing.
		mei.via(one).awaitFeed("FOR_YOU", dishes(1, 3))
		mei.awaitFeed("FOR_YOU", dishes(2, 7))
		mei.awaitFeed("FOR_YOU", dishes(6, 5))

		admin.do(deleteCookbook, obj{"id": "cookbook_2"})
		require.Equal(t, dishes(7, 6), one.rankedPage("POPULAR", 2, nil).texts("edges.node.id"))

		require.Equal(t, "0", other.query(`{ cookbook(id: "cookbook_4") { viewCount } }`).text("cookbook.viewCount"))
		one.do(recordView, obj{"id": "cookbook_4"})
		stopping.terminate()
		stopping.succeeds()
		last := other.rankedPage("POPULAR", 3, nil)
		require.Equal(t, dishes(4, 7, 6), last.texts("edges.node.id"), "a server writes its views as it stops")
		require.Equal(t, []string{"1", "1", "0"}, last.texts("edges.node.viewCount"))
	})
}

func TestRankedFeedsRefuseBadInput(t *testing.T) {
	t.Parallel()
	s := newSite(t, testkit.Embedded(t))
	s.loadDishes(3)
	guest := s.serve()
	admin := s.admin(guest)
	mei := admin.user("mei")
	ranking := func(authorID string, cookbookIDs ...string) obj {
		return obj{"authorId": authorID, "cookbookIds": cookbookIDs}
	}
	cursor := func(c client, order string) string { return c.rankedPage(order, 1, nil).text("pageInfo.endCursor") }

	for _, c := range []struct {
		caller    client
		operation string
		variables obj
		want      string
	}{
		{guest, recordView, obj{"id": "cookbook_4"}, "NOT_FOUND cookbookId"},
		{guest, setRecommendations, ranking("author_1", "cookbook_1"), "UNAUTHENTICATED"},
		{mei, setRecommendations, ranking(mei.authorID(), "cookbook_1"), "FORBIDDEN"},
		{admin, setRecommendations, ranking("cookbook_1", "cookbook_1"), "NOT_FOUND input.authorId"},
		{admin, setRecommendations, ranking("author_1", "cookbook_1", "sku_1", "cookbook_4"), "NOT_FOUND input.cookbookIds.1, NOT_FOUND input.cookbookIds.2"},
		{admin, setRecommendations, ranking("author_1", slices.Repeat(dishes(1), 500)...), ""},
		{admin, setRecommendations, ranking("author_1", slices.Repeat(dishes(1), 501)...), "INVALID input.cookbookIds"},
		{guest, rankedPage, obj{"order": "POPULAR", "first": 101}, "BAD_USER_INPUT"},
		{guest, rankedPage, obj{"order": "POPULAR", "after": cursor(guest, "LATEST")}, "BAD_USER_INPUT"},
		{guest, rankedPage, obj{"order": "LATEST", "after": cursor(guest, "POPULAR")}, "BAD_USER_INPUT"},
		{admin, rankedPage, obj{"order": "FOR_YOU", "after": cursor(mei, "FOR_YOU")}, "BAD_USER_INPUT"},
	} {
		require.Equal(t, c.want, c.caller.refusal(c.operation, c.variables), "%.200v", c.variables)
	}
}
