package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWritingCookbooks(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		mei := admin.user("mei")
		input := obj{
			"title": "Congee", "summary": "Slow", "category": "Breakfast", "idempotencyKey": "first",
			"coverUrl": "https://example.com/c.png", "imageUrls": []string{"http://example.com/1.png"}, "videoUrl": "https://example.com/v.mp4",
			"foods": []obj{{"name": "Rice", "amount": "1 cup", "tag": "rice"}, {"name": "Water"}},
			"steps": []obj{{"text": "Boil.", "imageUrl": "https://example.com/s.png"}, {"text": "Wait."}},
		}
		id := mei.publish(input)
		assert.JSONEq(t, `{
			"title": "Congee", "summary": "Slow", "category": "Breakfast", "version": 1, "author": {"handle": "mei"}, "skus": [], "pinnedSkuIds": null,
			"coverUrl": "https://example.com/c.png", "imageUrls": ["http://example.com/1.png"], "videoUrl": "https://example.com/v.mp4",
			"foods": [{"name": "Rice", "amount": "1 cup", "tag": "rice"}, {"name": "Water", "amount": "", "tag": null}],
			"steps": [{"text": "Boil.", "imageUrl": "https://example.com/s.png"}, {"text": "Wait.", "imageUrl": null}]
		}`, guest.query(`{ cookbook(id: %q) { title summary category version author { handle } skus { id } pinnedSkuIds
			coverUrl imageUrls videoUrl foods { name amount tag } steps { text imageUrl } } }`, id).text("cookbook"))
		assert.Regexp(t, `^\d{4}-\d\d-\d\dT[\d:.]+Z$`, guest.query(`{ cookbook(id: %q) { createdAt } }`, id).text("cookbook.createdAt"))

		assert.Equal(t, id, mei.publish(input), "a retry")
		assert.Equal(t, "CONFLICT input.idempotencyKey", mei.refusal(createCookbook, draft(obj{"idempotencyKey": "first"})))
		theirs := admin.publish(input)
		assert.NotEqual(t, id, theirs, "each account has its own keys")

		update := func(input obj) string {
			input["id"] = id
			return mei.do(updateCookbook, input).at("cookbook").row("version", "title", "summary", "coverUrl")
		}
		assert.Equal(t, "2 Jook Slow https://example.com/c.png", update(obj{"title": "Jook", "version": 1}))
		assert.Equal(t, "2 Jook Slow https://example.com/c.png", update(obj{"title": "Jook"}), "nothing changed")
		assert.Equal(t, "CONFLICT input.version", mei.refusal(updateCookbook, obj{"id": id, "title": "Late", "version": 1}))
		const byVariable = `mutation($id: ID!, $url: String) { updateCookbook(input: {id: $id, coverUrl: $url}) { cookbook { version } } }`
		assert.Equal(t, "2", mei.do(byVariable, obj{"id": id}).text("updateCookbook.cookbook.version"), "a variable left out is not null")
		assert.Equal(t, "3 Jook Slow null", update(obj{"coverUrl": nil}))
		assert.Equal(t, `["Boil.","Wait."]`, guest.query(`{ cookbook(id: %q) { steps { text } } }`, id).text("cookbook.steps.text"))

		shelves := func() string {
			return guest.query(`{ categories { name cookbookCount } cookbooks(category: " SOUP ") { nodes { id } } feed { totalCount } }`).
				row("categories.name", "categories.cookbookCount", "cookbooks.nodes.0.id", "feed.totalCount")
		}
		assert.Equal(t, `["Breakfast"] [2] [] 2`, shelves())
		update(obj{"category": "Soup"})
		assert.Equal(t, `["Breakfast","Soup"] [1,1] `+id+` 2`, shelves())
		mei.do(deleteCookbook, obj{"id": id})
		assert.Equal(t, `["Breakfast"] [1] [] 1`, shelves())
		assert.Equal(t, "NOT_FOUND id", mei.refusal(deleteCookbook, obj{"id": id}))
		assert.Equal(t, "NOT_FOUND input.id", mei.refusal(updateCookbook, obj{"id": id, "title": "Back"}))

		admin.do(deleteCookbook, obj{"id": theirs})
		assert.NotContains(t, []string{id, theirs}, mei.publish(nil), "an old link must not lead to a new cookbook")

		// Each mutation of a request sees the ones before it.
		data := mei.query(`mutation {
			a: createCookbook(input: {title: "A", category: "soup"}) { cookbook { author { name cookbooks { totalCount } } } }
			b: updateProfile(input: {name: "Renamed"}) { userErrors { code } }
			c: createCookbook(input: {title: "C", category: "soup"}) { cookbook { author { name cookbooks { totalCount } } } } }`)
		assert.Equal(t, "mei 2", data.at("a.cookbook.author").row("name", "cookbooks.totalCount"))
		assert.Equal(t, "Renamed 3", data.at("c.cookbook.author").row("name", "cookbooks.totalCount"))
	})
}

func TestRecommendedProductsFollowTheCatalog(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		tagged := func(tags ...string) obj { return obj{"tags": tags} }
		soy, rice := admin.product("SOY", 1, tagged("Soy")), admin.product("RICE", 1, tagged("rice"))
		foods := []obj{{"name": "Sauce", "tag": " SOY"}, {"name": "Salt"}, {"name": "Rice", "tag": "rice"}, {"name": "Tea", "tag": "tea"}}
		matched, pinned := admin.publish(obj{"foods": foods}), admin.publish(obj{"foods": foods, "skuIds": []string{rice, soy, rice}})
		codes := func(id string) string {
			return strings.Join(guest.query(`{ cookbook(id: %q) { skus { code } } }`, id).texts("cookbook.skus.code"), " ")
		}
		assert.Equal(t, "SOY RICE", codes(matched))
		assert.Equal(t, "RICE SOY", codes(pinned))

		admin.product("TEA", 1, tagged("tea"))
		admin.product("KIT", 1, tagged("soy", "rice"))
		assert.Equal(t, "KIT SOY RICE TEA", codes(matched))

		admin.do(saveSku, obj{"code": "SOY", "onSale": false})
		admin.do(saveSku, obj{"code": "KIT", "tags": []string{"gift"}})
		assert.Equal(t, "RICE TEA", codes(matched))
		assert.Equal(t, "RICE", codes(pinned))
		assert.Equal(t, []string{rice, soy}, admin.do(updateCookbook, obj{"id": pinned, "title": "Still pinned"}).texts("cookbook.pinnedSkuIds"))

		assert.Equal(t, "[]", admin.do(updateCookbook, obj{"id": pinned, "skuIds": []string{}}).text("cookbook.pinnedSkuIds"))
		assert.Empty(t, codes(pinned))
		assert.Equal(t, "null", admin.do(updateCookbook, obj{"id": pinned, "skuIds": nil}).text("cookbook.pinnedSkuIds"))
		assert.Equal(t, "RICE TEA", codes(pinned))

		for i := range 25 {
			admin.do(saveSku, obj{"code": fmt.Sprint("RICE-", i), "title": "Rice", "price": 1, "tags": []string{"rice"}})
		}
		many := strings.Fields(codes(matched))
		assert.Len(t, many, 20)
		assert.Contains(t, many, "TEA", "a common tag crowds out no other")
	})
}

func TestReadingCookbooks(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s.load("authors", 1, numberedAuthor)
		s.load("skus", 1, func(int) obj { return obj{"code": "SOY", "title": "Soy", "price": 1, "stock": 7} })
		s.load("cookbooks", 5, func(id int) obj {
			return draft(obj{"authorId": 1, "title": fmt.Sprint(id), "createdAt": second(id), "steps": []obj{{"text": fmt.Sprint("step ", id)}}})
		})
		guest := s.serve()

		// A cookbook's long parts are fetched only when selected, however the selection is spelt.
		for query, path := range map[string]string{
			`{ cookbook(id: "cookbook_5") { title ...A } } fragment A on Cookbook { ...B } fragment B on Cookbook { steps { text } }`: "cookbook.steps",
			`{ cookbook(id: "cookbook_5") { title } cookbook(id: "cookbook_5") { steps { text } } }`:                                  "cookbook.steps",
			`{ card: cookbook(id: "cookbook_5") { title } cookbook(id: "cookbook_5") { title: steps { text } } }`:                     "cookbook.title",
			`{ node(id: "cookbook_5") { ... on Sku { imageUrls } ... { ... on Cookbook { steps { text } } } } }`:                      "node.steps",
			`{ nodes(ids: ["cookbook_5"]) { ...N } } fragment N on Node { ... on Cookbook { steps { text } } }`:                       "nodes.0.steps",
			`{ feed { nodes { title } ...F } } fragment F on CookbookConnection { nodes { steps { text } } }`:                         "feed.nodes.0.steps",
			`{ feed { edges { a: node { title } b: node { steps @include(if: true) { text } } } } }`:                                  "feed.edges.0.b.steps",
			`{ feed { nodes { author { cookbookPage { nodes { steps { text } } } } } } }`:                                             "feed.nodes.4.author.cookbookPage.nodes.0.steps",
		} {
			assert.Equal(t, "step 5", guest.do(query, nil).at(path).text("0.text"), query)
		}

		nodes := guest.query(`{ nodes(ids: ["stock_1", "cookbook_2", "cookbook_9", "author_1", "junk", "sku_1", "cookbook_02", "cookbook_2", "cart_1", ""]) {
			id ... on Stock { available sku { code } } } }`)
		assert.Equal(t, `["stock_1","cookbook_2",null,"author_1",null,"sku_1",null,"cookbook_2",null,null] 7 SOY`, nodes.at("nodes").row("id", "0.available", "0.sku.code"))
		assert.JSONEq(t, `{"cookbook": null, "author": null, "sku": null, "stock": null, "node": null, "nodes": []}`, guest.query(`{ cookbook(id: "sku_1") { id }
			author(id: 1) { id } sku(id: "sku_-1") { id } stock(skuId: "stock_1") { id } node(id: "sku_99999999999999999999") { id } nodes(ids: []) { id } }`).text(""))

		const connection = `query($after: String) { feed(order: LATEST, first: 3, after: $after) {
			totalCount edges { cursor node { title } } pageInfo { hasPreviousPage hasNextPage startCursor endCursor } } }`
		shape := []string{"edges.node.title", "totalCount", "pageInfo.hasPreviousPage", "pageInfo.hasNextPage"}
		first := guest.do(connection, nil).at("feed")
		assert.Equal(t, `["5","4","3"] 5 false true`, first.row(shape...))
		assert.Equal(t, first.row("edges.0.cursor", "edges.2.cursor"), first.row("pageInfo.startCursor", "pageInfo.endCursor"))
		assert.Regexp(t, `^[\w-]+$`, first.text("pageInfo.endCursor"))
		last := guest.do(connection, obj{"after": first.text("edges.1.cursor")}).at("feed")
		assert.Equal(t, `["3","2","1"] 5 true false`, last.row(shape...))
		beyond := guest.do(connection, obj{"after": last.text("pageInfo.endCursor")}).at("feed")
		assert.Equal(t, `[] null`, beyond.row("edges", "pageInfo.endCursor"))

		for number, want := range map[int]string{1: `["5","4"] 1 3 5`, 3: `["1"] 3 3 5`, 1<<31 - 1: `[] 2147483647 3 5`} {
			data := guest.query(`{ cookbookPage(category: "breakfast", number: %d, size: 2) { ...P } author(id: "author_1") { cookbookPage(number: %[1]d, size: 2) { ...P } } }
				fragment P on CookbookPage { nodes { title } number pageCount totalCount }`, number)
			assert.Equal(t, want, data.at("cookbookPage").row("nodes.title", "number", "pageCount", "totalCount"))
			assert.Equal(t, data.at("cookbookPage"), data.at("author.cookbookPage"))
		}
		assert.Equal(t, "0 0", guest.query(`{ cookbookPage(category: "none") { pageCount totalCount } }`).at("cookbookPage").row("pageCount", "totalCount"))
	})
}
