package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// snapshot is all that a refused write could have changed, as one caller sees it.
func snapshot(c client) doc {
	return c.query(`{ viewer { author { name bio avatarUrl } } feed { totalCount nodes { id version } } categories { name cookbookCount }
		skus { nodes { id version stock { available } } } %s }`, cartFields)
}

func TestBadInputChangesNothing(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		// With no worker, no outbox row is deleted, so their count is the number of writes.
		admin := s.admin(s.serve("--worker=false"))
		soy, book := admin.product("SOY", 5, nil), admin.publish(nil)
		admin.do(addToCart, lines(line(soy, 2)))
		cursor := admin.query(`{ feed { pageInfo { endCursor } } }`).text("feed.pageInfo.endCursor")
		before, outbox := snapshot(admin), s.engines.Database(t).Read.Outbox
		writes, err := outbox.Query().Count(t.Context())
		require.NoError(t, err)
		require.GreaterOrEqual(t, writes, 4, "outbox rows of the writes above")

		long := func(characters int) string { return strings.Repeat("长", characters) }
		account := func(handle, name, password string) obj {
			return obj{"handle": handle, "name": name, "password": password}
		}
		const feed = `query($first: Int, $after: String) { feed(first: $first, after: $after) { totalCount } }`
		const invalid = "GRAPHQL_VALIDATION_FAILED"
		for i, c := range []struct {
			operation string
			variables obj
			want      string
		}{
			{feed, obj{"first": 0}, "BAD_USER_INPUT"},
			{feed, obj{"first": -1}, "BAD_USER_INPUT"},
			{feed, obj{"first": 101}, "BAD_USER_INPUT"},
			{feed, obj{"first": 1<<32 + 1}, "BAD_USER_INPUT"},
			{feed, obj{"first": "5"}, "BAD_USER_INPUT"},
			{feed, obj{"first": 1.5}, invalid},
			{feed, obj{"first": json.Number("99999999999999999999")}, invalid},
			{feed, obj{"after": ""}, "BAD_USER_INPUT"},
			{feed, obj{"after": "not a cursor"}, "BAD_USER_INPUT"},
			{feed, obj{"after": cursor[:len(cursor)-1]}, "BAD_USER_INPUT"},
			{`{ feed(first: 4294967297) { totalCount } }`, nil, "BAD_USER_INPUT"},
			{`{ feed(order: OLDEST) { totalCount } }`, nil, invalid},
			{`{ cookbookPage(category: "a", number: 0) { totalCount } }`, nil, "BAD_USER_INPUT"},
			{`{ cookbookPage(category: "a", size: 101) { totalCount } }`, nil, "BAD_USER_INPUT"},
			{`query($ids: [ID!]!) { nodes(ids: $ids) { id } }`, obj{"ids": slices.Repeat([]string{book}, 101)}, "BAD_USER_INPUT"},

			{register, account("wx:123", "Mei", password), "INVALID input.handle"},
			{register, account("two words", "Mei", password), "INVALID input.handle"},
			{register, account(long(65), "Mei", password), "INVALID input.handle"},
			{register, account("mei", " ", "short"), "INVALID input.name, INVALID input.password"},
			{register, account("mei", "Mei", long(257)), "INVALID input.password"},
			{signIn, obj{"handle": "", "password": ""}, "WRONG_CREDENTIALS"},
			{signInAs, obj{"handle": ""}, "INVALID handle"},
			{updateProfile, obj{"name": nil}, "INVALID input.name"},
			{updateProfile, obj{"name": "Fine", "bio": long(2001)}, "INVALID input.bio"},
			{updateProfile, obj{"avatarUrl": "data:image/png;base64,AAAA"}, "INVALID input.avatarUrl"},
			{deleteAccount, obj{"id": book}, "NOT_FOUND id"},

			{createCookbook, draft(obj{"title": long(201)}), "INVALID input.title"},
			{createCookbook, draft(obj{"title": "a\x00b"}), "INVALID input.title"},
			{createCookbook, draft(obj{"title": nil}), invalid},
			{createCookbook, draft(obj{"category": " "}), "INVALID input.category"},
			{createCookbook, draft(obj{"coverUrl": "javascript:alert(1)"}), "INVALID input.coverUrl"},
			{createCookbook, draft(obj{"imageUrls": []string{"https://example.com/a.png", "/b.png"}}), "INVALID input.imageUrls.1"},
			{createCookbook, draft(obj{"steps": []obj{{"text": "Stir.", "imageUrl": "ftp://example.com/a.png"}}}), "INVALID input.steps.0.imageUrl"},
			{createCookbook, draft(obj{"steps": slices.Repeat([]obj{{"text": "Stir."}}, 201)}), "INVALID input.steps"},
			{createCookbook, draft(obj{"steps": slices.Repeat([]obj{{"text": long(1000)}}, 100)}), "INVALID input"},
			{createCookbook, draft(obj{"foods": slices.Repeat([]obj{{"name": "Salt"}}, 201)}), "INVALID input.foods"},
			{createCookbook, draft(obj{"foods": []any{nil}}), invalid},
			{createCookbook, draft(obj{"skuIds": []string{soy, book}}), "NOT_FOUND input.skuIds.1"},
			{createCookbook, draft(obj{"idempotencyKey": long(256)}), "INVALID input.idempotencyKey"},
			{createCookbook, draft(obj{"colour": "red"}), invalid},
			{updateCookbook, obj{"id": book, "title": nil, "summary": "Fine"}, "INVALID input.title"},
			{updateCookbook, obj{"id": book, "version": 1<<32 + 1, "title": "Wrapped"}, "BAD_USER_INPUT"},
			{updateCookbook, obj{"id": soy, "title": "Fine"}, "NOT_FOUND input.id"},
			{deleteCookbook, obj{"id": "1"}, "NOT_FOUND id"},

			{saveSku, obj{"code": "NEW"}, "INVALID input.title, INVALID input.price"},
			{saveSku, obj{"code": "", "title": "Nameless", "price": 1}, "INVALID input.code"},
			{saveSku, obj{"code": "SOY", "price": "-1"}, "INVALID input.price"},
			{saveSku, obj{"code": "SOY", "price": "1.005"}, "INVALID input.price"},
			{saveSku, obj{"code": "SOY", "price": "1e30"}, "INVALID input.price"},
			{saveSku, obj{"code": "SOY", "price": "cheap"}, "INVALID input.price"},
			{saveSku, obj{"code": "SOY", "price": true}, "BAD_USER_INPUT"},
			{saveSku, obj{"code": "SOY", "promotion": obj{"buy": 0, "free": 1}}, "INVALID input.promotion.buy"},
			{saveSku, obj{"code": "SOY", "tags": []string{"fine", ""}}, "INVALID input.tags.1"},
			{adjustStock, adjustment(soy, 1<<32+1), "BAD_USER_INPUT"},
			{adjustStock, adjustment(soy, -1<<31), "OUT_OF_STOCK input.delta"},
			{adjustStock, adjustment(book, 1), "NOT_FOUND input.skuId"},
			{adjustStock, obj{"skuId": soy, "delta": 1, "idempotencyKey": ""}, "INVALID input.idempotencyKey"},

			{addToCart, lines(line(soy, 1), line(soy, -1)), "INVALID input.lines.1.quantity"},
			{addToCart, lines(line(soy, 0)), "INVALID input.lines.0.quantity"},
			{addToCart, lines(line(soy, 1000)), "INVALID input.lines.0.quantity"},
			{addToCart, lines(line(soy, 998)), "LIMIT_REACHED input.lines.0.quantity"},
			{addToCart, lines(line(soy, 1<<32+1)), "BAD_USER_INPUT"},
			{addToCart, lines(obj{"skuId": soy, "cookbookId": soy}), "NOT_FOUND input.lines.0.cookbookId"},
			{addToCart, lines(slices.Repeat([]obj{line(soy, 1)}, 101)...), "LIMIT_REACHED input.lines"},
			{updateCartLine, line(soy, -1), "INVALID input.quantity"},
			{updateCartLine, obj{"skuId": soy, "quantity": 1000, "selected": false}, "INVALID input.quantity"},
			{updateCartLine, line("sku_999", 1), "NOT_FOUND input.skuId"},
			{selectCartLines, obj{"skuIds": []string{soy, "sku_999"}, "selected": false}, "NOT_FOUND skuIds.1"},
			{removeFromCart, obj{"skuIds": []string{soy, "junk"}}, "NOT_FOUND skuIds.1"},
			{removeFromCart, obj{"skuIds": slices.Repeat([]string{soy}, 101)}, "BAD_USER_INPUT"},
		} {
			assert.Equal(t, c.want, admin.refusal(c.operation, c.variables), "case %d: %.70s with %.100s", i, c.operation, fmt.Sprint(c.variables))
		}

		assert.Equal(t, before, snapshot(admin))
		writesAfter, err := outbox.Query().Count(t.Context())
		require.NoError(t, err)
		assert.Equal(t, writes, writesAfter)
	})
}

func TestTextComesBackByteForByte(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin, elsewhere := s.admin(s.serve()), s.serve()
		// The first two differ only in what MySQL's usual collations ignore. Folding the case of the last triples its length.
		names := []string{
			"🍜 cafe", "🍣 café", "红烧肉 𠮷 👨‍👩‍👧", `'); DROP TABLE cookbooks; -- \' ? %_`, `{1}:*@a/b "<b>&</b>" $1`,
			strings.Repeat("𠮷", 64), strings.Repeat("ﬃ", 64),
		}
		for _, name := range names {
			text := " " + name + " e\u0301\u2028\x7f\t\r\n\\ "
			admin.do(updateProfile, obj{"name": text, "bio": text})
			admin.product(name, 1, obj{"title": text, "description": text, "tags": []string{name}})
			admin.publish(obj{"title": text, "summary": text, "category": name, "idempotencyKey": name,
				"foods": []obj{{"name": text, "amount": text, "tag": name}}, "steps": []obj{{"text": text}}})

			data := elsewhere.do(`query($name: String!) { skuByCode(code: $name) { code tags } cookbooks(category: $name) { totalCount nodes {
				title summary category foods { name amount tag } steps { text } author { name bio } skus { title description } } } }`, obj{"name": name})
			book := data.at("cookbooks.nodes.0")
			assert.Equal(t, "1", data.text("cookbooks.totalCount"), name)
			assert.Len(t, book.each("skus"), 1, name)
			for _, path := range []string{"title", "summary", "foods.0.name", "foods.0.amount", "steps.0.text", "author.name", "author.bio", "skus.0.title", "skus.0.description"} {
				assert.Equal(t, text, book.text(path), path)
			}
			for _, path := range []string{"skuByCode.code", "skuByCode.tags.0", "cookbooks.nodes.0.category", "cookbooks.nodes.0.foods.0.tag"} {
				assert.Equal(t, name, data.text(path), path)
			}
		}
		assert.ElementsMatch(t, names, elsewhere.query(`{ categories { name } }`).texts("categories.name"))
		escaped := admin.query(`mutation { updateProfile(input: {name: "\uD83C\uDF5C\u4e2d"}) { author { name } } }`)
		assert.Equal(t, "🍜中", escaped.text("updateProfile.author.name"))
		assert.NotEqual(t, admin.user("rene").authorID(), admin.user("rené").authorID())
		assert.Equal(t, admin.user("RENÉ").authorID(), admin.user("rene\u0301").authorID())

		title, summary := strings.Repeat("🍲", 200), strings.Repeat("汤\n", 65_000) // Close to the limits.
		largest := elsewhere.query(`{ cookbook(id: %q) { title summary } }`, admin.publish(obj{"title": title, "summary": summary}))
		assert.Equal(t, title+" "+summary, largest.row("cookbook.title", "cookbook.summary"))
	})
}
