package demo_test

import (
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/demo"
)

func get(t *testing.T, target string) *httptest.ResponseRecorder {
	t.Helper()
	response := httptest.NewRecorder()
	demo.Storefront().ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil))
	return response
}

func TestStorefrontNeedsOnlyItsOwnFiles(t *testing.T) {
	t.Parallel()
	page := get(t, "/")
	assert.Contains(t, page.Header().Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';")

	types := map[string]string{".js": "javascript", ".css": "text/css", ".svg": "image/svg+xml"}
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page.Body.String(), -1)
	require.Len(t, links, len(types))
	for _, link := range links {
		file := get(t, link[1])
		assert.Equal(t, http.StatusOK, file.Code, link[1])
		assert.Contains(t, file.Header().Get("Content-Type"), types[path.Ext(link[1])], link[1])
	}
	assert.Contains(t, get(t, demo.StorefrontPath+"licenses.txt").Body.String(), "MIT License")
	assert.Equal(t, http.StatusNotFound, get(t, demo.StorefrontPath+"absent.js").Code)
}

func TestStorefrontSendsOnlyIDsInItsManifest(t *testing.T) {
	t.Parallel()
	ids := regexp.MustCompile(`sha256:[0-9a-f]{64}`)
	listed := ids.FindAllString(string(demo.Manifest().Bytes), -1)
	require.NotEmpty(t, listed)
	assert.ElementsMatch(t, listed, ids.FindAllString(get(t, demo.StorefrontPath+"main.js").Body.String(), -1))
}
