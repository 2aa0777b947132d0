package server

import (
	"cmp"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	// Any client can send the header, so the metric's series and the log's lines are bounded.
	maxUntrustedProxies = 8
	untrustedProxyTTL   = 10 * time.Minute
	// Behind an untrusted proxy every request has the header, and only one in each interval takes the lock.
	proxySampleInterval = 10 * time.Millisecond
)

var untrustedProxyInfo = prometheus.NewDesc("larder_untrusted_proxy_info",
	"1 for each address that has lately sent X-Forwarded-For and is not a trusted proxy.", []string{"address"}, nil)

// UntrustedProxies records the addresses whose X-Forwarded-For is not trusted, for the log and the metrics.
type UntrustedProxies struct {
	logger       *slog.Logger
	nextSampleAt atomic.Int64

	mu      sync.Mutex
	samples map[netip.Addr]proxySamples
	logged  []netip.Addr
}

type proxySamples struct {
	count    int
	lastSeen time.Time
}

// NewUntrustedProxies returns an empty record.
func NewUntrustedProxies(logger *slog.Logger) *UntrustedProxies {
	p := &UntrustedProxies{logger: logger, samples: map[netip.Addr]proxySamples{}}
	p.nextSampleAt.Store(int64(readClock()))
	return p
}

func (p *UntrustedProxies) observe(address netip.Addr) {
	if p == nil {
		return
	}
	now, sampleAt := readClock(), p.nextSampleAt.Load()
	if int64(now) < sampleAt || !p.nextSampleAt.CompareAndSwap(sampleAt, int64(now+proxySampleInterval)) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// Dropping the least frequent address keeps a real proxy among any number of forgers.
	if addresses := p.listUnexpired(); len(addresses) == maxUntrustedProxies && !slices.Contains(addresses, address) {
		delete(p.samples, slices.MinFunc(addresses, func(a, b netip.Addr) int { return cmp.Compare(p.samples[a].count, p.samples[b].count) }))
	}
	p.samples[address] = proxySamples{p.samples[address].count + 1, time.Now()}
	if len(p.logged) < maxUntrustedProxies && !slices.Contains(p.logged, address) {
		p.logged = append(p.logged, address)
		p.logger.Warn("X-Forwarded-For came from an untrusted address; if that is your proxy, add it to LARDER_TRUSTED_PROXIES", "proxy", address.String())
	}
}

// listUnexpired needs the lock.
func (p *UntrustedProxies) listUnexpired() []netip.Addr {
	maps.DeleteFunc(p.samples, func(_ netip.Addr, s proxySamples) bool { return time.Since(s.lastSeen) > untrustedProxyTTL })
	return slices.Collect(maps.Keys(p.samples))
}

// Describe implements [prometheus.Collector].
func (*UntrustedProxies) Describe(out chan<- *prometheus.Desc) { out <- untrustedProxyInfo }

// Collect implements [prometheus.Collector].
func (p *UntrustedProxies) Collect(out chan<- prometheus.Metric) {
	p.mu.Lock()
	addresses := p.listUnexpired()
	p.mu.Unlock()
	for _, address := range addresses {
		out <- prometheus.MustNewConstMetric(untrustedProxyInfo, prometheus.GaugeValue, 1, address.String())
	}
}
