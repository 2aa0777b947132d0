package dashboard

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
)

// Figure is a number that may be unknown, such as a hit rate with no reads.
// That is NaN here, so that it passes no threshold, and null in JSON.
type Figure float64

var unknown = Figure(math.NaN())

func (f Figure) known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

func (f Figure) orZero() Figure {
	if !f.known() {
		return 0
	}
	return f
}

// MarshalJSON implements [json.Marshaler].
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.known() {
		return []byte("null"), nil
	}
	return strconv.AppendFloat(nil, float64(f), 'g', -1, 64), nil
}

// Figures is what the page draws. Rates are a second, times are in seconds, and shares are from 0 to 1.
type Figures struct {
	Traffic    Traffic   `json:"traffic"`
	Operations []Traffic `json:"operations"` // the busiest first
	// HitRates are by tier.
	HitRates map[string]Figure `json:"hitRates"`
	// DatabaseShare is the keys loaded from the database over the lookups of kept answers and of keys in memory.
	DatabaseShare Figure `json:"databaseShare"`
	LoadedKeys    Figure `json:"loadedKeys"`
	Statements    Figure `json:"statements"`

	MemoryBytes       Figure `json:"memoryBytes"`
	MemoryBudgetBytes Figure `json:"memoryBudgetBytes"`
	SweepAge          Figure `json:"sweepAge"`

	RedisServing bool   `json:"redisServing"`
	Nodes        []Node `json:"nodes"`
	DatabaseUp   bool   `json:"databaseUp"`
	OutboxRows   Figure `json:"outboxRows"`
	OutboxLag    Figure `json:"outboxLag"`
	// BrokerUp is 0 or 1, and unknown if there is no broker.
	BrokerUp  Figure `json:"brokerUp"`
	BrokerLag Figure `json:"brokerLag"`
	// UntrustedProxies reaches the page only through the verdict.
	UntrustedProxies []string `json:"-"`
}

// Traffic is the requests of one operation, or of all.
type Traffic struct {
	Name string `json:"name"`
	Rate Figure `json:"rate"`
	P50  Figure `json:"p50"`
	P99  Figure `json:"p99"`
	// Failed is the share that failed through no fault of the client's.
	Failed Figure `json:"failed"`
	Stale  Figure `json:"stale"`
}

// Node is a Redis node or a sentinel.
type Node struct {
	Name           string `json:"name"`
	Up             bool   `json:"up"`
	Role           string `json:"role"`
	Product        string `json:"product"`
	Version        string `json:"version"`
	Policy         string `json:"policy"`
	Keys           Figure `json:"keys"`
	MemoryBytes    Figure `json:"memoryBytes"`
	MaxMemoryBytes Figure `json:"maxMemoryBytes"`
	Commands       Figure `json:"commands"`
	// CPU is in cores.
	CPU       Figure `json:"cpu"`
	Evictions Figure `json:"evictions"`
}

func (s span) figures() Figures {
	now := func(name string) Figure { return s.to.sum(name, nil) }
	f := Figures{
		Traffic: s.traffic(""), HitRates: map[string]Figure{},
		LoadedKeys: s.rate("cache_loaded_keys_total", nil), Statements: s.rate("database_reads_total", nil),
		MemoryBytes: now("cache_memory_bytes"), MemoryBudgetBytes: now("cache_memory_budget_bytes"), SweepAge: now("cache_sweep_age_seconds"),
		RedisServing: now("redis_serving") == 1, DatabaseUp: now("database_up") == 1,
		OutboxRows: now("outbox_rows"), OutboxLag: now("outbox_lag_seconds"), BrokerUp: now("broker_up"), BrokerLag: now("broker_lag_messages"),
		UntrustedProxies: s.to.values("untrusted_proxy_info", "address"),
	}
	for _, name := range s.to.values("requests_total", "operation") {
		if operation := s.traffic(name); operation.Rate > 0 {
			f.Operations = append(f.Operations, operation)
		}
	}
	slices.SortStableFunc(f.Operations, func(a, b Traffic) int { return cmp.Compare(b.Rate, a.Rate) })

	reads := func(labels where) Figure { return s.rate("cache_reads_total", labels) }
	for _, tier := range []string{"answer", "memory", "redis"} {
		f.HitRates[tier] = reads(where{"tier": tier, "result": "hit"}) / reads(where{"tier": tier})
	}
	// The worker's refills are loaded for no reader.
	f.DatabaseShare = min(1, f.LoadedKeys/(reads(where{"tier": "answer"})+reads(where{"tier": "memory"})))

	for _, info := range s.to.series("redis_info", nil) {
		node := where{"node": labelOf(info, "node")}
		f.Nodes = append(f.Nodes, Node{
			Name: node["node"], Up: s.to.sum("redis_up", node) == 1,
			Role: labelOf(info, "role"), Product: labelOf(info, "product"), Version: labelOf(info, "version"), Policy: labelOf(info, "policy"),
			Keys: s.to.sum("redis_keys", node), MemoryBytes: s.to.sum("redis_memory_bytes", node), MaxMemoryBytes: s.to.sum("redis_max_memory_bytes", node),
			Commands: s.nodeRate("redis_commands_total", node), CPU: s.nodeRate("redis_cpu_seconds_total", node), Evictions: s.nodeRate("redis_evictions_total", node),
		})
	}
	return f
}

// traffic is that of every operation if the name is empty.
func (s span) traffic(name string) Traffic {
	operation := where{}
	if name != "" {
		operation["operation"] = name
	}
	ending := func(outcome string) Figure {
		labels := where{"outcome": outcome}
		maps.Copy(labels, operation)
		return s.rate("requests_total", labels)
	}
	rate := s.rate("requests_total", operation)
	return Traffic{
		Name: name, Rate: rate, Failed: (ending("unavailable") + ending("internal")) / rate, Stale: ending("stale") / rate,
		P50: s.quantile(0.5, "request_duration_seconds", operation), P99: s.quantile(0.99, "request_duration_seconds", operation),
	}
}
