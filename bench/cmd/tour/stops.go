package main

import (
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/larder/larder/bench/dataset"
)

// These selections differ from those that the benchmark's scenarios use.
const (
	product = `{ id code title onSale tags price { amount } promotion { buy free } stock { available } }`
	card    = `{ id title category videoUrl version updatedAt author { handle name } skus ` + product + ` }`
	whole   = `{ id title imageUrls pinnedSkuIds foods { name amount tag } steps { text imageUrl } author { handle bio } skus ` + product + ` }`
	cart    = `cart { totalQuantity total { amount } lines { quantity status subtotal { amount } referrer { name } sku ` + product + ` } }`
	refused = ` userErrors { message } }}`
)

var size = dataset.DefaultSize

func anyID(kind string, count int) string { return fmt.Sprint(kind, "_", 1+rand.IntN(count)) }

func each[T any](count int, item func(i int) T) []T {
	items := make([]T, count)
	for i := range items {
		items[i] = item(i)
	}
	return items
}

func query(name, parameter, body string, value func() any) stop {
	return stop{name, "query ($v: " + parameter + ") { " + body + " }", func(int) object { return object{"v": value()} }}
}

func queries() []stop {
	cookbook := func() any { return anyID("cookbook", size.Cookbooks) }
	author := func() any { return anyID("author", size.Authors) }
	sku := func() any { return anyID("sku", size.Skus) }
	between := func(low, high int) func() any { return func() any { return low + rand.IntN(high-low+1) } }
	return []stop{
		query("cookbook", "ID!", "cookbook(id: $v) "+whole, cookbook),
		query("node", "ID!", "node(id: $v) { ... on Cookbook "+card+" }", cookbook),
		query("nodes, 100 whole", "[ID!]!", "nodes(ids: $v) { ... on Cookbook "+whole+" }", func() any { return each(100, func(int) any { return cookbook() }) }),
		query("feed, up to 100", "Int", "feed(first: $v) { totalCount edges { cursor node "+card+" } }", between(1, 100)),
		query("popular, up to 100", "Int", "feed(order: POPULAR, first: $v) { edges { cursor node { viewCount ... "+card+" } } }", between(1, 100)),
		query("for you, up to 100", "Int", "feed(order: FOR_YOU, first: $v) { edges { cursor node "+card+" } }", between(1, 100)),
		query("feed with authors' latest", "Int", "feed(first: $v) { nodes { author { cookbooks(first: 5) { nodes "+card+" } } } }", between(1, 100)),
		query("cookbooks, up to 100", "Int", `cookbooks(category: "soup", first: $v) { nodes `+card+" }", between(1, 100)),
		query("cookbookPage, any depth", "Int", `cookbookPage(category: "dinner", number: $v) { pageCount nodes `+card+" }", between(1, size.Cookbooks/8/21)),
		query("categories", "Boolean!", "categories @include(if: $v) { name cookbookCount }", func() any { return true }),
		query("author and cookbooks", "ID!", "author(id: $v) { name bio cookbooks { nodes "+card+" } }", author),
		query("authorByHandle", "String!", "authorByHandle(handle: $v) { name }", func() any { return fmt.Sprint("COOK", 1+rand.IntN(size.Authors)) }),
		query("sku", "ID!", "sku(id: $v) "+product, sku),
		query("skuByCode", "String!", "skuByCode(code: $v) "+product, func() any { return fmt.Sprintf("sku-%06d", 1+rand.IntN(size.Skus)) }),
		query("skus, up to 100", "Int", `skus(tag: "tofu", first: $v) { nodes `+product+" }", between(1, 100)),
		query("stock", "ID!", "stock(skuId: $v) { available sku { title } }", sku),
		query("viewer and cart", "Boolean!", "viewer @include(if: $v) { isAdmin author { name } "+cart+" }", func() any { return true }),
	}
}

var (
	cookbookID = regexp.MustCompile(`cookbook_\d+`)
	authorID   = regexp.MustCompile(`author_\d+`)
	bearer     = regexp.MustCompile(`larder_\w+`)
)

func mutation(name, input, payload string, variables func(call int) object) stop {
	field, _, _ := strings.Cut(name, ",")
	return stop{name, "mutation ($input: " + input + "!) { " + field + "(input: $input) { " + payload + refused, variables}
}

// mutations come in an order that lets each use what earlier ones made.
func (t *tour) mutations() []stop {
	run := strings.ToLower(cryptorand.Text()[:6])
	handle := func(call int) string { return fmt.Sprint("tour-", run, "-", call) }
	input := func(fields object) object { return object{"input": fields} }
	// made collects what the answers name, by looking at the previous one before each call.
	made := map[*regexp.Regexp][]string{}
	note := func(patterns ...*regexp.Regexp) {
		for _, pattern := range patterns {
			if found := pattern.FindString(string(t.last)); found != "" && !slices.Contains(made[pattern], found) {
				made[pattern] = append(made[pattern], found)
			}
		}
	}
	draft := func(steps int) object {
		return object{
			"title": "Tour", "category": "soup", "idempotencyKey": cryptorand.Text(),
			"foods": each(steps, func(i int) object { return object{"name": "tofu", "tag": []string{"tofu", "soy", "rice"}[i%3]} }),
			"steps": each(steps, func(int) object { return object{"text": strings.Repeat("Stir. ", 200)} }),
		}
	}
	skus := each(100, func(i int) string { return fmt.Sprint("sku_", i+1) })
	t.last = nil

	return []stop{
		mutation("register", "RegisterInput", "token viewer { author { id } }", func(call int) object {
			note(bearer, authorID)
			return input(object{"handle": handle(call), "password": "first password", "name": "Tourist"})
		}),
		mutation("changePassword", "ChangePasswordInput", "", func(call int) object {
			note(bearer, authorID)
			return object{"token": made[bearer][call], "input": object{"currentPassword": "first password", "newPassword": "second password"}}
		}),
		mutation("signIn", "SignInInput", "token", func(call int) object {
			return input(object{"handle": handle(call), "password": "second password"})
		}),
		{"signInAs", "mutation ($h: String!) { signInAs(handle: $h) { token" + refused, func(call int) object { return object{"h": "app:" + handle(call)} }},
		mutation("updateProfile", "UpdateProfileInput", "author { bio }", func(int) object { return input(object{"bio": cryptorand.Text()}) }),
		mutation("createCookbook", "CreateCookbookInput", "cookbook "+whole, func(int) object {
			note(cookbookID)
			return input(draft(3))
		}),
		mutation("updateCookbook", "UpdateCookbookInput", "cookbook "+card, func(call int) object {
			note(cookbookID)
			return input(object{"id": made[cookbookID][call], "title": "Moved", "category": "lunch"})
		}),
		mutation("createCookbook, 240 KiB", "CreateCookbookInput", "cookbook "+whole, func(call int) object {
			return object{"token": made[bearer][call], "input": draft(200)}
		}),
		{"deleteCookbook", "mutation ($id: ID!) { deleteCookbook(id: $id) { deletedId" + refused, func(call int) object { return object{"id": made[cookbookID][call]} }},
		{"recordView", "mutation ($id: ID!) { recordView(cookbookId: $id) {" + refused, func(int) object { return object{"id": anyID("cookbook", size.Cookbooks)} }},
		mutation("setRecommendations, 500", "SetRecommendationsInput", "", func(call int) object {
			return input(object{"authorId": made[authorID][call], "cookbookIds": each(500, func(int) string { return anyID("cookbook", size.Cookbooks) })})
		}),
		mutation("saveSku, new", "SaveSkuInput", "sku "+product, func(call int) object {
			return input(object{"code": handle(call), "title": "Tour", "price": "9.90", "tags": []string{"tofu", "local"}})
		}),
		mutation("saveSku, price", "SaveSkuInput", "sku "+product, func(call int) object { return input(object{"code": handle(call), "price": "8.80"}) }),
		mutation("adjustStock", "AdjustStockInput", "stock { available }", func(int) object {
			return input(object{"skuId": anyID("sku", size.Skus), "delta": 1, "idempotencyKey": cryptorand.Text()})
		}),
		mutation("addToCart", "AddToCartInput", cart, func(call int) object {
			return object{"token": made[bearer][call], "input": object{"lines": object{"skuId": skus[0], "cookbookId": "cookbook_1"}}}
		}),
		mutation("addToCart, 100 lines", "AddToCartInput", cart, func(call int) object {
			return object{"token": made[bearer][call], "input": object{"lines": each(100, func(i int) object { return object{"skuId": skus[i]} })}}
		}),
		mutation("updateCartLine, of 100", "UpdateCartLineInput", cart, func(call int) object {
			return object{"token": made[bearer][call], "input": object{"skuId": skus[call], "quantity": 5}}
		}),
		{"selectCartLines, 100", "mutation ($s: [ID!]!) { selectCartLines(skuIds: $s, selected: false) { " + cart + refused, func(call int) object {
			return object{"token": made[bearer][call], "s": skus}
		}},
		{"removeFromCart, 100", "mutation ($s: [ID!]!) { removeFromCart(skuIds: $s) { " + cart + refused, func(call int) object {
			return object{"token": made[bearer][call], "s": skus}
		}},
		{"signOut", "mutation { signOut {" + refused, func(call int) object { return object{"token": made[bearer][call]} }},
		{"deleteAccount", "mutation ($id: ID!) { deleteAccount(id: $id) { deletedId" + refused, func(call int) object { return object{"id": made[authorID][call]} }},
	}
}
