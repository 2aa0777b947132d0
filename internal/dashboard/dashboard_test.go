package dashboard

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// process is a dashboard over a registry that a test fills.
type process struct {
	*Dashboard
	promauto.Factory
}

func newProcess() process {
	registry := prometheus.NewRegistry()
	return process{New(registry, func() cache.Report { return cache.Report{} }), promauto.With(registry)}
}

func (p process) counter(name string, labels ...string) *prometheus.CounterVec {
	return p.NewCounterVec(prometheus.CounterOpts{Name: "larder_" + name}, labels)
}

func (p process) after(pause time.Duration) Figures {
	time.Sleep(pause)
	return p.State().Figures
}

func TestRatesAreOfTheLastSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess()
		requests, reads, loaded := p.counter("requests_total", "operation", "outcome"), p.counter("cache_reads_total", "tier", "result"), p.counter("cache_loaded_keys_total")
		requests.WithLabelValues("query sku", "ok").Add(1e6)
		require.False(t, p.after(0).Traffic.Rate.known())

		requests.WithLabelValues("query sku", "ok").Add(40)
		for outcome, count := range map[string]float64{"ok": 100, "stale": 40, "unavailable": 8, "forbidden": 12} {
			requests.WithLabelValues("query feed", outcome).Add(count)
		}
		reads.WithLabelValues("answer", "hit").Add(150)
		reads.WithLabelValues("answer", "miss").Add(50)
		reads.WithLabelValues("memory", "miss").Add(200)
		loaded.WithLabelValues().Add(4)
		f := p.after(2 * time.Second)
		require.Equal(t, []Figure{100, 0.04, 0.2}, []Figure{f.Traffic.Rate, f.Traffic.Failed, f.Traffic.Stale})
		require.Equal(t, []any{"query feed", Figure(80), Figure(0.05)}, []any{f.Operations[0].Name, f.Operations[0].Rate, f.Operations[0].Failed})
		require.Equal(t, []Figure{0.75, 0, 0.01}, []Figure{f.HitRates["answer"], f.HitRates["memory"], f.DatabaseShare})
		require.False(t, f.HitRates["redis"].known())

		for range 5 {
			f = p.after(time.Second)
		}
		require.Zero(t, f.Traffic.Rate)
		require.Empty(t, f.Operations)
		require.False(t, p.after(30*time.Second).Traffic.Rate.known(), "the mean over a pause is not current")
	})
}

func TestRedisThatRestartedHasNoRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess()
		p.counter("redis_info", "node").WithLabelValues("a:1").Inc()
		commands := p.counter("redis_commands_total", "node")
		commands.WithLabelValues("a:1").Add(1000)
		p.after(0)
		commands.WithLabelValues("a:1").Add(30)
		require.EqualValues(t, 30, p.after(time.Second).Nodes[0].Commands)
		commands.Reset()
		commands.WithLabelValues("a:1").Add(5)
		require.False(t, p.after(time.Second).Nodes[0].Commands.known())
	})
}

func TestPercentilesFallInTheBucketOfTheTrueOnes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, random, bounds := newProcess(), rand.New(rand.NewPCG(1, 2)), prometheus.ExponentialBuckets(0.001, 2, 12)
		durations := p.NewHistogramVec(prometheus.HistogramOpts{Name: "larder_request_duration_seconds", Buckets: bounds}, []string{"operation"})
		p.after(0)
		for range 50 {
			taken, scale := make([]float64, 200), random.Float64()
			for i := range taken {
				taken[i] = scale * random.Float64()
				durations.WithLabelValues([]string{"a", "b"}[i%2]).Observe(taken[i])
			}
			slices.Sort(taken)
			traffic := p.after(window).Traffic
			for truth, estimate := range map[float64]Figure{taken[99]: traffic.P50, taken[197]: traffic.P99} {
				bucket, _ := slices.BinarySearch(bounds, truth)
				estimated, _ := slices.BinarySearch(bounds, float64(estimate)*(1-1e-9))
				require.Equal(t, bucket, estimated)
			}
		}
	})
}

func TestEverythingIsServedUnderThePolicy(t *testing.T) {
	mux := http.NewServeMux()
	newProcess().Mount(mux)
	for path, content := range map[string]string{
		"/": "<title>Larder", "/dashboard/main.js": "dashboard/state", "/dashboard/licenses.txt": "uplot", "/dashboard/state": `"rate":null`,
	} {
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
		require.Contains(t, answer.Body.String(), content)
		require.Contains(t, answer.Header().Get("Content-Security-Policy"), "default-src 'none'")
	}
}
