package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertVisibility checks that each query's field "value" is null for nonAdmins unless isPublic. Callers
// alternate, and repeat each query until it is cached, so a response cached for the wrong caller fails.
func assertVisibility(t *testing.T, admin client, nonAdmins []client, isPublic bool, queries ...string) {
	t.Helper()
	for _, query := range queries {
		for _, c := range slices.Concat(nonAdmins, []client{admin}, nonAdmins, []client{admin}) {
			for range 3 {
				value := c.do(query, nil).text("value")
				assert.Equal(t, isPublic || c.token == admin.token, !strings.Contains(value, "null"), "%s returned %s", query, value)
			}
		}
	}
}

func TestProductNeverOnSaleIsVisibleOnlyToAdmins(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		buyer := admin.user("buyer")
		skuID := admin.product("SECRET", 5, obj{"onSale": false})
		offer, shareCode := admin.offer(skuID, nil), admin.do(createShare, obj{"id": skuID}).text("share.code")
		cookbookID := admin.publish(obj{"skuIds": skuID})
		queries := []string{
			fmt.Sprintf(`{ value: sku(id: %q) { title } }`, skuID),
			`{ value: skuByCode(code: "secret") { title } }`,
			fmt.Sprintf(`{ value: stock(skuId: %q) { available sku { title } } }`, skuID),
			fmt.Sprintf(`{ value: groupBuy(id: %q) { sku { title } } }`, offer["groupBuyId"]),
			fmt.Sprintf(`{ value: share(code: %q) { target { ... on Sku { title } } } }`, shareCode),
		}
		for _, id := range []any{skuID, "stock_" + numberOf(skuID), offer["groupBuyId"]} {
			queries = append(queries, fmt.Sprintf(`{ value: node(id: %q) { id } }`, id), fmt.Sprintf(`{ value: nodes(ids: [%q]) { id } }`, id))
		}
		nonAdmins := []client{guest, buyer}
		getPins := func(c client) string {
			return c.query(`{ cookbook(id: %q) { pinnedSkuIds skus { id } } }`, cookbookID).row("cookbook.pinnedSkuIds", "cookbook.skus")
		}
		subscription := fmt.Sprintf(`subscription { stockChanged(skuId: %q) { available } }`, skuID)

		admin.do(saveSku, obj{"code": "SECRET", "price": "2.00"})
		assertVisibility(t, admin, nonAdmins, false, queries...)
		for range 3 {
			assert.Equal(t, `["`+skuID+`"] []`, getPins(admin))
			assert.Equal(t, "[] []", getPins(guest))
		}
		for name, subscribe := range transports {
			assert.Equal(t, available(5), subscribe(admin, obj{"query": subscription})(), name)
			assert.Contains(t, subscribe(buyer, obj{"query": subscription})(), "There is no such product.", name)
		}

		ownCookbookID := buyer.publish(nil)
		getErrors := func(skuID string, groupBuyID any) (errs []error) {
			for _, call := range []struct {
				operation string
				variables obj
			}{
				{addToCart, lines(line(skuID, 1))},
				{reserveStock, keyed(lines(line(skuID, 1)))},
				{joinGroup, keyed(obj{"groupBuyId": groupBuyID})},
				{createShare, obj{"id": skuID}},
				{createCookbook, draft(obj{"skuIds": skuID})},
				{createCookbook, keyed(draft(obj{"skuIds": skuID}))},
				{updateCookbook, obj{"id": ownCookbookID, "skuIds": skuID}},
			} {
				_, err := buyer.try(call.operation, call.variables)
				require.ErrorContains(t, err, "NOT_FOUND", call.operation)
				errs = append(errs, err)
			}
			return errs
		}
		assert.Equal(t, getErrors("sku_999", "groupbuy_999"), getErrors(skuID, offer["groupBuyId"]), "the errors of an id that does not exist")
		assert.Equal(t, "CLOSED input.lines.0.skuId", admin.refusal(addToCart, lines(line(skuID, 1))))

		for _, isOnSale := range []bool{true, false} {
			admin.do(saveSku, obj{"code": "SECRET", "onSale": isOnSale})
			assertVisibility(t, admin, nonAdmins, true, queries...)
		}
		assert.Equal(t, `["`+skuID+`"] []`, getPins(guest))
		assert.Equal(t, available(5), buyer.subscribeBySocket(obj{"query": subscription})())
		assert.Equal(t, "CLOSED input.lines.0.skuId", buyer.refusal(addToCart, lines(line(skuID, 1))))
	})
}

func TestAuthorCanResubmitImportedPinOfHiddenProduct(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	admin := s.admin(s.serve())
	author, skuID := admin.user("mei"), admin.product("SECRET", 1, obj{"onSale": false})
	s.load("cookbooks", 1, func(int) obj { return draft(obj{"authorId": 2, "skuIds": []int{1}}) })

	updated := author.do(updateCookbook, obj{"id": "cookbook_1", "skuIds": skuID})
	assert.Equal(t, "1 []", updated.row("cookbook.version", "cookbook.pinnedSkuIds"))
}

func TestGroupBuyIsVisibleOnlyToAdminsUntilItStarts(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	guest := s.serve()
	admin := s.admin(guest)
	buyer, skuID := admin.user("buyer"), admin.product("TEA", 5, nil)
	future := admin.offer(skuID, obj{"startsAt": "2998-01-01T00:00:00Z"})
	formatQuery := func(offer obj) string { return fmt.Sprintf(`{ value: groupBuy(id: %q) { id } }`, offer["groupBuyId"]) }

	for range 2 { // The second time, it has been ended without starting.
		assertVisibility(t, admin, []client{guest, buyer}, false, formatQuery(future), fmt.Sprintf(`{ value: node(id: %q) { id } }`, future["groupBuyId"]))
		assert.Equal(t, "NOT_FOUND input.groupBuyId", buyer.refusal(joinGroup, keyed(future)))
		assert.Equal(t, "CLOSED input.groupBuyId", admin.refusal(joinGroup, keyed(future)))
		admin.do(endGroupBuy, obj{"id": future["groupBuyId"]})
	}

	startsAt := time.Now().Add(time.Second)
	imminent := admin.offer(skuID, obj{"startsAt": startsAt})
	for range 3 {
		if value := guest.do(formatQuery(imminent), nil).text("value"); time.Now().Before(startsAt) {
			assert.Equal(t, "null", value)
		}
	}
	time.Sleep(time.Until(startsAt))
	assertVisibility(t, admin, []client{guest, buyer}, true, formatQuery(imminent))
	admin.do(endGroupBuy, obj{"id": imminent["groupBuyId"]})
	assertVisibility(t, admin, []client{guest, buyer}, true, formatQuery(imminent))
}

func TestExportPreservesVisibilityAndPurchaseLimits(t *testing.T) {
	t.Parallel()
	source, target := bareSite(t), bareSite(t)
	source.importFile("skus", "skus.csv", "code,title,price,onSale,purchaseLimit\nNEVER,a,1,no,\nONCE,b,1,yes,\"1,200\"\nNOW,c,1,yes,3\n").succeeds()
	source.importFile("skus", "skus.csv", "code,onSale\nONCE,no\n").succeeds()
	source.importText("skus", `{"code":"ONCE","wasOnSale":false}`).succeeds()
	assert.Contains(t, source.importText("skus", `{"code":"NOW","purchaseLimit":0}`).fails(), "purchaseLimit must be from 1")

	target.importText("skus", source.larder("export", "skus").succeeds()).succeeds()
	guest := target.serve()
	getProducts := func() string {
		return guest.query(`{ a: skuByCode(code: "NEVER") { id } b: skuByCode(code: "ONCE") { onSale purchaseLimit } c: skuByCode(code: "NOW") { purchaseLimit } }`).
			row("a", "b.onSale", "b.purchaseLimit", "c.purchaseLimit")
	}
	assert.Equal(t, "null false 1200 3", getProducts())
	target.importFile("skus", "skus.csv", "code,purchaseLimit\nNOW,\n").succeeds()
	assert.Equal(t, "null false 1200 null", getProducts())
}
