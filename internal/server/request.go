package server

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/fault"
)

const (
	maxBodyBytes, maxDrainedBytes = 1 << 20, 32 << 20
	// Only so many requests at once may hold more than a small body in memory.
	smallBodyBytes                 = 32 << 10
	maxLargeBodies, maxLargeQueued = 64, 1024
	largeBodyTimeout               = 5 * time.Second
)

// badRequest is a request that is not GraphQL over HTTP.
type badRequest struct {
	status int
	shown  *fault.Error
}

func refuse(status int, format string, args ...any) error {
	return badRequest{status, fault.New(fault.BadUserInput, format, args...)}
}

func (b badRequest) Error() string { return b.shown.Error() }
func (b badRequest) Unwrap() error { return b.shown }

var errLongBody = refuse(http.StatusRequestEntityTooLarge, "The request's body must be at most %d MiB.", maxBodyBytes>>20)

// headerOf is Header.Get for a name that is already in canonical form.
func headerOf(r *http.Request, name string) string {
	if values := r.Header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// readMessage reads the body of a POST or the query string of a GET into the
// buffer. The caller must call release, if it is not nil, when it is done with the message.
func (g *graphQL) readMessage(r *http.Request, buffer *bytes.Buffer) (m graph.Message, release func(), err error) {
	if r.Method == http.MethodGet {
		buffer.WriteString(r.URL.RawQuery)
		return graph.Message{Bytes: buffer.Bytes(), ReadOnly: true, Decode: decodeQueryString}, nil, nil
	}
	if r.Method != http.MethodPost {
		return m, nil, refuse(http.StatusMethodNotAllowed, "Send GraphQL requests by GET or POST.")
	}
	if contentType := headerOf(r, "Content-Type"); contentType != plainJSON {
		if mediaType, _, _ := mime.ParseMediaType(contentType); mediaType != plainJSON {
			return m, nil, refuse(http.StatusUnsupportedMediaType, "Send the body as `Content-Type: application/json`.")
		}
	}
	if r.ContentLength > maxBodyBytes {
		return m, nil, errLongBody
	}
	body := &io.LimitedReader{R: r.Body, N: smallBodyBytes}
	if _, err = buffer.ReadFrom(body); err == nil && body.N == 0 {
		var leave func()
		if leave, err = g.uploads.enter(r.Context(), g.Proxies.clientOf(r)); err != nil {
			return m, nil, err
		}
		if err := g.largeBodies.Enter(r.Context()); err != nil {
			leave()
			return m, nil, err
		}
		// The address keeps its share too, since its request may go on to wait for response memory.
		release = func() { g.largeBodies.Leave(); leave() }
		body.N = maxBodyBytes - smallBodyBytes + 1
		_, err = buffer.ReadFrom(body)
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = refuse(http.StatusRequestTimeout, "The request must arrive within %s.", readTimeout)
	case err != nil:
		err = refuse(http.StatusBadRequest, "The request's body was cut short.")
	case buffer.Len() > maxBodyBytes:
		err = errLongBody
	}
	return graph.Message{Bytes: buffer.Bytes(), Decode: decodeBody}, release, err
}

// drain lets a client finish sending a body that was refused. Many read nothing
// until then, and would see a broken connection in place of the answer.
func drain(w http.ResponseWriter, r *http.Request) {
	if http.NewResponseController(w).Flush() == nil {
		_, _ = io.CopyN(io.Discard, r.Body, maxDrainedBytes) // The connection is closed either way.
	}
}

// bearerToken returns "" for a guest. A value that it cannot read is an
// error: its sender does not mean to be a guest.
func bearerToken(authorization string) (string, error) {
	scheme, token, _ := strings.Cut(authorization, " ")
	if token = strings.TrimSpace(token); authorization != "" && (token == "" || !strings.EqualFold(scheme, "Bearer")) {
		return "", fault.New(fault.Unauthenticated, "Authorization must be `Bearer <token>`.")
	}
	return token, nil
}
