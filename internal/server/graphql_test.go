package server

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/ratelimit"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/resolvers"
)

const typeNames = `{ __schema { types { name } } }`

func newHandler(t testing.TB) *graphQL {
	s := testkit.Embedded(t).Shop(t, testkit.Patient)
	return newGraphQL(Options{Executor: graph.NewExecutor(s, resolvers.New(s)), Cache: s.Cache})
}

type countingWriter struct {
	*gzip.Writer
	bodies *int
}

func (w countingWriter) Close() error {
	*w.bodies++
	return w.Writer.Close()
}

func TestAKeptAnswerIsCompressedOnce(t *testing.T) {
	handler, bodies, original := newHandler(t), 0, gzipCoding
	gzipCoding = &coding{original.header, sync.Pool{New: func() any { return countingWriter{gzip.NewWriter(nil), &bodies} }}}
	t.Cleanup(func() { gzipCoding = original })
	for range 20 {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/graphql?query="+url.QueryEscape(typeNames), nil)
		r.Header.Set("Accept-Encoding", "gzip")
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, r)
		require.Equal(t, "gzip", w.Header().Get("Content-Encoding"))
	}
	assert.Equal(t, 3, bodies, "two before the answer is kept, and one after")
}

type discard struct {
	header http.Header
	status int
}

func (d *discard) Header() http.Header       { return d.header }
func (d *discard) WriteHeader(status int)    { d.status = status }
func (*discard) Write(p []byte) (int, error) { return len(p), nil }

// BenchmarkKeptAnswer measures the handler alone, with the rate limit on.
func BenchmarkKeptAnswer(b *testing.B) {
	handler := newHandler(b)
	handler.Executor.Limits = ratelimit.New(1e9)
	hashed := fmt.Sprintf(`"extensions":{"persistedQuery":{"version":1,"sha256Hash":"%x"}}`, sha256.Sum256([]byte(typeNames)))
	for _, c := range []struct{ name, method, query, body, coding string }{
		{"text", http.MethodPost, "", `{"query":"` + typeNames + `"}`, ""},
		{"persisted", http.MethodPost, "", "{" + hashed + "}", ""},
		{"zstd", http.MethodPost, "", `{"query":"` + typeNames + `"}`, "zstd"},
		{"GET", http.MethodGet, "?query=" + url.QueryEscape(typeNames), "", ""},
	} {
		request := func(body io.Reader) *http.Request {
			r := httptest.NewRequestWithContext(b.Context(), c.method, "/graphql"+c.query, body)
			r.Header = http.Header{"Content-Type": {plainJSON}, "Accept-Encoding": {c.coding}}
			return r
		}
		handler.ServeHTTP(httptest.NewRecorder(), request(strings.NewReader(`{"query":"`+typeNames+`",`+hashed+"}")))
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(64)
			b.RunParallel(func(pb *testing.PB) {
				text, body, w := []byte(c.body), new(bytes.Reader), &discard{header: http.Header{}}
				for r := request(body); pb.Next(); clear(w.header) {
					body.Reset(text)
					if handler.ServeHTTP(w, r); w.status != http.StatusOK {
						b.Errorf("status %d", w.status)
					}
				}
			})
		})
	}
}
