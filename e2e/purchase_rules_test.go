package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAccountHoldsAtMost999UnitsOfAProduct(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		servers := []client{s.serve(), s.serve()}
		admin := s.admin(servers[0])
		buyer, tea, rice := admin.user("buyer"), admin.product("TEA", 100_000, nil), admin.product("RICE", 100_000, nil)
		const limitReached = "LIMIT_REACHED input.lines.0.quantity"

		outcomes := atOnce(buyer, servers, 20, reserveStock, func(int) obj { return keyed(lines(line(tea, 333))) })
		assert.Equal(t, map[string]int{"": 3, limitReached: 17}, outcomes)
		assert.Equal(t, "LIMIT_REACHED", buyer.refusal(joinGroup, keyed(admin.offer(tea, nil))))
		buyer.do(addToCart, lines(line(tea, 1)))
		assert.Equal(t, "LIMIT_REACHED", buyer.refusal(reserveCart, keyed()))
		admin.user("other").hold(tea, 999)

		admin.do(confirmReservation, buyer.hold(rice, 999))
		buyer.do(releaseReservation, buyer.hold(rice, 999))
		buyer.hold(rice, 999)
		assert.Equal(t, limitReached, buyer.refusal(reserveStock, keyed(lines(line(rice, 1)))))
		admin.do(saveSku, obj{"code": "RICE", "purchaseLimit": 2000})
		buyer.hold(rice, 2)
		assert.Equal(t, limitReached, buyer.refusal(reserveStock, keyed(lines(line(rice, 1)))))
	})
}

func TestPurchaseLimitCountsPaidUnitsInHeldAndConfirmedReservations(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		servers := []client{s.serve(), s.serve()}
		admin := s.admin(servers[0])
		buyer := admin.user("buyer")
		tea := admin.product("TEA", 1000, obj{"purchaseLimit": 5, "promotion": obj{"buy": 1, "free": 1}})
		referredLine := obj{"skuId": tea, "cookbookId": admin.publish(obj{"skuIds": tea})}
		offer := admin.offer(tea, nil)
		const limitReached = "LIMIT_REACHED input.lines.0.quantity"
		for _, limit := range []int{0, -1} {
			assert.Equal(t, "INVALID input.purchaseLimit", admin.refusal(saveSku, obj{"code": "TEA", "purchaseLimit": limit}))
		}

		assert.Equal(t, limitReached, buyer.refusal(reserveStock, keyed(lines(line(tea, 5), referredLine))), "lines with different referrers are summed")
		order := keyed(lines(line(tea, 2)))
		confirmed := obj{"id": buyer.do(reserveStock, order).text("reservation.id")}
		admin.do(confirmReservation, confirmed)
		buyer.join(offer)
		outcomes := atOnce(buyer, servers, 12, reserveStock, func(int) obj { return keyed(lines(line(tea, 1))) })
		assert.Equal(t, map[string]int{"": 2, limitReached: 10}, outcomes)

		buyer.do(addToCart, lines(line(tea, 2)))
		assert.Equal(t, "LIMIT_REACHED", buyer.refusal(reserveCart, keyed()))
		assert.Equal(t, "LIMIT_REACHED", buyer.refusal(joinGroup, keyed(offer)))
		assert.Equal(t, confirmed["id"], buyer.do(reserveStock, order).text("reservation.id"), "a retry at the limit")
		admin.user("other").hold(tea, 5)

		admin.do(releaseReservation, confirmed)
		buyer.do(reserveCart, keyed())
		admin.do(saveSku, obj{"code": "TEA", "title": "Green tea"})
		assert.Equal(t, limitReached, buyer.refusal(reserveStock, keyed(lines(line(tea, 1)))), "an omitted purchaseLimit is unchanged")
		admin.do(saveSku, obj{"code": "TEA", "purchaseLimit": nil})
		buyer.via(servers[1]).hold(tea, 100)
	})
}

func TestReferralRequiresRecommendationByAnotherAccount(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		admin := s.admin(s.serve())
		buyer, mei := admin.user("buyer"), admin.user("mei")
		tea, rice := admin.product("TEA", 100, obj{"tags": "tea"}), admin.product("RICE", 100, nil)
		foods := obj{"name": "Tea", "tag": "TEA"}
		deletedID := mei.publish(obj{"skuIds": tea})
		mei.do(deleteCookbook, obj{"id": deletedID})
		share := func(c client) string { return c.do(createShare, obj{"id": tea}).text("share.code") }

		for name, test := range map[string]struct {
			line             obj
			expectedReferrer string
		}{
			"pinned":                 {obj{"cookbookId": mei.publish(obj{"skuIds": tea})}, "mei"},
			"matched by tag":         {obj{"cookbookId": mei.publish(obj{"foods": foods})}, "mei"},
			"shared":                 {obj{"shareCode": share(mei)}, "mei"},
			"no products":            {obj{"cookbookId": mei.publish(nil)}, "null"},
			"another product pinned": {obj{"cookbookId": mei.publish(obj{"foods": foods, "skuIds": rice})}, "null"},
			"deleted cookbook":       {obj{"cookbookId": deletedID}, "null"},
			"own cookbook":           {obj{"cookbookId": buyer.publish(obj{"skuIds": tea})}, "null"},
			"own share":              {obj{"shareCode": share(buyer)}, "null"},
		} {
			test.line["skuId"] = tea
			assert.Equal(t, test.expectedReferrer, buyer.do(reserveStock, keyed(lines(test.line))).text("reservation.lines.0.referrer.handle"), name)
			assert.Equal(t, test.expectedReferrer, buyer.do(addToCart, lines(test.line)).text("cart.lines.0.referrer.handle"), name)
			assert.Equal(t, test.expectedReferrer, buyer.do(reserveCart, keyed()).text("reservation.lines.0.referrer.handle"), name)
			buyer.do(removeFromCart, obj{"skuIds": tea})
		}
		seat := buyer.do(joinGroup, keyed(admin.offer(tea, nil), obj{"shareCode": share(buyer)}))
		assert.Equal(t, "[null]", seat.text("reservation.lines.referrer"))
	})
}

func TestGroupBuyPriceIsAtMostTheListPrice(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	admin := s.admin(s.serve())
	tea := admin.product("TEA", 1, obj{"price": "5.00"})
	assert.Equal(t, "INVALID input.price", admin.refusal(createGroupBuy, groupTerms(tea, obj{"price": "5.01"})))
	assert.Empty(t, admin.refusal(createGroupBuy, groupTerms(tea, obj{"price": "5.00"})))
}
