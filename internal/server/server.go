// Package server is Larder's HTTP: the public address and the operators'.
package server

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/graphiql"
)

const readyTimeout = 2 * time.Second

// Readiness reports why the process cannot answer, or nil.
type Readiness func(context.Context) error

// Options is what the public routes need.
type Options struct {
	Executor *graph.Executor
	// Cache has the memory that compressed answers are kept in.
	Cache   *cache.Cache
	Ready   Readiness
	Proxies Proxies
	Origins Origins
	// UntrustedProxies may be nil.
	UntrustedProxies *UntrustedProxies
}

// Public returns the routes that clients use. Subscriptions need them to be served by [Serve].
func Public(o Options) *http.ServeMux {
	mux, ide := health(o.Ready), graphiql.Handler()
	mux.Handle("/graphql", newGraphQL(o))
	mux.Handle("/graphiql", ide)
	mux.Handle("/graphiql/", ide)
	return mux
}

func health(ready Readiness) *http.ServeMux {
	mux := http.NewServeMux()
	ok := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		_, _ = io.WriteString(w, "ok\n") // A client that has left needs no answer.
	}
	mux.HandleFunc("GET /healthz", ok)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
		defer cancel()
		if ready(ctx) != nil {
			http.Error(w, "neither the database nor Redis answers", http.StatusServiceUnavailable)
			return
		}
		ok(w, r)
	})
	return mux
}
