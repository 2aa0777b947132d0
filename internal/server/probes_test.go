package server

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
)

func getStatus(ctx context.Context, handler http.Handler, path string) int {
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil))
	return w.Code
}

func TestConcurrentProbesOfBothAddressesShareOneCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var probes Probes
		var checkCount atomic.Int64
		results := make(chan error, 1)
		check := func(ctx context.Context) error {
			checkCount.Add(1)
			select {
			case err := <-results:
				return err
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		addresses := []http.Handler{health(probes.Coalesce(check)), health(probes.Coalesce(check))}

		var requests sync.WaitGroup
		first, disconnect := context.WithCancel(t.Context())
		requests.Go(func() { getStatus(first, addresses[0], "/readyz") })
		synctest.Wait()
		for i := range 1000 {
			requests.Go(func() { assert.Equal(t, http.StatusOK, getStatus(t.Context(), addresses[i%2], "/readyz")) })
		}
		synctest.Wait()
		disconnect()
		synctest.Wait()
		results <- nil
		requests.Wait()
		assert.EqualValues(t, 1, checkCount.Load())

		results <- errors.New("unreachable")
		assert.Equal(t, http.StatusServiceUnavailable, getStatus(t.Context(), addresses[0], "/readyz"), "a finished check is not reused")
	})
}

func TestConcurrentScrapesShareOneCollection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var collectionCount atomic.Int64
		registry, finish := prometheus.NewRegistry(), make(chan struct{})
		registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "slow"}, func() float64 {
			<-finish
			return float64(collectionCount.Add(1))
		}))
		routes := Ops(OpsOptions{Metrics: registry})
		var requests sync.WaitGroup
		for range 100 {
			requests.Go(func() { assert.Equal(t, http.StatusOK, getStatus(t.Context(), routes, "/metrics")) })
		}
		synctest.Wait()
		close(finish)
		requests.Wait()
		assert.EqualValues(t, 1, collectionCount.Load())
	})
}
