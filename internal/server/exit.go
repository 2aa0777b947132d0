package server

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// A script that waits for the server to start asks for /readyz once or twice. A load balancer goes on asking.
	balancerProbes = 3
	// A balancer has moved on when it has sent no request for the first of these. It gets no longer than the second.
	quietTime, noticeTime = time.Second, 5 * time.Second
)

// exit lets a server stop without failing requests that clients have yet to send.
type exit struct {
	next     http.Handler
	probes   *Probes
	leaving  atomic.Bool
	arrivals chan struct{}
}

func newExit(next http.Handler, probes *Probes) *exit {
	return &exit{next: next, probes: probes, arrivals: make(chan struct{}, 1)}
}

func (e *exit) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	probe := r.URL.Path == "/readyz"
	if e.leaving.Load() {
		w.Header().Set("Connection", "close")
		if probe {
			http.Error(w, "stopping", http.StatusServiceUnavailable)
			return
		}
		select {
		case e.arrivals <- struct{}{}:
		default:
		}
	} else if probe {
		e.probes.Add(1)
	}
	e.next.ServeHTTP(w, r)
}

// announce fails /readyz and ends keep-alive. If a load balancer follows /readyz, it waits for that to notice, unless
// the cause is a failure: the server's answers may then be wrong.
func (e *exit) announce(cause error) {
	e.leaving.Store(true)
	if e.probes.Load() < balancerProbes || !errors.Is(cause, context.Canceled) {
		return
	}
	for deadline := time.After(noticeTime); ; {
		select {
		case <-e.arrivals:
		case <-time.After(quietTime):
			return
		case <-deadline:
			return
		}
	}
}
