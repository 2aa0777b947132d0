// Package inspect looks at the services that Larder runs on: each Redis node,
// the database and its outbox, and the broker. It leaves nothing in them, and
// waits a bounded time for each. Only the Probe functions write.
package inspect

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/worker/rocketmq"
)

// Past these, the workers count as behind. A healthy broker's lag is up to 5 s of writes.
const (
	OutboxPatience = 30 * time.Second
	BrokerPatience = 10_000 // messages
)

var (
	redisServing   = Metric("redis_serving", "Whether every slot has a primary that answers.")
	redisUp        = Metric("redis_up", "Whether the node or sentinel answers.", "node")
	redisPrimary   = Metric("redis_primary", "Whether the node answers as a primary.", "node")
	redisInfo      = Metric("redis_info", "The node's role, product, version and maxmemory-policy.", "node", "role", "product", "version", "policy")
	redisKeys      = Metric("redis_keys", "Keys on the node, Larder's or not.", "node")
	redisMemory    = Metric("redis_memory_bytes", "Memory that the node uses.", "node")
	redisMaxMemory = Metric("redis_max_memory_bytes", "The node's maxmemory, or 0 for none.", "node")
	redisCommands  = Metric("redis_commands_total", "Commands that the node has run.", "node")
	redisCPU       = Metric("redis_cpu_seconds_total", "Processor time that the node has used.", "node")
	redisEvictions = Metric("redis_evictions_total", "Keys that the node has evicted.", "node")
	databaseUp     = Metric("database_up", "Whether the database answers.")
	outboxRows     = Metric("outbox_rows", "Changes that no worker has sent on, counted up to 100,000.")
	outboxLag      = Metric("outbox_lag_seconds", "Age of the oldest change that no worker has sent on.")
	brokerUp       = Metric("broker_up", "Whether a RocketMQ broker answers.")
	brokerLag      = Metric("broker_lag_messages", "Messages that the workers have yet to commit.")
)

// Options names the services that a [Collector] looks at.
type Options struct {
	DB    *database.DB
	Redis *redisconn.Target
	// Embedded names the one node "embedded", since its port is of no use to anybody.
	Embedded bool
	// Broker is nil if there is none.
	Broker *rocketmq.Topic
	// Patience is how long a server has to answer. The default is a second.
	Patience time.Duration
	// Reuse is how long one look serves every scrape. The default is just under the dashboard's second.
	Reuse time.Duration
}

// Collector gives the services' state as Prometheus metrics. It looks only when it is scraped.
type Collector struct {
	options Options
	redis   *Redis

	mu       sync.Mutex
	metrics  []prometheus.Metric
	lookedAt time.Time
}

// NewCollector contacts no service.
func NewCollector(o Options) *Collector {
	o.Patience, o.Reuse = cmp.Or(o.Patience, time.Second), cmp.Or(o.Reuse, 750*time.Millisecond)
	return &Collector{options: o, redis: NewRedis(o.Redis, o.Patience)}
}

// Close closes the connections to Redis, which alone are the collector's own.
func (c *Collector) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.redis.Close()
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		redisServing, redisUp, redisPrimary, redisInfo, redisKeys, redisMemory, redisMaxMemory, redisCommands, redisCPU, redisEvictions,
		databaseUp, outboxRows, outboxLag, brokerUp, brokerLag,
	} {
		out <- desc
	}
}

// Collect implements [prometheus.Collector]. A figure that is not known is left out, and never given as 0.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.lookedAt) >= c.options.Reuse {
		var redis, db, broker Samples
		var looking sync.WaitGroup
		looking.Go(func() { redis = c.lookAtRedis(context.Background()) })
		looking.Go(func() { db = c.lookAtDatabase(context.Background()) })
		looking.Go(func() { broker = c.lookAtBroker(context.Background()) })
		looking.Wait()
		c.metrics, c.lookedAt = slices.Concat(redis, db, broker), time.Now()
	}
	for _, m := range c.metrics {
		out <- m
	}
}

func (c *Collector) lookAtRedis(ctx context.Context) (s Samples) {
	state := c.redis.Inspect(ctx)
	s.Flag(redisServing, state.Unserved() == 0)
	for _, node := range state.Nodes {
		name, info := node.Addr, cmp.Or(node.Info, new(Info))
		if c.options.Embedded {
			name = "embedded"
		}
		s.Flag(redisUp, node.Err == nil, name)
		s.Flag(redisPrimary, node.Err == nil && node.Role == Primary, name)
		s.Gauge(redisInfo, 1, name, string(node.Role), info.Product, info.Version, info.Policy)
		if node.Info == nil || node.Role == Sentinel {
			continue
		}
		s.Gauge(redisKeys, float64(info.Keys), name)
		s.Counter(redisCommands, float64(info.Commands), name)
		if info.MemoryBytes > 0 {
			s.Gauge(redisMemory, float64(info.MemoryBytes), name)
			s.Gauge(redisMaxMemory, float64(info.MaxMemoryBytes), name)
			s.Counter(redisCPU, info.CPUSeconds, name)
			s.Counter(redisEvictions, float64(info.Evictions), name)
		}
	}
	return s
}

func (c *Collector) lookAtDatabase(ctx context.Context) (s Samples) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Patience)
	defer cancel()
	s.Flag(databaseUp, c.options.DB.Ping(ctx) == nil)
	if outbox, err := ReadOutbox(ctx, c.options.DB); err == nil {
		s.Gauge(outboxRows, float64(outbox.Rows))
		s.Gauge(outboxLag, outbox.Lag.Seconds())
	}
	return s
}

func (c *Collector) lookAtBroker(ctx context.Context) (s Samples) {
	if c.options.Broker == nil {
		return nil
	}
	status := c.options.Broker.Status(ctx, c.options.Patience)
	if s.Flag(brokerUp, status.Err() == nil); status.Err() == nil {
		s.Gauge(brokerLag, float64(status.Lag))
	}
	return s
}
