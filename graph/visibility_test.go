package graph_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/testkit"
)

func TestResponsesWithPublicProductsAreSharedBetweenCallers(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t, testkit.Patient))
	s.stock(t, smallAuthors, smallSkus, 0)
	adminToken, userToken := s.token(t, "admin"), s.token(t, "cook1")
	for _, field := range []string{
		`saveSku(input: {code: "SKU-2", onSale: false})`,
		`createCookbook(input: {title: "Congee", category: "soup", skuIds: ["sku_1", "sku_2"]})`,
		`createGroupBuy(input: {skuId: "sku_1", price: 1, seats: 2, startsAt: "2020-01-01T00:00:00Z", endsAt: "2999-01-01T00:00:00Z"})`,
	} {
		require.Contains(t, s.ask(t, adminToken, "mutation { "+field+" { userErrors { code } } }", nil), `"userErrors":[]`)
	}
	require.NoError(t, s.Cache.Sweep(t.Context()))

	const query = `{ sku(id: "sku_1") { id } skuByCode(code: "SKU-2") { id } stock(skuId: "sku_2") { available }
		nodes(ids: ["sku_2", "stock_1", "groupbuy_1"]) { id } cookbook(id: "cookbook_1") { pinnedSkuIds } }`
	for range 4 {
		require.NotContains(t, s.ask(t, "", query, nil), "null")
	}
	message := graph.Message{Bytes: encode(t, object{"query": query, "variables": nil}), Decode: decode}
	for _, token := range []string{userToken, adminToken} {
		response, err := s.executor.Answer(t.Context(), token, message, new(bytes.Buffer))
		require.NoError(t, err)
		require.True(t, response.IsKept(), "the guest's cached response is reused")
	}
}
