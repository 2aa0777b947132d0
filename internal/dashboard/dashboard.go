// Package dashboard serves the operators' page, and works out what it shows
// from the metrics registry and the cache's report.
//
// The files in dist are built by `npm run build` in web/dashboard. They are
// committed so that building Larder needs no Node.
package dashboard

import (
	"embed"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/larder/larder/cache"
)

const (
	// Rates are over about this long.
	window = 5 * time.Second
	// Any number of open pages share a state for this long.
	reuse = 750 * time.Millisecond

	// Keys are users' text. Trusted types make the browser refuse any string as markup.
	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; " +
		"require-trusted-types-for 'script'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

//go:embed dist
var dist embed.FS

// State is all that the page asks for, once a second. web/dashboard/src/state.ts mirrors it.
type State struct {
	At      time.Time    `json:"at"`
	Verdict Verdict      `json:"verdict"`
	Figures Figures      `json:"figures"`
	Cache   cache.Report `json:"cache"`
}

// Dashboard does no work while no page is open.
type Dashboard struct {
	metrics prometheus.Gatherer
	report  func() cache.Report

	mu       sync.Mutex
	readings []reading
	state    State
}

// New returns the dashboard of one process.
func New(metrics prometheus.Gatherer, report func() cache.Report) *Dashboard {
	return &Dashboard{metrics: metrics, report: report}
}

// Mount serves the page at "/", and what it needs beneath "/dashboard/".
func (d *Dashboard) Mount(mux *http.ServeMux) {
	handle := func(pattern string, serve http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Cache-Control", "no-store")
			serve(w, r)
		})
	}
	handle("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, dist, "dist/index.html") })
	handle("GET /dashboard/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, dist, "dist/"+r.PathValue("file"))
	})
	handle("GET /dashboard/state", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(d.State()) // A client that has left needs no answer.
	})
}

// State has no rates the first time, or after a pause over which a mean would no longer be current.
func (d *Dashboard) State() State {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.state.At) < reuse {
		return d.state
	}
	// The process's counters are read as this begins, however long a service then takes to answer.
	began := time.Now()
	families, _ := d.metrics.Gather() // After an error it still returns what it could gather.
	if began.Sub(d.state.At) > 2*window {
		d.readings = nil
	}
	d.readings = append(d.readings, newReading(began, families))
	for len(d.readings) > 2 && began.Sub(d.readings[1].at) >= window {
		d.readings = slices.Delete(d.readings, 0, 1)
	}
	figures, report := span{d.readings[0], d.readings[len(d.readings)-1]}.figures(), d.report()
	d.state = State{time.Now(), judge(figures, report), figures, report}
	return d.state
}
