package graph_test

import (
	"bytes"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/testkit"
)

func TestAnAnswerIsBoundedWhateverItsCost(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t, testkit.Patient))
	s.stock(t, 1, 1, 1)
	steps := slices.Repeat([]object{{"text": "Stir.", "imageUrl": "https://example.com/" + strings.Repeat("a", 1200)}}, 200)
	line := encode(t, object{"id": 1, "authorId": 1, "steps": steps})
	_, err := s.Import(t.Context(), "cookbooks", func(string) (io.Reader, error) { return bytes.NewReader(line), nil })
	require.NoError(t, err)
	hundred := "nodes(ids: [" + times(100, `"cookbook_1"`) + "])"
	large := hundred + "{ ... on Cookbook { steps { imageUrl } } }" // 25 MB

	for name, document := range map[string]string{
		"splices":       "{" + times(20, "a#: "+large) + "}",
		"one rendering": `{ cookbook(id: "cookbook_1") { steps {` + times(490, "a#: imageUrl") + "}}}",
	} {
		for range 3 { // Nothing that was cut short is kept.
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			answer := s.ask(t, "", document, nil)
			runtime.ReadMemStats(&after)
			require.Less(t, len(answer), 1000, name)
			assert.Contains(t, answer, tooComplex, name)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(400<<20), name)
		}
	}

	query := graph.Message{Bytes: encode(t, object{"query": "{" + large + "}"}), Decode: decode}
	split := func(graph.Message) ([]graph.Message, error) { return slices.Repeat([]graph.Message{query}, 6), nil }
	for range 3 { // Kept answers count too.
		answer, err := s.executor.Batch(t.Context(), "", graph.Message{}, split, new(bytes.Buffer))
		require.NoError(t, err)
		assert.Less(t, len(answer.Body), 64<<20)
		assert.Equal(t, 4, bytes.Count(answer.Body, []byte(tooComplex)))
		answer.Reservation.Release()
	}
}

func TestExecutionStopsAtTheBudgetOfFields(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t, testkit.Patient))
	s.stock(t, 1, 1, 20)
	var file bytes.Buffer
	for id := 1; id <= 20; id++ {
		file.Write(append(encode(t, object{"id": id, "authorId": 1, "steps": slices.Repeat([]object{{"text": "Stir."}}, 200)}), '\n'))
	}
	_, err := s.Import(t.Context(), "cookbooks", func(string) (io.Reader, error) { return bytes.NewReader(file.Bytes()), nil })
	require.NoError(t, err)
	answer := s.ask(t, "", "{ feed(first: 20) { nodes { steps {"+times(300, "a#: __typename")+"}}}}", nil) // 1,200,000 fields in 17 MB
	require.Less(t, len(answer), 1000)
	assert.Contains(t, answer, tooComplex)
	assert.Contains(t, answer, `"data":null`)
}

func TestVariablesAreCoercedByTheSpecification(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t))
	s.stock(t, 1, 1, 3)
	const feed = `query ($o: FeedOrder! = LATEST, $n: Int! = 2) { feed(order: $o, first: $n) { nodes { id } } }`
	const add = `mutation ($i: AddToCartInput!) { addToCart(input: $i) { userErrors { code } } }`
	lines := func(quantity json.Number) object {
		return object{"i": object{"lines": []object{{"skuId": "sku_1", "quantity": quantity}}}}
	}
	assert.Contains(t, s.ask(t, "", feed, object{"o": "popular"}), "is not a valid FeedOrder")
	assert.NotContains(t, s.ask(t, "", feed, object{"o": "POPULAR"}), "errors")
	assert.Equal(t, s.ask(t, "", feed, object{"n": 1}), s.ask(t, "", feed, object{"n": json.Number("1.0")}))
	assert.Contains(t, s.ask(t, "", feed, object{"n": 1.5}), "cannot use 1.5 as Int")
	token := s.token(t, "cook1")
	assert.Contains(t, s.ask(t, token, add, lines("2.0")), `"userErrors":[]`)
	assert.Contains(t, s.ask(t, token, add, lines("2.5")), "cannot use 2.5 as Int")
}
