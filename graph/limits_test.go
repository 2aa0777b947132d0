package graph_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/larder/larder/internal/testkit"
)

// times repeats a text with each # replaced by its number, and each + by the next.
func times(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.NewReplacer("#", fmt.Sprint(i), "+", fmt.Sprint(i+1)).Replace(text) + " ")
	}
	return all.String()
}

const tooComplex, notValid = "TOO_COMPLEX", "GRAPHQL_VALIDATION_FAILED"

// hostile are documents that would be slow to check or to run. Some are just past a limit, and some just within one.
var hostile = []struct{ name, document, code string }{
	{"tokens", "{" + times(90_000, "__typename") + "}", tooComplex},
	{"aliases", "{" + times(2000, "a#: __typename") + "}", tooComplex},
	{"aliases in fragments", "{" + times(40, `a#: sku(id: "") { ...F }`) + "} fragment F on Sku {" + times(50, "b#: id") + "}", tooComplex},
	{"one field repeated", "{" + times(14_000, "__typename") + "}", tooComplex},
	{"conflicts", "{" + times(210, `sku(id: "#") { id }`) + "}", tooComplex},
	{"fewer conflicts", "{" + times(170, `sku(id: "#") { id }`) + "}", notValid},
	{"conflicts below", "{" + times(2, "feed { nodes {"+times(100, "x: id x: title")+"}}") + "}", tooComplex},
	{"many fragments", "{" + times(1000, "...F#") + "}" + times(1000, "fragment F# on Query { __typename }"), tooComplex},
	{"a chain of fragments", "{ ...F0 }" + times(1500, "fragment F# on Query { ...F+ }"), tooComplex},
	{"doubling fragments", "{ ...F0 }" + times(40, "fragment F# on Query { ...F+ ...F+ }") + "fragment F40 on Query { __typename }", tooComplex},
	{"a cycle", "{ ...F0 }" + times(30, "fragment F# on Query { ...F+ ...F0 }"), notValid},
	{"many operations", times(900, "query Q# { ...F }") + "fragment F on Query { nodes(ids: [" + times(5000, "#") + "]) { id } }", tooComplex},
	{"many variables", "query (" + times(1500, "$v#: ID!") + ") { nodes(ids: [" + times(3500, "$v1499") + "]) { id } }", tooComplex},
	{"inline fragments", "{" + times(60, "... {") + times(200, "__typename") + times(60, "}") + "}", tooComplex},
	{"nested selections", times(4000, "{ a") + times(4000, "}"), tooComplex},
	{"nested values", "{ nodes(ids: " + times(900, "[") + times(900, "]") + ") { id } }", tooComplex},
	{"nested types", "query ($v: " + times(900, "[") + "ID" + times(900, "]") + ") { __typename }", tooComplex},
	{"directives", "{ __typename " + times(7000, "@a") + "}", notValid},
	{"arguments", "{ feed(" + times(4000, "a#: 1") + ") { totalCount } }", notValid},
	{"unknown fields", "{" + times(5000, strings.Repeat("cookbook", 15)+"#") + "}", notValid},
	{"a long name", "{" + strings.Repeat("a", 1e6) + "}", tooComplex},
	{"a long value", `{ feed(order: "` + strings.Repeat("a", 1e6) + `") { totalCount } }`, notValid},
	{"deep introspection", "{ __schema { types {" + times(5, "fields { type {") + "name" + times(5, "}}") + "}}}", tooComplex},
	{"wide introspection", "{" + times(200, "a#: __schema { ...S }") + "} fragment S on __Schema { types { fields { type { fields { name description } } } } }", tooComplex},
	{"long texts", "{ feed(first: 100) { nodes { steps {" + times(20, "a#: text") + "}}}}", tooComplex},
	{"mutations", "mutation {" + times(101, "a#: signOut { __typename }") + "}", tooComplex},
	{"passwords", "mutation {" + times(4, `a#: signIn(input: {handle: "mei", password: "guess #"}) { token }`) + "}", tooComplex},
}

// What a refusal allocates stands for its time too, and does not depend on the machine.
func TestHostileDocumentsAreRefusedCheaply(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t, testkit.Patient))
	for _, c := range hostile {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		answer := s.ask(t, "", c.document, nil)
		runtime.ReadMemStats(&after)
		assert.Contains(t, answer, c.code, c.name)
		assert.NotContains(t, answer, `"data"`, c.name)
		assert.Less(t, len(answer), 10<<10, c.name)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(32<<20), c.name)
	}
}

func TestALargeScreenOfManyFragmentsPasses(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t))
	s.stock(t, 2, 2, 2)
	document := "{ feed(first: 20) { nodes { ...Card } } } fragment Card on Cookbook {" + times(30, "...Part#") + "}" +
		times(30, "fragment Part# on Cookbook { __typename id title author { __typename id ...Byline } skus { __typename id price { amount } } }") +
		"fragment Byline on Author { __typename id name avatarUrl }"
	assert.NotContains(t, s.ask(t, "", document, nil), "errors")
}

// BenchmarkRefusal sends each document as if for the first time.
func BenchmarkRefusal(b *testing.B) {
	s := serve(testkit.Embedded(b).Shop(b, testkit.Patient))
	for _, c := range hostile {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				s.ask(b, "", fmt.Sprint(c.document, "#", i), nil)
			}
		})
	}
}
