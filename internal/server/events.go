package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/larder/larder/graph"
)

// Proxies close a connection that is silent for a minute or so.
const keepAliveInterval = 20 * time.Second

// serveEvents streams a subscription as server-sent events, in graphql-sse's
// mode of one connection for each. A server that is stopping ends the stream
// with no `complete`, so that the client subscribes again elsewhere.
func (g *graphQL) serveEvents(w http.ResponseWriter, r *http.Request, subscription *graph.Subscription) {
	defer subscription.Close()
	subscription.SetConn(connOf(r))
	ctx, done := beginStream(r)
	defer done()
	for stream := openEvents(w); ; {
		idle, cancel := context.WithTimeout(ctx, keepAliveInterval)
		answer, err := subscription.Next(idle)
		cancel()
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			err = stream.next(answer)
		case errors.Is(err, context.DeadlineExceeded):
			err = stream.send(":\n\n")
		case errors.Is(err, io.EOF):
			stream.complete()
		default:
			stream.end(g.Executor.Refuse(ctx, err).Body)
		}
		if err != nil {
			return
		}
	}
}

type events struct{ w http.ResponseWriter }

func openEvents(w http.ResponseWriter) events {
	header := w.Header()
	header.Set("Content-Type", eventStream+"; charset=utf-8")
	header.Set("X-Accel-Buffering", "no") // or nginx holds events back
	header["Cache-Control"] = noStore
	return events{w}
}

func (e events) send(text string) error {
	if _, err := io.WriteString(e.w, text); err != nil {
		return err
	}
	return http.NewResponseController(e.w).Flush()
}

// next does not copy the answer, which subscribers share.
func (e events) next(answer []byte) error {
	_, _ = io.WriteString(e.w, "event: next\ndata: ") // send reports a failure of either write.
	_, _ = e.w.Write(answer)
	return e.send("\n\n")
}

func (e events) complete() {
	_ = e.send("event: complete\ndata:\n\n") // A client that has left needs no answer.
}

func (e events) end(answer []byte) {
	if e.next(answer) == nil {
		e.complete()
	}
}
