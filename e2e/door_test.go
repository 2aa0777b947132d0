package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
)

// post sends any JSON.
func (c client) post(body any, headers ...string) response {
	c.t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(c.t, err)
	r, err := c.fetch(http.MethodPost, "/graphql", encoded, headers...)
	require.NoError(c.t, err)
	return r
}

func (c client) getQuery(query string, headers ...string) response {
	c.t.Helper()
	r, err := c.fetch(http.MethodGet, "/graphql?query="+url.QueryEscape(query), nil, headers...)
	require.NoError(c.t, err)
	return r
}

// codes returns the summary of an answer's problem, or of each in a batch.
func (r response) codes(t *testing.T) (codes []string) {
	t.Helper()
	var answers []json.RawMessage
	if json.Unmarshal(r.body, &answers) != nil {
		answers = []json.RawMessage{r.body}
	}
	for _, answer := range answers {
		_, err := response{body: answer}.decode()
		codes = append(codes, summary(t, err))
	}
	return codes
}

// inTime is for what the server does in the background.
func inTime(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pollInterval) {
		require.True(t, time.Now().Before(deadline), what)
	}
}

func TestCachesMustAskAndCannotMixCallersUp(t *testing.T) {
	t.Parallel()
	s := bareSite(t).with("LARDER_CORS_ORIGINS=https://Shop.example:443/")
	guest := s.serve()
	admin := s.admin(guest)
	admin.publish(obj{"summary": strings.Repeat("Simmer. ", 60)})
	const screen = `{ a: feed { nodes { summary } } b: feed { nodes { summary } } c: feed { nodes { summary } } viewer { id } }`

	plain := guest.getQuery(screen, "Accept-Encoding", "identity")
	tag := plain.header.Get("ETag")
	for range 3 { // before and after the answer is kept
		same := guest.getQuery(screen, "If-None-Match", `"other", `+tag)
		assert.Equal(t, http.StatusNotModified, same.status)
		assert.Empty(t, same.body)
		assert.Equal(t, "public, no-cache", same.header.Get("Cache-Control"))
		assert.Equal(t, "Accept, Accept-Encoding, Authorization, Origin", same.header.Get("Vary"))

		own := admin.getQuery(screen, "If-None-Match", tag)
		assert.Equal(t, http.StatusOK, own.status)
		assert.Equal(t, "private, no-cache", own.header.Get("Cache-Control"))

		for coding, open := range map[string]func(io.Reader) (io.Reader, error){
			"gzip": func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
			"zstd": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		} {
			packed := guest.getQuery(screen, "Accept-Encoding", coding)
			assert.Equal(t, coding, packed.header.Get("Content-Encoding"))
			reader, err := open(bytes.NewReader(packed.body))
			require.NoError(t, err)
			unpacked, err := io.ReadAll(reader)
			require.NoError(t, err)
			assert.Equal(t, plain.body, unpacked)
		}
	}
	admin.publish(obj{"summary": "Stir."})
	assert.Contains(t, string(guest.getQuery(screen, "If-None-Match", tag).body), "Stir.")

	for _, r := range []response{guest.getQuery(`{ feed(first: 0) { totalCount } }`), guest.getQuery(`{ menu }`), guest.post(obj{"query": screen})} {
		assert.Equal(t, "no-store", r.header.Get("Cache-Control"))
		assert.Empty(t, r.header.Get("ETag"))
	}

	for origin, allowed := range map[string]string{"https://shop.example": "https://shop.example", "https://shop.example.net": ""} {
		preflight, err := guest.fetch(http.MethodOptions, "/graphql", nil, "Origin", origin, "Access-Control-Request-Headers", "authorization")
		require.NoError(t, err)
		refused := guest.as("unknown").getQuery(screen, "Origin", origin)
		assert.Equal(t, allowed, preflight.header.Get("Access-Control-Allow-Origin"))
		assert.Equal(t, allowed, refused.header.Get("Access-Control-Allow-Origin"))
		if allowed != "" {
			assert.Equal(t, "authorization", preflight.header.Get("Access-Control-Allow-Headers"))
			assert.Equal(t, "Larder-Stale, Retry-After, ETag", refused.header.Get("Access-Control-Expose-Headers"))
		}
	}
}

func TestABatchHasOneRequestsAllowance(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	admin := s.admin(s.serve())
	count, write := obj{"query": `{ feed { totalCount } }`}, obj{"query": createCookbook, "variables": obj{"input": draft(nil)}}
	for before := range 3 {
		var answers []json.RawMessage
		r := admin.post([]any{count, count, count, write, obj{"query": "{ menu }"}, 7, count})
		require.NoError(t, json.Unmarshal(r.body, &answers))
		assert.Equal(t, []string{"", "", "", "", "GRAPHQL_VALIDATION_FAILED", "BAD_USER_INPUT", ""}, r.codes(t))
		assert.JSONEq(t, fmt.Sprintf(`{"data": {"feed": {"totalCount": %d}}}`, before), string(answers[2]))
		assert.JSONEq(t, fmt.Sprintf(`{"data": {"feed": {"totalCount": %d}}}`, before+1), string(answers[6]))
	}

	assert.Equal(t, make([]string, 20), admin.post(slices.Repeat([]obj{count}, 20)).codes(t))
	assert.Equal(t, []string{"TOO_COMPLEX"}, admin.post(slices.Repeat([]obj{write}, 21)).codes(t))
	assert.Equal(t, []string{"BAD_USER_INPUT"}, admin.post([]obj{}).codes(t))
	for name, costly := range map[string]obj{
		"cost":      {"query": `{ feed(first: 100) { nodes { author { cookbooks(first: 100) { nodes { id title skus { id } } } } } } }`},
		"tokens":    {"query": `{ __typename }` + strings.Repeat("#\n", 2000)},
		"passwords": {"query": register, "variables": obj{"input": obj{"handle": "mei", "name": "Mei", "password": password}}},
	} {
		assert.Equal(t, []string{""}, admin.post(costly).codes(t), name)
		assert.Equal(t, slices.Repeat([]string{"TOO_COMPLEX"}, 11), admin.post(append([]obj{write}, slices.Repeat([]obj{costly}, 10)...)).codes(t), name)
	}
	assert.Equal(t, "3", admin.query(`{ feed { totalCount } }`).text("feed.totalCount"), "nothing of a refused batch ran")
}

func TestRateLimits(t *testing.T) {
	t.Parallel()
	s := bareSite(t).with("LARDER_RATE_LIMIT=1", "LARDER_TRUSTED_PROXIES=127.0.0.0/8")
	guest := s.serve()
	admin, ping := s.admin(guest), obj{"query": "{ __typename }"}

	// A batch runs up a debt of twenty seconds, so that a slow machine sees the same.
	require.Equal(t, http.StatusOK, guest.post(slices.Repeat([]obj{ping}, 20), "X-Forwarded-For", "192.0.2.1").status)
	for _, c := range []client{guest, guest.as("unknown")} {
		r := c.post(ping, "X-Forwarded-For", "203.0.113.9, 192.0.2.1")
		assert.Equal(t, http.StatusTooManyRequests, r.status)
		assert.Equal(t, []string{"RATE_LIMITED"}, r.codes(t))
		assert.Regexp(t, `^[1-9]\d?$`, r.header.Get("Retry-After"))
	}
	assert.Equal(t, http.StatusOK, guest.post(ping, "X-Forwarded-For", "192.0.2.2").status)
	assert.Equal(t, http.StatusOK, admin.post(ping, "X-Forwarded-For", "192.0.2.1").status)
}

func TestGuessesAreLimitedOverAllServers(t *testing.T) {
	t.Parallel()
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s := newSite(t, e).with("LARDER_RATE_LIMIT=2000")
		here := s.serve()
		there := here
		if !e.Embedded() {
			there = s.serve()
		}
		here.do(register, obj{"handle": "mei", "name": "Mei", "password": password})
		guesses := 0
		inTime(t, "guessing is refused", func() bool {
			guesses++
			return here.refusal(signIn, obj{"handle": []string{"mei", " MEI"}[guesses%2], "password": "a wrong guess"}) == "RATE_LIMITED"
		})
		assert.InDelta(t, 13, guesses, 2)
		inTime(t, "the other server hears of it", func() bool {
			return there.post(obj{"query": signIn, "variables": obj{"input": obj{"handle": "mei", "password": password}}}).status == http.StatusTooManyRequests
		})
		assert.Equal(t, "WRONG_CREDENTIALS", there.refusal(signIn, obj{"handle": "oliver", "password": password}))
	})
}

func TestSlowClientsAreCutOffAndSubscribersAreNot(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	guest := s.serve()
	admin := s.admin(guest)
	sku := admin.product("SOY", 0, obj{"description": strings.Repeat("酱", 20_000)})
	var streams []nextEvent
	for _, subscribe := range transports {
		streams = append(streams, subscribe(guest, stockOf(sku, "available")))
	}
	open := func(start string) net.Conn {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(guest.origin, "http://"))
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		require.NoError(t, conn.SetDeadline(time.Now().Add(patience)))
		_, err = io.WriteString(conn, start)
		require.NoError(t, err)
		return conn
	}
	const post = "POST /graphql HTTP/1.1\r\nHost: larder\r\nContent-Type: application/json\r\n"
	large := fmt.Sprintf(`{"query": "{ nodes(ids: [%s]) { ... on Sku { a: description b: description c: description } } }"}`, strings.Repeat(`\"`+sku+`\" `, 100))
	noHeader, noBody, noInit := open(post), open(post+"Content-Length: 100\r\n\r\n{"), guest.dial()
	noReader := open(fmt.Sprintf("%sContent-Length: %d\r\n\r\n%s", post, len(large), large))

	_, err := io.ReadAll(noHeader)
	assert.NoError(t, err)
	assert.Equal(t, "closed 4408", noInit.next())
	answer, _ := io.ReadAll(noBody)
	assert.Contains(t, string(answer), "408 Request Timeout")
	inTime(t, "a client that does not read is cut off", func() bool {
		_, err = io.WriteString(noReader, " ")
		return err != nil
	})
	assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)

	admin.do(adjustStock, adjustment(sku, 1))
	for _, next := range streams {
		assert.Equal(t, available(0)+available(1), next()+next())
	}
}

func TestNoSecretReachesTheLog(t *testing.T) {
	t.Parallel()
	const secret = "hunter2-hunter2"
	server := bareSite(t).larder("serve", "--log-level=debug")
	guest := server.guest()
	token := guest.do(register, obj{"handle": "mei", "name": "Mei", "password": secret}).text("token")
	mei := guest.as(token)
	mei.do(changePassword, obj{"currentPassword": secret, "newPassword": secret + "!"})
	literal := `mutation { signIn(input: {handle: "mei", password: "` + secret + `"}) { token } }`
	for _, c := range []client{guest, mei, guest.as(token + "x")} {
		c.getQuery(literal)
		for _, body := range []any{
			obj{"query": literal}, obj{"query": literal + "{"}, []any{secret}, obj{"query": "{ " + token + " }"}, obj{"documentId": token},
			obj{"query": signIn, "variables": obj{"input": obj{"handle": "mei", "password": obj{"text": secret}}}},
			obj{"query": signIn, "variables": obj{"input": obj{"handle": "mei", "password": []string{secret}, secret: 1}}},
		} {
			c.post(body)
		}
	}
	guest.post(obj{"query": literal}, "Authorization", token)
	guest.dial().send(obj{"type": "connection_init", "payload": obj{"Authorization": token}})
	mei.do(signOut, nil)

	server.terminate()
	log := server.succeeds() + server.stderr.String()
	assert.Contains(t, log, `"level":"DEBUG"`)
	assert.NotContains(t, log, secret)
	assert.NotContains(t, log, token)
}
