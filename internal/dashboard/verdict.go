package dashboard

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/inspect"
)

// Level is how well things are going.
type Level string

// The levels. A Healthy reason is worth knowing, and needs no haste.
const (
	Healthy  Level = "healthy"
	Degraded Level = "degraded" // Clients get right answers, at a cost or with less in reserve.
	Failing  Level = "failing"  // Clients get errors or stale answers.
)

var worstFirst = []Level{Failing, Degraded, Healthy}

const (
	failingShare = 0.01 // of requests
	slowSeconds  = 1    // at the 99th percentile
	// Below this many requests or loaded keys a second, a percentile or a share means little.
	busyRate  = 20
	coldShare = 0.5  // of reads
	fullShare = 0.95 // of maxmemory
)

// Verdict is the level of its worst reason, which comes first.
type Verdict struct {
	Level   Level    `json:"level"`
	Reasons []Reason `json:"reasons"`
}

// Reason is something that is happening, and what to do about it.
type Reason struct {
	Level  Level  `json:"level"`
	Fact   string `json:"fact"`
	Advice string `json:"advice"`
}

// judge puts causes before their effects, within each level.
func judge(f Figures, report cache.Report) Verdict {
	v := Verdict{Level: Healthy}
	v.judgeDatabase(f, report)
	v.judgeRedis(f, report)
	v.judgeWorkers(f)
	v.judgeProxies(f)
	v.judgeReads(f, report)
	slices.SortStableFunc(v.Reasons, func(a, b Reason) int {
		return cmp.Compare(slices.Index(worstFirst, a.Level), slices.Index(worstFirst, b.Level))
	})
	if len(v.Reasons) > 0 {
		v.Level = v.Reasons[0].Level
	}
	return v
}

func (v *Verdict) add(level Level, fact, advice string) {
	v.Reasons = append(v.Reasons, Reason{level, fact, advice})
}

func (v *Verdict) judgeDatabase(f Figures, report cache.Report) {
	switch {
	case !f.DatabaseUp:
		v.add(Failing, "The database is not answering.",
			"Writes fail, and cached public reads go on, marked stale. Bring it back; larder doctor shows the error.")
	case report.Stale:
		v.add(Failing, "The sweep is overdue, so answers are marked stale.",
			"The database answers, but the outbox cannot be read in time. Look for overload, held locks or a read-only server.")
	}
}

func (v *Verdict) judgeRedis(f Figures, report cache.Report) {
	nodes := func(chosen func(Node) bool) string {
		var names []string
		for _, node := range f.Nodes {
			if chosen(node) {
				names = append(names, node.Name)
			}
		}
		return strings.Join(names, ", ")
	}
	switch down := nodes(func(n Node) bool { return !n.Up }); {
	case !f.RedisServing && down != "":
		v.add(Degraded, "Redis is down at "+down+", and no replica has taken over.",
			"The database takes the reads that memory cannot. Wait for the failover, or start Redis again.")
	case !f.RedisServing:
		v.add(Degraded, "Some keys have no Redis primary.", "The database takes the reads that memory cannot. Run larder doctor to see what is missing.")
	case down != "":
		v.add(Degraded, "Redis is down at "+down+".", "Every key still has a primary, with less in reserve. Start it again, or remove it.")
	}
	if f.RedisServing && report.FailingShards > 0 {
		v.add(Degraded, "The breaker is holding reads back from Redis.",
			"It closes as soon as Redis answers in time. If it stays open, look at Redis's load and at the network.")
	}
	if full := nodes(func(n Node) bool {
		return n.Policy == "noeviction" && n.MaxMemoryBytes > 0 && n.MemoryBytes > fullShare*n.MaxMemoryBytes
	}); full != "" {
		v.add(Degraded, "Redis is full at "+full+", and may not evict.", "Set maxmemory-policy to allkeys-lru, or raise maxmemory.")
	}
	if evicting := nodes(func(n Node) bool { return n.Evictions > 0 }); evicting != "" {
		v.add(Healthy, "Redis is evicting keys at "+evicting+".", "If its hit rate falls, raise maxmemory or add a shard.")
	}
}

func (v *Verdict) judgeWorkers(f Figures) {
	switch {
	case f.BrokerUp == 0:
		v.add(Degraded, "RocketMQ is not answering.", "Answers stay fresh, but refills and the order system's messages wait in the database. Bring it back.")
	case float64(f.OutboxLag) > inspect.OutboxPatience.Seconds():
		v.add(Degraded, fmt.Sprintf("The outbox's oldest change has waited %.0f s.", f.OutboxLag),
			"Check that a worker is running, and read its log. With none, holds do not expire and written values are not refilled.")
	}
	if f.BrokerLag > inspect.BrokerPatience {
		v.add(Degraded, fmt.Sprintf("The workers are %.0f messages behind.", f.BrokerLag), "Answers stay fresh, but readers refill the cache themselves. Add a worker.")
	}
}

func (v *Verdict) judgeProxies(f Figures) {
	if len(f.UntrustedProxies) == 0 {
		return
	}
	// Any client can send the header, so a public address must not be able to degrade the verdict.
	level := Healthy
	for _, text := range f.UntrustedProxies {
		if address, _ := netip.ParseAddr(text); address.IsPrivate() || address.IsLoopback() || address.IsLinkLocalUnicast() {
			level = Degraded
		}
	}
	v.add(level, "X-Forwarded-For is arriving from "+strings.Join(f.UntrustedProxies, ", ")+", which is not a trusted proxy.",
		"Guests behind it share one rate limit and count as one viewer. If the proxy is yours, add its address to LARDER_TRUSTED_PROXIES.")
}

func (v *Verdict) judgeReads(f Figures, report cache.Report) {
	if failed := f.Traffic.Failed; failed > 0 {
		level := Degraded
		if failed >= failingShare {
			level = Failing
		}
		v.add(level, fmt.Sprintf("%.1f%% of requests are failing.", max(0.1, 100*failed)), "They get UNAVAILABLE or INTERNAL, and the server's log has the causes.")
	}
	if f.Traffic.Rate >= busyRate && f.Traffic.P99 > slowSeconds {
		v.add(Degraded, fmt.Sprintf("One request in a hundred takes over %.1f s.", f.Traffic.P99),
			"See which operation below. If few reads reach the database, add a server.")
	}
	if f.LoadedKeys >= busyRate && f.DatabaseShare > coldShare {
		v.add(Healthy, fmt.Sprintf("%.0f%% of reads reach the database.", 100*f.DatabaseShare), "That is normal while the cache fills. If it lasts, give Redis more memory.")
	}
	if len(report.Filters) > 0 {
		v.add(Healthy, "A Bloom filter is answering a flood of absent ids in "+strings.Join(report.Filters, ", ")+".",
			"It goes when the flood does. Look for a crawler or a broken client.")
	}
	if report.Repaired > 0 {
		v.add(Healthy, fmt.Sprintf("The audit has repaired cached values that differed from the database: %d since the start.", report.Repaired),
			"The log names them. After changing rows by hand, run larder cache invalidate.")
	}
}
