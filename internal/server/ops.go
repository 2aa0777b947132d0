package server

import (
	"encoding/json"
	"net/http"
	"net/http/pprof"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/dashboard"
)

// OpsOptions is what the operators' routes need.
type OpsOptions struct {
	Ready   Readiness
	Cache   *cache.Cache
	Metrics *prometheus.Registry
}

// Ops returns the routes that must never be public.
func Ops(o OpsOptions) *http.ServeMux {
	mux := health(o.Ready)
	mux.Handle("GET /metrics", promhttp.HandlerFor(o.Metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError, CoalesceGather: true}))
	dashboard.New(o.Metrics, o.Cache.Report).Mount(mux)
	mux.HandleFunc("GET /cache", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", plainJSON)
		_ = json.NewEncoder(w).Encode(o.Cache.Report()) // A client that has left needs no answer.
	})
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}
