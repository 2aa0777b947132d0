package server

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/buffers"
	"github.com/larder/larder/internal/gate"
	"github.com/larder/larder/internal/ratelimit"
)

const (
	plainJSON   = "application/json"
	graphQLJSON = "application/graphql-response+json"
	eventStream = "text/event-stream"
)

// Header values that every answer shares.
var (
	plainType, graphQLType = []string{plainJSON + "; charset=utf-8"}, []string{graphQLJSON + "; charset=utf-8"}

	noStore = []string{"no-store"}
	// A cache may keep an answer, but must ask with its ETag before each use.
	askFirst, askFirstPrivately = []string{"public, no-cache"}, []string{"private, no-cache"}
	varies                      = []string{"Accept, Accept-Encoding, Authorization, Origin"}
)

// graphQL serves /graphql by the GraphQL-over-HTTP specification.
type graphQL struct {
	Options
	compressor  *compressor
	largeBodies *gate.Gate
	uploads     shares
	sockets     atomic.Int64
}

func newGraphQL(o Options) *graphQL {
	return &graphQL{
		Options: o, compressor: newCompressor(o.Cache), largeBodies: gate.New(maxLargeBodies, maxLargeQueued, largeBodyTimeout),
		uploads: shares{byAddress: map[ratelimit.Key]*share{}},
	}
}

func (g *graphQL) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if g.Origins.handle(w, r) {
		_, call := g.begin(r)
		call.EndPreflight(g.Origins.allow(headerOf(r, "Origin")))
		return
	}
	if r.Method == http.MethodGet && strings.EqualFold(headerOf(r, "Upgrade"), "websocket") {
		g.serveSocket(w, r)
	} else if subscription := g.respond(w, r); subscription != nil {
		g.serveEvents(w, r, subscription)
	}
}

func (g *graphQL) begin(r *http.Request) (context.Context, graph.Call) {
	return g.Executor.Begin(r.Context(), headerOf(r, "Traceparent"))
}

// respond writes the whole response, unless the request is a subscription.
func (g *graphQL) respond(w http.ResponseWriter, r *http.Request) *graph.Subscription {
	out := buffers.Get()
	defer buffers.Put(out)
	ctx, call := g.begin(r)
	answer, err := g.answer(ctx, r, out)
	if err != nil {
		g.refuse(w, r, call, err)
		return nil
	}
	defer answer.Reservation.Release()
	if call.End(answer); answer.Subscription != nil {
		return answer.Subscription
	}
	g.write(w, r, statusOf(r, answer.Outcome), answer, out)
	return nil
}

func (g *graphQL) answer(ctx context.Context, r *http.Request, out *bytes.Buffer) (*graph.Answer, error) {
	in := buffers.Get()
	defer buffers.Put(in)
	message, release, err := g.readMessage(r, in)
	if release != nil {
		defer release()
	}
	if err != nil {
		return nil, err
	}
	token, err := bearerToken(headerOf(r, "Authorization"))
	if err != nil {
		return nil, err
	}
	message.Streams = accepts(r, eventStream)
	if message.Address, message.ForwardedFor = g.Proxies.resolveClient(r); message.ForwardedFor.IsValid() {
		g.UntrustedProxies.observe(message.Address)
	}
	if isBatch(message) {
		return g.Executor.Batch(ctx, token, message, splitBatch, out)
	}
	return g.Executor.Answer(ctx, token, message, out)
}

func (g *graphQL) refuse(w http.ResponseWriter, r *http.Request, call graph.Call, err error) {
	answer := g.Executor.Refuse(r.Context(), err)
	call.End(answer)
	switch bad, isBad := errors.AsType[badRequest](err); {
	case isBad:
		if g.write(w, r, bad.status, answer, new(bytes.Buffer)); bad.status == http.StatusRequestEntityTooLarge {
			drain(w, r)
		}
	case answer.Outcome == graph.Invalid && headerOf(r, "Accept") == eventStream: // It can read nothing else.
		openEvents(w).end(answer.Body)
	default:
		g.write(w, r, statusOf(r, answer.Outcome), answer, new(bytes.Buffer))
	}
}

// write may overwrite the buffer, which can hold the answer's body.
func (g *graphQL) write(w http.ResponseWriter, r *http.Request, status int, answer *graph.Answer, buffer *bytes.Buffer) {
	answer.Reservation.SetConn(connOf(r))
	header := w.Header()
	switch status {
	case http.StatusUnauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	case http.StatusMethodNotAllowed:
		header.Set("Allow", "GET, POST")
	}
	if answer.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int((answer.RetryAfter+time.Second-1)/time.Second)))
	}
	if answer.Stale {
		header.Set("Larder-Stale", "true")
	}
	if r.Method != http.MethodGet || answer.HasErrors || answer.Stale {
		header["Cache-Control"] = noStore
	} else if offerToCaches(header, r, answer) {
		w.WriteHeader(http.StatusNotModified)
		return
	}

	body := answer.Body
	if coding := codingFor(r, len(body)); coding != nil {
		scratch := buffers.Get()
		// Without memory for the compressed body, the plain one is sent, which is reserved already.
		if compressed := g.compressor.compress(coding, answer, scratch); answer.Reservation == nil || answer.Reservation.TryReserveBody(compressed) {
			body, header["Content-Encoding"] = compressed, coding.header
			buffers.Replace(buffer, scratch) // Nothing refers to the plain body while the client reads.
		}
		header["Vary"] = varies
	}
	if header["Content-Type"] = plainType; accepts(r, graphQLJSON) {
		header["Content-Type"] = graphQLType
	}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	w.WriteHeader(status)
	writeBody(w, r, body)
}

// offerToCaches sets the headers of an answer that may be stored, and reports whether the client has it already.
func offerToCaches(header http.Header, r *http.Request, answer *graph.Answer) (unchanged bool) {
	digest := answer.Digest()
	// The tag is weak because it stands for every compression of the body.
	tag := string(append(base64.RawURLEncoding.AppendEncode(append(make([]byte, 0, 32), `W/"`...), digest[:]), '"'))
	header["Etag"], header["Vary"], header["Cache-Control"] = []string{tag}, varies, askFirst
	if headerOf(r, "Authorization") != "" {
		header["Cache-Control"] = askFirstPrivately
	}
	for _, held := range r.Header["If-None-Match"] {
		unchanged = unchanged || held == "*" || strings.Contains(held, strings.TrimPrefix(tag, "W/"))
	}
	return unchanged
}

func accepts(r *http.Request, mediaType string) bool {
	return strings.Contains(headerOf(r, "Accept"), mediaType)
}

func statusOf(r *http.Request, outcome graph.Outcome) int {
	switch outcome {
	case graph.Invalid:
		if accepts(r, graphQLJSON) { // Older clients read errors only from a 200.
			return http.StatusBadRequest
		}
	case graph.NotReadOnly:
		return http.StatusMethodNotAllowed
	case graph.Unauthenticated:
		return http.StatusUnauthorized
	case graph.RateLimited:
		return http.StatusTooManyRequests
	case graph.Unavailable:
		return http.StatusServiceUnavailable
	case graph.Failed:
		return http.StatusInternalServerError
	case graph.Executed:
	}
	return http.StatusOK
}
