package graphiql_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/graphiql"
)

var gzipAccepted = http.Header{"Accept-Encoding": {"gzip"}}

func send(t *testing.T, method, path string, header http.Header) *httptest.ResponseRecorder {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), method, path, nil)
	request.Header = header
	response := httptest.NewRecorder()
	graphiql.Handler().ServeHTTP(response, request)
	return response
}

func TestServesEachFileWithItsType(t *testing.T) {
	t.Parallel()
	for path, contentType := range map[string]string{
		"/graphiql":                   "text/html",
		"/graphiql/":                  "text/html",
		"/graphiql/main.css":          "text/css",
		"/graphiql/main.js":           "text/javascript",
		"/graphiql/editor.worker.js":  "text/javascript",
		"/graphiql/graphql.worker.js": "text/javascript",
		"/graphiql/json.worker.js":    "text/javascript",
		"/graphiql/licenses.txt":      "text/plain",
	} {
		response := send(t, http.MethodGet, path, nil)
		assert.Equal(t, http.StatusOK, response.Code, path)
		assert.Equal(t, contentType+"; charset=utf-8", response.Header().Get("Content-Type"), path)
		assert.Positive(t, response.Body.Len(), path)
	}
}

func TestPageLinksOnlyToFilesInTheBundle(t *testing.T) {
	t.Parallel()
	page := send(t, http.MethodGet, "/graphiql", nil).Body.String()
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page, -1)
	require.NotEmpty(t, links)
	for _, link := range links {
		if target := link[1]; !strings.HasPrefix(target, "data:") {
			require.Regexp(t, `^/graphiql/`, target)
			assert.Equal(t, http.StatusOK, send(t, http.MethodHead, target, gzipAccepted).Code, target)
		}
	}
}

func TestPolicyAllowsNoOtherOrigin(t *testing.T) {
	t.Parallel()
	policy := send(t, http.MethodGet, "/graphiql", nil).Header().Get("Content-Security-Policy")
	require.Contains(t, policy, "default-src 'none'")
	require.Contains(t, policy, "script-src 'self';")
	for directive := range strings.SplitSeq(policy, ";") {
		assert.Subset(t, []string{"'none'", "'self'", "'unsafe-inline'", "data:"}, strings.Fields(directive)[1:])
	}
}

func TestGzipsOnlyForClientsThatAcceptIt(t *testing.T) {
	t.Parallel()
	for accepted, encoding := range map[string]string{
		"gzip":            "gzip",
		"br, GZIP; q=0.5": "gzip",
		"":                "",
		"br":              "",
		"gzip;q=0":        "",
		"*, gzip;q=0.000": "",
		"gzip;q=much":     "",
	} {
		response := send(t, http.MethodGet, "/graphiql", http.Header{"Accept-Encoding": {accepted}})
		assert.Equal(t, encoding, response.Header().Get("Content-Encoding"), accepted)
		assert.Equal(t, "Accept-Encoding", response.Header().Get("Vary"), accepted)
	}
}

func TestBothEncodingsHoldTheSameText(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/graphiql", "/graphiql/main.css"} {
		reader, err := gzip.NewReader(send(t, http.MethodGet, path, gzipAccepted).Body)
		require.NoError(t, err)
		unzipped, err := io.ReadAll(reader)
		require.NoError(t, err)
		assert.True(t, bytes.Equal(unzipped, send(t, http.MethodGet, path, nil).Body.Bytes()), path)
	}
}

func TestRevalidatesByETag(t *testing.T) {
	t.Parallel()
	first := send(t, http.MethodGet, "/graphiql/main.js", gzipAccepted)
	assert.Equal(t, "no-cache", first.Header().Get("Cache-Control"))
	etag := first.Header().Get("ETag")
	conditional := http.Header{"Accept-Encoding": {"gzip"}, "If-None-Match": {etag}}

	again := send(t, http.MethodGet, "/graphiql/main.js", conditional)
	assert.Equal(t, http.StatusNotModified, again.Code)
	assert.Zero(t, again.Body.Len())

	otherFile := send(t, http.MethodGet, "/graphiql/main.css", conditional)
	assert.Equal(t, http.StatusOK, otherFile.Code)
	otherEncoding := send(t, http.MethodGet, "/graphiql/main.js", http.Header{"If-None-Match": {etag}})
	assert.Equal(t, http.StatusOK, otherEncoding.Code)
}

func TestRefusesOtherPathsAndMethods(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"/graphiql/absent.js", "/graphiql/main.js.gz", "/graphiql/../handler.go", "/main.js"} {
		assert.Equal(t, http.StatusNotFound, send(t, http.MethodGet, path, nil).Code, path)
	}

	posted := send(t, http.MethodPost, "/graphiql", nil)
	assert.Equal(t, http.StatusMethodNotAllowed, posted.Code)
	assert.Equal(t, "GET, HEAD", posted.Header().Get("Allow"))
}
