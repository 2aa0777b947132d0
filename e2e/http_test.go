package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHTTP(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		admin := s.admin(guest)
		book := admin.publish(obj{"title": "粥"})

		byGET := guest.get("/graphql?" + url.Values{
			"query":         {`query A { __typename } query B($id: ID!) { cookbook(id: $id) { title } }`},
			"operationName": {"B"}, "variables": {`{"id":"` + book + `"}`},
		}.Encode())
		assert.Equal(t, http.StatusOK, byGET.status)
		assert.JSONEq(t, `{"data": {"cookbook": {"title": "粥"}}}`, string(byGET.body))

		const good, modern = `{"query": "{ feed { totalCount } }"}`, "application/graphql-response+json"
		padded := func(size int) string { return good + strings.Repeat(" ", size-len(good)) }
		for name, c := range map[string]struct {
			method, query, body string
			headers             []string
			status              int
			code                string
		}{
			"the largest body":     {"POST", "", padded(1 << 20), nil, 200, ""},
			"a larger body":        {"POST", "", padded(1<<20 + 1), nil, 413, "BAD_USER_INPUT"},
			"a far larger body":    {"POST", "", padded(16 << 20), nil, 413, "BAD_USER_INPUT"},
			"a charset":            {"POST", "", good, []string{"Content-Type", "application/json; charset=utf-8"}, 200, ""},
			"a form":               {"POST", "", good, []string{"Content-Type", "text/plain"}, 415, "BAD_USER_INPUT"},
			"PUT":                  {"PUT", "", good, nil, 405, "BAD_USER_INPUT"},
			"a mutation by GET":    {"GET", `mutation { deleteCookbook(id: "` + book + `") { deletedId } }`, "", nil, 405, "BAD_USER_INPUT"},
			"no query":             {"GET", "", "", nil, 400, "BAD_USER_INPUT"},
			"cut JSON":             {"POST", "", good[:20], nil, 400, "BAD_USER_INPUT"},
			"text after the JSON":  {"POST", "", good + "x", nil, 400, "BAD_USER_INPUT"},
			"not UTF-8":            {"POST", "", `{"query": "{ author(id: \"` + "\xff" + `\") { id } }"}`, nil, 400, "BAD_USER_INPUT"},
			"variables as a list":  {"POST", "", `{"query": "{ __typename }", "variables": []}`, nil, 400, "BAD_USER_INPUT"},
			"bad syntax":           {"POST", "", `{"query": "{ feed {"}`, []string{"Accept", modern}, 400, "GRAPHQL_PARSE_FAILED"},
			"an unknown field":     {"POST", "", `{"query": "{ menu }"}`, []string{"Accept", modern}, 400, "GRAPHQL_VALIDATION_FAILED"},
			"the same, old client": {"POST", "", `{"query": "{ menu }"}`, nil, 200, "GRAPHQL_VALIDATION_FAILED"},
			"an unknown token":     {"POST", "", good, []string{"Authorization", "Bearer unknown"}, 401, "UNAUTHENTICATED"},
			"no scheme":            {"POST", "", good, []string{"Authorization", admin.token}, 401, "UNAUTHENTICATED"},
		} {
			path := "/graphql"
			if c.query != "" {
				path += "?query=" + url.QueryEscape(c.query)
			}
			for range 2 { // An answer that was remembered must be no different.
				r, err := admin.fetch(c.method, path, []byte(c.body), c.headers...)
				require.NoError(t, err, name)
				_, err = r.decode()
				assert.Equal(t, c.code, summary(t, err), name)
				assert.Equal(t, c.status, r.status, name)
				assert.Regexp(t, `^application/(graphql-response\+)?json`, r.header.Get("Content-Type"), name)
			}
		}
		assert.Equal(t, "1", guest.query(`{ feed { totalCount } }`).text("feed.totalCount"))
		assert.Contains(t, guest.query(`{ __schema { types { name } } }`).texts("__schema.types.name"), "Cookbook")

		for path, status := range map[string]int{"/healthz": 200, "/readyz": 200, "/graphiql": 200, "/debug/pprof/": 404, "/metrics": 404} {
			assert.Equal(t, status, guest.get(path).status, path)
		}
	})
}
