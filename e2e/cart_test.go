package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// receipt is a cart with a row for each line, and then its totals.
func receipt(data doc) (rows []string) {
	for _, line := range data.each("cart.lines") {
		rows = append(rows, line.row("sku.code", "quantity", "freeQuantity", "selected", "status", "subtotal.amount", "referrer.handle"))
	}
	return append(rows, data.row("cart.totalQuantity", "cart.total.amount"))
}

func TestCart(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		soy := admin.product("SOY", 9, obj{"price": "16.80", "promotion": obj{"buy": 3, "free": 1}})
		buyer, book := admin.user("buyer"), admin.user("mei").publish(obj{"skuIds": soy})
		salt := admin.product("SALT", 100, obj{"price": "0.10"})
		shows := func(rows ...string) {
			t.Helper()
			assert.Equal(t, rows, receipt(buyer.do("{"+cartFields+"}", nil)))
		}
		shows("0 0.00")

		add := obj{"lines": []obj{{"skuId": soy, "quantity": 6, "cookbookId": book}, line(salt, 3)}, "idempotencyKey": "tap"}
		assert.Equal(t, receipt(buyer.do(addToCart, add)), receipt(buyer.do(addToCart, add)), "a retry")
		shows("SALT 3 0 true AVAILABLE 0.30 null", "SOY 6 2 true AVAILABLE 100.80 mei", "9 101.10")

		buyer.do(addToCart, lines(obj{"skuId": soy}))
		shows("SOY 7 2 true AVAILABLE 117.60 mei", "SALT 3 0 true AVAILABLE 0.30 null", "10 117.90")

		admin.do(adjustStock, adjustment(soy, -1)) // The free units need stock too.
		admin.do(saveSku, obj{"code": "SALT", "price": "0.70"})
		shows("SOY 7 2 true NOT_ENOUGH_STOCK 117.60 mei", "SALT 3 0 true AVAILABLE 2.10 null", "10 2.10")

		buyer.do(updateCartLine, line(soy, 2))
		buyer.do(selectCartLines, obj{"skuIds": []string{salt}, "selected": false})
		shows("SOY 2 0 true AVAILABLE 33.60 mei", "SALT 3 0 false AVAILABLE 2.10 null", "5 33.60")

		buyer.do(updateCartLine, obj{"skuId": salt, "selected": true})
		admin.do(saveSku, obj{"code": "SOY", "onSale": false})
		shows("SOY 2 0 true OFF_SALE 33.60 mei", "SALT 3 0 true AVAILABLE 2.10 null", "5 2.10")

		mixed := lines(line(salt, 1), line(soy, 1), line("sku_999", 1))
		const reasons = "CLOSED input.lines.1.skuId, NOT_FOUND input.lines.2.skuId"
		assert.Equal(t, reasons, buyer.refusal(addToCart, mixed))
		shows("SOY 2 0 true OFF_SALE 33.60 mei", "SALT 3 0 true AVAILABLE 2.10 null", "5 2.10")
		mixed["skipUnavailable"], mixed["idempotencyKey"] = true, "merge"
		assert.Equal(t, reasons, buyer.refusal(addToCart, mixed))
		assert.Equal(t, reasons, buyer.refusal(addToCart, mixed), "a retry")
		shows("SALT 4 0 true AVAILABLE 2.80 null", "SOY 2 0 true OFF_SALE 33.60 mei", "6 2.80")

		theirs := admin.do(addToCart, lines(line(salt, 1))).text("cart.lines.0.id")
		assert.NotContains(t, buyer.query(`{ cart { lines { id } } }`).texts("cart.lines.id"), theirs)

		buyer.do(updateCartLine, line(salt, 0))
		for range 2 {
			buyer.do(removeFromCart, obj{"skuIds": []string{soy}})
		}
		shows("0 0.00")
		assert.Equal(t, "[100]", admin.query(`{ skus { nodes { stock { available } } } }`).text("skus.nodes.stock.available"), "a cart holds no stock")
	})
}

func TestFullCartOfTheDearestProducts(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s.load("skus", 101, func(id int) obj {
			return obj{"code": fmt.Sprint(id), "title": "Saffron", "price": "999999999.99", "stock": 999}
		})
		buyer := s.admin(s.serve())
		var all []obj
		for id := 1; id <= 100; id++ {
			all = append(all, line(fmt.Sprint("sku_", id), 999))
		}
		assert.Equal(t, "99900 99899999999001.00", buyer.do(addToCart, lines(all...)).row("cart.totalQuantity", "cart.total.amount"))
		assert.Equal(t, "LIMIT_REACHED input.lines.0.skuId", buyer.refusal(addToCart, lines(line("sku_101", 1))))
		assert.Equal(t, "LIMIT_REACHED input.lines.0.quantity", buyer.refusal(addToCart, lines(line("sku_1", 1))))
	})
}
