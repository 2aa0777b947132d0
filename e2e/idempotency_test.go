package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

// goldenText has the characters that JSON encoders escape in different ways.
const goldenText = "<a&b> \"é\" 粥 🍜 \u2028\u2029\b\f\t\x7f/\\"

// goldenRecords has each mutation with an idempotency key, without and with its optional fields. The expected key hashes, input
// hashes and results are those that the first release stored. Never update one: retries of stored keys would get CONFLICT.
var goldenRecords = []struct {
	operation string
	input     obj
	expected  string
}{
	{adjustStock, obj{"skuId": "sku_1", "delta": 50}, "d459fe1f8a011e719f43ba5a46112c29 7c99f4681ec483d300376ca684e0d3cd 1"},
	{createCookbook, obj{"title": "Congee", "category": "breakfast"}, "62f3cb469aa54d9e528842ba3cee4e11 cfa2439418f4025e932b47204e71a228 1"},
	{createCookbook, obj{
		"title": goldenText, "summary": "Plain", "category": "soup", "coverUrl": "https://example.com/a?b&c", "videoUrl": "https://example.com/v",
		"imageUrls": "https://example.com/i", "skuIds": "sku_1", "foods": []obj{{"name": "Rice", "amount": "1 cup", "tag": "rice"}, {"name": "Water"}},
		"steps": []obj{{"text": "Boil.", "imageUrl": "https://example.com/s"}, {"text": "Serve."}},
	}, "52db2fe117826ed3ee4dac8679a0c4d3 48fc521c11dbc9328d4abfafed04053c 2"},
	{createCookbook, draft(obj{"skuIds": []string{}}), "236bad0143357cb0535b44ee31dc172b b57fc420f8fb93ac954517ae192b6fcf 3"},
	{addToCart, lines(obj{"skuId": "sku_1"}), "d90a822c3a6a6b6a1f2dd9ecb00e397c 9653e980d42cc6f6299401a334904d19 null"},
	{addToCart, obj{"skipUnavailable": true, "lines": []obj{
		{"skuId": "sku_1", "quantity": 2, "cookbookId": "cookbook_2", "shareCode": goldenShareCode}, {"skuId": "sku_9"},
	}}, `1281722ba6519ab76cdc839fed488b89 4b9e378426384d8568d6c526efcb1823 [{"Code":"NOT_FOUND","Field":["input","lines","1","skuId"],"Message":"lines.1.skuId names no product."}]`},
	{reserveStock, lines(obj{"skuId": "sku_1"}), "caa8ecd88773707e018f60d2a5c21b60 d942e3e86019c1f020be9606eeaa133a"},
	{reserveStock, obj{
		"expectedTotal": "3.0", "lines": obj{"skuId": "sku_1", "quantity": 2, "cookbookId": "cookbook_2", "shareCode": goldenShareCode},
	}, "b1e9e63752f42d853d2561d381b6cceb bf54bab3c0983d6e4a97a07719c3edff"},
	{reserveCart, obj{}, "f4ec28d9a2e96386a7c8581bd221c001 1d8fc6ceb1f94c6326d6d5483d258fcb"},
	{reserveCart, obj{"expectedTotal": 4.5}, "9ec2a6639a0511941827f6860e5137fe c906878aac9e9aee16c78225c67dd836"},
	{joinGroup, obj{"groupBuyId": "groupbuy_1"}, "a8b0faf594bcb66bda227970959116d8 3a0b2cd1555e024f49cd5c9da584bd15"},
	{joinGroup, obj{"groupBuyId": "groupbuy_1", "groupId": "group_1", "shareCode": goldenShareCode}, "3c75d562c96b8044f072d687d4983bd4 2ff17aa75e6e2a52b860df325b3e93e8"},
}

const goldenShareCode = "aaaaaaaaaaaa"

func TestIdempotencyRecordsMatchGoldenValues(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	admin := s.admin(s.serve())
	admin.product("TEA", 1, obj{"price": "1.50"})
	admin.user("other").join(admin.offer("sku_1", nil))
	db := s.engines.Database(t)
	db.Write.Share.Create().SetID(goldenShareCode).SetAccountID(2).SetTarget("sku_1").ExecX(t.Context())
	listRecords := func() (records []string) {
		for _, row := range db.Read.Receipt.Query().AllX(t.Context()) {
			records = append(records, row.ID+" "+row.InputHash+" "+row.Result)
		}
		for _, row := range db.Read.Reservation.Query().AllX(t.Context()) {
			records = append(records, row.KeyHash+" "+row.InputHash)
		}
		return records
	}

	for i, golden := range goldenRecords {
		before, input := listRecords(), keyed(golden.input, obj{"idempotencyKey": fmt.Sprint(i, goldenText)})
		first, firstErr := admin.try(golden.operation, input) // skipUnavailable returns userErrors.
		retry, retryErr := admin.try(golden.operation, input)
		assert.Equal(t, []any{first, firstErr}, []any{retry, retryErr}, "the retry of goldenRecords[%d]", i)
		assert.Equal(t, []string{golden.expected}, without(listRecords(), before), "goldenRecords[%d]", i)
	}
}

func TestEveryIdempotentMutationHasGoldenRecord(t *testing.T) {
	source, err := os.ReadFile("../schema.graphqls")
	require.NoError(t, err)
	schema := gqlparser.MustLoadSchema(&ast.Source{Input: string(source)})
	var operations strings.Builder
	for _, golden := range goldenRecords {
		operations.WriteString(golden.operation)
	}
	for _, field := range schema.Mutation.Fields {
		for _, argument := range field.Arguments {
			if argument.Name == "idempotencyKey" || schema.Types[argument.Type.Name()].Fields.ForName("idempotencyKey") != nil {
				assert.Contains(t, operations.String(), " "+field.Name+"(", "goldenRecords has no entry for %s", field.Name)
			}
		}
	}
}
