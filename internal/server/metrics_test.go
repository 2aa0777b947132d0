package server

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/internal/ratelimit"
	"github.com/larder/larder/internal/tracing"
)

type counts = map[string]int

// counted returns the requests so far, by "operation/outcome".
func counted(t *testing.T, g *graphQL) counts {
	registry := prometheus.NewRegistry()
	registry.MustRegister(g.Executor.Collectors()...)
	families, err := registry.Gather()
	require.NoError(t, err)
	found, untimed := counts{}, 0
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if count := int(m.GetCounter().GetValue()); count > 0 {
				found[m.GetLabel()[0].GetValue()+"/"+m.GetLabel()[1].GetValue()] = count
				untimed += count
			}
			untimed -= int(m.GetHistogram().GetSampleCount())
		}
	}
	require.Zero(t, untimed, "every request has a duration")
	return found
}

// send takes headers as names and values in turn.
func send(ctx context.Context, g *graphQL, method, query, body string, headers ...string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequestWithContext(ctx, method, "/graphql?query="+url.QueryEscape(query), strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Content-Type", plainJSON)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	g.ServeHTTP(w, r)
	return w
}

func asking(query string) string { return fmt.Sprintf(`{"query":%q}`, query) }

func TestEveryRequestIsCountedOnce(t *testing.T) {
	const feed = `{ feed { nodes { id } } }`
	g, wanted := newHandler(t), counts{}
	g.Origins = Origins{"https://shop.example"}
	for _, c := range []struct {
		method, query, body string
		headers             []string
		labels              string
	}{
		{"POST", "", asking(feed), nil, "query feed/ok"},
		{"GET", feed, "", []string{"If-None-Match", "*"}, "query feed/ok"},
		{"POST", "", asking(`query Named { __typename ...F } fragment F on Query { ... { alias: feed { nodes { id } } } }`), nil, "query feed/ok"},
		{"POST", "", asking(`{ __typename }`), nil, "query __typename/ok"},
		{"POST", "", asking(typeNames), nil, "query __schema/ok"},
		{"POST", "", asking(`{ feed(first: 1000) { nodes { id } } }`), nil, "query feed/bad_user_input"},
		{"POST", "", asking(`mutation { signOut { userErrors { code } } }`), nil, "mutation signOut/unauthenticated"},
		{"GET", `mutation { signOut { userErrors { code } } }`, "", nil, "mutation signOut/bad_user_input"},
		{"POST", "", asking(`subscription { stockChanged(skuId: "sku_1") { available } }`), nil, "subscription stockChanged/bad_user_input"},
		{"POST", "", asking(`{ madeUp }`), nil, "invalid/graphql_validation_failed"},
		{"POST", "", asking(`{`), nil, "invalid/graphql_parse_failed"},
		{"POST", "", `{"documentId":"unknown"}`, nil, "invalid/persisted_query_not_found"},
		{"POST", "", `{`, nil, "invalid/bad_user_input"},
		{"PUT", "", asking(feed), nil, "invalid/bad_user_input"},
		{"POST", "", asking(feed), []string{"Content-Type", "text/plain"}, "invalid/bad_user_input"},
		{"POST", "", strings.Repeat(" ", maxBodyBytes+1), nil, "invalid/bad_user_input"},
		{"POST", "", asking(feed), []string{"Authorization", "Bearer wrong"}, "invalid/unauthenticated"},
		{"POST", "", `[]`, nil, "invalid/bad_user_input"},
		{"POST", "", "[" + asking(feed) + ", 7, " + asking(typeNames) + "]", nil, "query feed/ok,invalid/bad_user_input,query __schema/ok"},
		{"OPTIONS", "", "", []string{"Origin", "https://shop.example"}, "preflight/ok"},
		{"OPTIONS", "", "", []string{"Origin", "https://other.example"}, "preflight/forbidden"},
	} {
		for range 4 { // An answer is kept the second time.
			send(t.Context(), g, c.method, c.query, c.body, c.headers...)
			for labels := range strings.SplitSeq(c.labels, ",") {
				wanted[labels]++
			}
		}
		require.Equal(t, wanted, counted(t, g), "%s %s %.100s", c.method, c.query, c.body)
	}
}

func TestKeptAnswersAreHits(t *testing.T) {
	g := newHandler(t)
	for range 5 {
		send(t.Context(), g, "POST", "", asking(typeNames))
	}
	send(t.Context(), g, "POST", "", "["+asking(typeNames)+"]")
	assert.EqualValues(t, 4, g.Executor.AnswerReads().Hits)
	assert.EqualValues(t, 2, g.Executor.AnswerReads().Misses)
}

func TestRateLimitedRequestsAreCounted(t *testing.T) {
	g, refused := newHandler(t), 0
	g.Executor.Limits = ratelimit.New(1)
	for range 100 {
		if send(t.Context(), g, "POST", "", asking(typeNames)).Code == http.StatusTooManyRequests {
			refused++
		}
	}
	assert.Equal(t, counts{"query __schema/ok": 100 - refused, "invalid/rate_limited": refused}, counted(t, g))
}

func TestAClientThatHangsUpIsNoFailure(t *testing.T) {
	g := newHandler(t)
	gone, hangUp := context.WithCancel(t.Context())
	hangUp()
	send(gone, g, "POST", "", asking(`{ feed { nodes { id } } }`))
	found := counted(t, g)
	assert.Equal(t, 1, found["invalid/cancelled"]+found["query feed/cancelled"], found)
}

func TestClientsCannotAddLabels(t *testing.T) {
	g, random := newHandler(t), rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		name := fmt.Sprint("n", random.Uint64())
		for _, body := range []string{
			`{"query":"query NAME { NAME: __type(name: \"NAME\") { name } }","operationName":"NAME"}`,
			`{"query":"query { ...NAME } fragment NAME on Query { NAME: __typename }"}`,
			`{"query":"{ NAME }"}`, `{"query":"{ __typename }","operationName":"NAME"}`, `{"documentId":"NAME"}`,
		} {
			send(t.Context(), g, "POST", "", strings.ReplaceAll(body, "NAME", name))
		}
	}
	assert.Equal(t, counts{
		"query __type/ok": 1000, "query __typename/ok": 1000, "invalid/graphql_validation_failed": 2000, "invalid/persisted_query_not_found": 1000,
	}, counted(t, g))
}

func TestCountingAKeptAnswerAllocatesNothingWithTracingOff(t *testing.T) {
	g := newHandler(t)
	r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/graphql?query="+url.QueryEscape(typeNames), nil)
	r.Header.Set("Traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01")
	for range 2 {
		g.ServeHTTP(httptest.NewRecorder(), r)
	}
	kept, err := g.answer(t.Context(), r, new(bytes.Buffer))
	require.NoError(t, err)
	require.True(t, kept.IsKept())
	assert.Zero(t, testing.AllocsPerRun(1000, func() {
		ctx, call := g.begin(r)
		_, span := tracing.Start(ctx, "step", trace.SpanKindInternal)
		span.End(false)
		call.End(kept)
	}))
}
