package e2e

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestProducts(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		const soy = `{ skuByCode(code: " soy-500 ") { code title description imageUrls videoUrl tags onSale version price { amount currency } stock { available } } }`
		assert.Equal(t, "null", guest.do(soy, nil).text("skuByCode"))
		id := admin.do(saveSku, obj{"code": "SOY-500", "title": "Soy sauce", "price": "16.8", "tags": []string{" Soy ", "soy", "sauce"}}).text("sku.id")
		assert.JSONEq(t, `{"code": "SOY-500", "title": "Soy sauce", "description": "", "imageUrls": [], "videoUrl": null, "tags": ["Soy", "sauce"],
			"onSale": true, "version": 1, "price": {"amount": "16.80", "currency": "CNY"}, "stock": {"available": 0}}`, guest.do(soy, nil).text("skuByCode"))

		save := func(input obj) string {
			input["code"] = "Soy-500"
			return admin.do(saveSku, input).at("sku").row("id", "version", "price.amount", "promotion")
		}
		assert.Equal(t, id+` 2 16.80 {"buy":3,"free":1}`, save(obj{"promotion": obj{"buy": 3, "free": 1}, "version": 1}))
		assert.Equal(t, id+` 3 19.99 {"buy":3,"free":1}`, save(obj{"price": json.Number("19.99")}))
		assert.Equal(t, id+` 4 19.99 null`, save(obj{"promotion": nil}))
		assert.Equal(t, id+` 4 19.99 null`, save(obj{"price": "19.990"}), "nothing changed")
		assert.Equal(t, "CONFLICT input.version", admin.refusal(saveSku, obj{"code": "SOY-500", "price": 1, "version": 3}))
		assert.Equal(t, "0.07", admin.query(`mutation { saveSku(input: {code: "SOY-500", price: 0.07}) { sku { price { amount } } } }`).text("saveSku.sku.price.amount"))

		admin.product("VINEGAR", 0, obj{"tags": []string{"sauce"}, "onSale": false})
		admin.product("RICE", 0, nil)
		for arguments, want := range map[string]string{
			`first: 5`: `["RICE","SOY-500"]`, `tag: "SAUCE"`: `["SOY-500"]`, `tag: "none"`: `[]`, `tag: ""`: `[]`,
			`onSale: false`: `["VINEGAR"]`, `onSale: null, tag: "sauce"`: `["VINEGAR","SOY-500"]`,
		} {
			assert.Equal(t, want, admin.query(`{ skus(%s) { nodes { code } } }`, arguments).text("skus.nodes.code"), arguments)
		}
		cursor := guest.query(`{ skus(first: 1) { edges { cursor } } }`).text("skus.edges.0.cursor")
		assert.Equal(t, `["SOY-500"] false`,
			guest.query(`{ skus(after: %q) { edges { node { code } } pageInfo { hasNextPage } } }`, cursor).at("skus").row("edges.node.code", "pageInfo.hasNextPage"))
	})
}

func TestStock(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		soy := admin.product("SOY", 0, nil)
		adjust := func(key string, delta int) string {
			return admin.refusal(adjustStock, obj{"skuId": soy, "delta": delta, "idempotencyKey": key})
		}
		available := func() string { return guest.query(`{ stock(skuId: %q) { available } }`, soy).text("stock.available") }

		assert.Empty(t, adjust("delivery", 10))
		assert.Empty(t, adjust("delivery", 10))
		assert.Equal(t, "CONFLICT input.idempotencyKey", adjust("delivery", 11))
		assert.Equal(t, "OUT_OF_STOCK input.delta", adjust("sale", -11))
		assert.Equal(t, "10", available())

		assert.Empty(t, adjust("sale", -10), "a refusal leaves its key unused")
		assert.Empty(t, adjust("sale", -10), "a retry succeeds even when nothing is left")
		assert.Equal(t, "0", available())

		assert.Empty(t, adjust("full", math.MaxInt32))
		assert.Equal(t, "INVALID input.delta", adjust("over", 1))
		assert.Equal(t, "2147483647", available())
	})
}
