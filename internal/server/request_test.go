package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
)

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	proxies := Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:5", "203.0.113.9", "192.0.2.1"},
		{"10.0.0.1:5", "", "10.0.0.1"},
		{"10.0.0.1:5", "203.0.113.9, 192.0.2.1", "192.0.2.1"},
		{"10.0.0.1:5", "203.0.113.9\n192.0.2.1,10.0.0.2", "192.0.2.1"},
		{"10.0.0.1:5", "192.0.2.1\n10.0.0.2", "192.0.2.1"},
		{"10.0.0.1:5", "203.0.113.9, unknown", "10.0.0.1"},
		{"[::ffff:10.0.0.1]:5", "192.0.2.1:80", "192.0.2.1"},
		{"10.0.0.1:5", "2001:db8::1", "2001:db8::1"},
	} {
		r := &http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": strings.Split(c.forwarded, "\n")}}
		assert.Equal(t, c.want, proxies.clientOf(r).String(), "%q", c)
	}
}

func TestTheCodingFollowsTheClientsWeights(t *testing.T) {
	for offer, want := range map[string]*coding{
		"": nil, "br, identity": nil, "gzip;q=0": nil, "GZIP": gzipCoding, "gzip, deflate, br, zstd": zstdCoding,
		"zstd, gzip": zstdCoding, "zstd;q=0.5, gzip": gzipCoding, "gzip; q=0.1, zstd;q=0": gzipCoding,
	} {
		assert.Same(t, want, codingFor(&http.Request{Header: http.Header{"Accept-Encoding": {offer}}}, minCompressed), offer)
	}
}

// checkDecoded holds for any input: a refusal is the client's fault, and briefly worded.
func checkDecoded(t *testing.T, request graph.Request, err error) {
	if err == nil {
		assert.True(t, utf8.ValidString(request.Query))
		assert.NotEmpty(t, request.Query+request.PersistedID())
		return
	}
	bad, ok := errors.AsType[badRequest](err)
	require.True(t, ok, "%v", err)
	assert.Equal(t, http.StatusBadRequest, bad.status)
	assert.Less(t, len(bad.Error()), 200)
}

func FuzzBody(f *testing.F) {
	for _, seed := range []string{
		`{"query": "{ a }", "variables": {"v": [1, {"w": "\\\"[["}]}, "operationName": null}`, `{"id": 7}`, `{"doc_id": "a"}`,
		`{"extensions": {"persistedQuery": {"version": 1, "sha256Hash": "ab", "miss": true}}}`, `{"extensions": {"persistedQuery": {"version": 1e999}}}`,
		` [{"query": "{ a }"}, null, 3, []]`, `[]`, `[`, `{"query": "\`, "{\"query\": \"\xff\"}", `null`, `{}x`,
		`{"Query": "\u00e9\ud83c\udf72\ud800\n", "variables": {"a": [], "b": {}, "c": [null, true, -0.5e1, {"d": null}], "a": 12345678901234567890}}`,
		`{"query": "{ a }", "variables": {"v": ` + strings.Repeat("[", 40) + strings.Repeat("]", 40) + `}}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		messages := []graph.Message{{Bytes: body, Decode: decodeBody}}
		if isBatch(messages[0]) {
			var err error
			if messages, err = splitBatch(messages[0]); err != nil {
				checkDecoded(t, graph.Request{}, err)
			}
		}
		assert.LessOrEqual(t, len(messages), maxBatch)
		for _, m := range messages {
			request, err := m.Decode(m.Bytes)
			checkDecoded(t, request, err)
			if err == nil {
				var want graph.Request
				standard := json.NewDecoder(bytes.NewReader(m.Bytes))
				standard.UseNumber()
				assert.True(t, json.Valid(m.Bytes))
				assert.NoError(t, standard.Decode(&want))
				assert.Equal(t, want, request)
				assert.Less(t, nestingOf(request.Variables), maxJSONNesting)
			}
		}
	})
}

func nestingOf(value any) (deepest int) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			deepest = max(deepest, nestingOf(item))
		}
	case map[string]any:
		for _, item := range value {
			deepest = max(deepest, nestingOf(item))
		}
	default:
		return 0
	}
	return deepest + 1
}

func FuzzQueryString(f *testing.F) {
	for _, seed := range []string{
		"query=%7Ba%7D&variables=%7B%22v%22:1%7D&operationName=A", "documentId=sha256:ab", "id=7&query=", "query=%ff", "query=%", "a;b",
		`extensions={"persistedQuery":{"version":1,"sha256Hash":"ab"}}`, "query=a&variables=[]", "query=a&extensions=null",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		request, err := decodeQueryString([]byte(raw))
		checkDecoded(t, request, err)
		if err == nil && request.Query != "" {
			again, err := decodeQueryString([]byte("query=" + url.QueryEscape(request.Query)))
			require.NoError(t, err)
			assert.Equal(t, request.Query, again.Query)
		}
	})
}
