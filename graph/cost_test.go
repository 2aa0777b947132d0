package graph_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/99designs/gqlgen/graphql/introspection"
	"github.com/stretchr/testify/assert"

	"github.com/larder/larder/internal/testkit"
)

func TestFanOutIsRefusedBeforeItRuns(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t))
	s.stock(t, 1, 1, 2)
	nested := func(levels int, first string) string {
		return "{ author(id: \"author_1\") {" + strings.Repeat("cookbooks(first: "+first+") { nodes { author {", levels) + "id" + strings.Repeat("}}}", levels) + "}}"
	}
	doubling := func(levels, aliases int) string {
		document := `{ sku(id: "sku_1") { ...F0 } }`
		for level := range levels {
			document += fmt.Sprintf("fragment F%d on Sku {", level)
			for alias := range aliases {
				document += fmt.Sprintf("a%d: stock { sku { ...F%d } }", alias, level+1)
			}
			document += "}"
		}
		return document + fmt.Sprintf("fragment F%d on Sku { id }", levels)
	}
	const ran = `{"data":{`
	for i, c := range []struct {
		document  string
		variables object
		want      string
	}{
		{introspection.Query, nil, ran},
		{nested(2, "100"), nil, ran},
		{nested(3, "100"), nil, "TOO_COMPLEX"},
		{"query ($n: Int) " + nested(3, "$n"), object{"n": 2}, ran},
		{"query ($n: Int) " + nested(3, "$n"), object{"n": 100}, "TOO_COMPLEX"},
		{"query ($n: Int) " + nested(4, "$n"), object{"n": nil}, "TOO_COMPLEX"},
		{nested(4, "1"), nil, ran},
		{nested(5, "1"), nil, "TOO_COMPLEX"},
		{doubling(60, 2), nil, "TOO_COMPLEX"},
		{doubling(6, 20), nil, "TOO_COMPLEX"},
		{`query ($v: Boolean = true) { __typename @skip(if: $v) }`, object{"v": nil}, "BAD_USER_INPUT"},
	} {
		assert.Contains(t, s.ask(t, "", c.document, c.variables), c.want, "case %d", i)
	}
}
