package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAStoppingServerWaitsOnlyForABalancerThatStillSendsRequests(t *testing.T) {
	const gap = 300 * time.Millisecond
	for name, c := range map[string]struct {
		probes, requests int
		failure          error
		want             time.Duration
	}{
		"no balancer":         {probes: 1, requests: 4, want: 0},
		"a failure":           {probes: balancerProbes, requests: 4, failure: errors.New("broken"), want: 0},
		"an idle balancer":    {probes: balancerProbes, want: quietTime},
		"one that moves on":   {probes: balancerProbes, requests: 4, want: 4*gap + quietTime},
		"one that never does": {probes: balancerProbes, requests: 100, want: noticeTime},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				e := newExit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), new(Probes))
				expect := func(path string, status int, connection string) {
					answer := httptest.NewRecorder()
					e.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
					require.Equal(t, status, answer.Code, path)
					require.Equal(t, connection, answer.Header().Get("Connection"), path)
				}
				for range c.probes {
					expect("/readyz", http.StatusOK, "")
				}

				began, waited := time.Now(), make(chan time.Duration, 1)
				go func() {
					e.announce(cmp.Or(c.failure, context.Canceled))
					waited <- time.Since(began)
				}()
				for range c.requests {
					time.Sleep(gap)
					expect("/readyz", http.StatusServiceUnavailable, "close")
					expect("/graphql", http.StatusOK, "close")
				}
				require.Equal(t, c.want, <-waited)
			})
		})
	}
}
