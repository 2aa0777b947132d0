package app

import (
	"runtime"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/inspect"
	"github.com/larder/larder/internal/shop"
)

var (
	buildInfo       = inspect.Metric("build_info", "Always 1.", "version", "goversion")
	poolConnections = inspect.Metric("redis_pool_connections", "Connections to Redis.", "state")
	poolTimeouts    = inspect.Metric("redis_pool_timeouts_total", "Waits for a connection to Redis that were given up.")
	cacheReads      = inspect.Metric("cache_reads_total", "Lookups in each tier: queries for answer, and keys for memory and redis.", "tier", "result")
	loadedKeys      = inspect.Metric("cache_loaded_keys_total", "Keys that were read from the database.")
	databaseReads   = inspect.Metric("database_reads_total", "Statements and snapshots that read the database outside a write.")
	memoryUsed      = inspect.Metric("cache_memory_bytes", "Memory that the caches in this process use.")
	memoryBudget    = inspect.Metric("cache_memory_budget_bytes", "LARDER_MEMORY.")
	cacheStale      = inspect.Metric("cache_stale", "1 while the outbox has gone unread for too long to confirm what is cached.")
	sweepAge        = inspect.Metric("cache_sweep_age_seconds", "Time since the last finished sweep of the outbox began.")
	openShards      = inspect.Metric("cache_breaker_open_shards", "Parts of Redis that reads are being kept from.")
	audited         = inspect.Metric("cache_audited_total", "Cached values that were compared with the database.")
	repaired        = inspect.Metric("cache_repaired_total", "Audited values that differed, and were invalidated.")
	filters         = inspect.Metric("cache_bloom_filters", "1 for each table whose Bloom filter is answering a flood of absent ids.", "table")
	filtersBuilding = inspect.Metric("cache_bloom_filters_building", "Bloom filters that are being built.")
)

// newRegistry has what this process knows without asking a store. Public is nil in a worker.
func newRegistry(s *shop.Shop, public *door) *prometheus.Registry {
	registry, own := prometheus.NewRegistry(), &shopCollector{shop: s, started: time.Now()}
	if public != nil {
		own.executor = public.executor
		registry.MustRegister(public.executor.Collectors()...)
		registry.MustRegister(public.untrustedProxies)
	}
	for name, pool := range s.DB.Pools() {
		registry.MustRegister(collectors.NewDBStatsCollector(pool, name))
	}
	registry.MustRegister(own, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// shopCollector turns the plain counters of the cache and the connections into metrics, at each scrape.
type shopCollector struct {
	shop     *shop.Shop
	executor *graph.Executor // nil in a worker
	started  time.Time
}

// Describe describes nothing: the registry needs that only to find clashes of names.
func (*shopCollector) Describe(chan<- *prometheus.Desc) {}

func (c *shopCollector) Collect(metrics chan<- prometheus.Metric) {
	var out inspect.Samples
	report, pool := c.shop.Cache.Report(), c.shop.Redis.PoolStats()
	c.collectReads(&out, report)
	c.collectHealth(&out, report)
	out.Gauge(buildInfo, 1, release(), runtime.Version())
	out.Gauge(poolConnections, float64(pool.IdleConns), "idle")
	out.Gauge(poolConnections, max(0, float64(pool.TotalConns)-float64(pool.IdleConns)), "busy")
	out.Counter(poolTimeouts, float64(pool.Timeouts))
	for _, metric := range out {
		metrics <- metric
	}
}

func (c *shopCollector) collectReads(out *inspect.Samples, r cache.Report) {
	tiers := map[string]cache.Reads{"memory": r.Memory, "redis": r.Redis}
	if c.executor != nil {
		tiers["answer"] = c.executor.AnswerReads()
	}
	for tier, reads := range tiers {
		out.Counter(cacheReads, float64(reads.Hits), tier, "hit")
		out.Counter(cacheReads, float64(reads.Misses), tier, "miss")
	}
	out.Counter(loadedKeys, float64(r.Loaded))
	out.Counter(databaseReads, float64(c.shop.DB.Reads()))
	out.Gauge(memoryUsed, float64(r.MemoryBytes))
	out.Gauge(memoryBudget, float64(r.MemoryBudget))
}

func (c *shopCollector) collectHealth(out *inspect.Samples, r cache.Report) {
	var age time.Duration
	if !c.shop.Cache.IsOff() {
		age = min(time.Since(r.SweptAt), time.Since(c.started)) // There may have been no sweep yet.
	}
	out.Flag(cacheStale, r.Stale)
	out.Gauge(sweepAge, age.Seconds())
	out.Gauge(openShards, float64(r.FailingShards))
	out.Counter(audited, float64(r.Audited))
	out.Counter(repaired, float64(r.Repaired))
	for _, table := range r.Filters {
		out.Flag(filters, true, table)
	}
	out.Gauge(filtersBuilding, float64(len(r.Building)))
}
