package server

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"
)

// How long a stream has to end cleanly once the server is stopping.
const streamGrace = 2 * time.Second

// streams are the requests that never finish by themselves. net/http neither
// ends them at a shutdown nor waits for a WebSocket.
type streams struct {
	stopping context.Context
	open     sync.WaitGroup
}

type streamsKey struct{}

// beginStream returns a context that ends when the client leaves or the server begins to stop.
func beginStream(r *http.Request) (_ context.Context, done func()) {
	all, conn := r.Context().Value(streamsKey{}).(*streams), r.Context().Value(connKey{}).(net.Conn)
	all.open.Add(1)
	ctx, cancel := context.WithCancel(r.Context())
	unwatch := context.AfterFunc(all.stopping, func() {
		cancel()
		time.AfterFunc(streamGrace, func() { _ = conn.Close() }) // for a client that has stopped reading
	})
	return ctx, func() {
		unwatch()
		cancel()
		all.open.Done()
	}
}
