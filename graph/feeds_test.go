package graph_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/testkit"
)

// decodes reports whether a query had to be decoded, which it does unless its answer was kept.
func (s server) decodes(t *testing.T, token, query string) (decoded bool) {
	message := graph.Message{Bytes: encode(t, object{"query": query}), Decode: func(body []byte) (graph.Request, error) {
		decoded = true
		return decode(body)
	}}
	_, err := s.executor.Answer(t.Context(), token, message, new(bytes.Buffer))
	require.NoError(t, err)
	return decoded
}

func TestRankedAnswersAreKept(t *testing.T) {
	const (
		latest  = `{ feed { nodes { title } } }`
		counted = `{ feed { nodes { viewCount } } }`
		popular = `{ feed(order: POPULAR) { nodes { title } } }`
		forYou  = `{ feed(order: FOR_YOU) { nodes { title } } }`
	)
	s := serve(testkit.Embedded(t).Shop(t, testkit.Patient))
	s.stock(t, 2, 2, 60)
	mei, oliver := s.token(t, "mei"), s.token(t, "oliver")
	view := func(id string) {
		s.ask(t, "", `mutation ($id: ID!) { recordView(cookbookId: $id) { userErrors { code } } }`, object{"id": id})
		require.NoError(t, s.Feeds.Flush(t.Context()))
	}
	view("cookbook_1")
	for _, query := range []string{latest, counted, popular, forYou} {
		s.decodes(t, mei, query)
		s.decodes(t, mei, query)
		require.False(t, s.decodes(t, mei, query), query)
		require.Equal(t, query == forYou, s.decodes(t, oliver, query), "only FOR_YOU is private")
	}

	view("cookbook_60")
	require.False(t, s.decodes(t, mei, latest))
	for _, query := range []string{counted, popular, forYou} {
		require.True(t, s.decodes(t, mei, query), query)
	}
}

func TestAPagesViewCountsCostOneQuery(t *testing.T) {
	s := serve(testkit.Embedded(t).Shop(t, testkit.Patient))
	s.stock(t, 2, 2, 60)
	s.ask(t, "", `{ feed(first: 50) { nodes { title } } }`, nil)
	before := s.DB.Reads()
	require.NotContains(t, s.ask(t, "", `{ feed(first: 50) { nodes { viewCount } } }`, nil), "errors")
	require.Equal(t, before+1, s.DB.Reads())
}

// BenchmarkForYou is the worst case: no kept answer, and ever more marks to step over.
func BenchmarkForYou(b *testing.B) {
	for name, pages := range map[string]int{"new reader": 0, "3000 marks": 150} {
		b.Run(name, func(b *testing.B) {
			const query = `query ($unused: Int = 0) { feed(order: FOR_YOU) { nodes { id title author { name } } pageInfo { endCursor } }
				cookbookPage(category: "none", number: $unused) @skip(if: true) { number } }`
			s := serve(testkit.Embedded(b).Shop(b))
			s.stock(b, 10, 10, 4000)
			token := s.token(b, "mei")
			for range pages {
				s.ask(b, token, query, nil)
				require.NoError(b, s.Feeds.Flush(b.Context()))
			}
			for n := 0; b.Loop(); n++ {
				s.ask(b, token, query, object{"unused": n})
			}
		})
	}
}
