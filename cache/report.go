package cache

import (
	"math"
	"sync/atomic"
	"time"
)

const reportedKeys = 16

// Report is one process's view of its cache.
type Report struct {
	// FailingShards is how many parts of Redis the breaker is holding reads back from.
	FailingShards int `json:"failingShards"`
	// Stale is whether the journal has gone unread for too long to confirm anything.
	Stale bool `json:"stale"`
	// Batch is [Cache.Swept], and SweptAt is when that sweep began.
	Batch   int64     `json:"batch"`
	SweptAt time.Time `json:"sweptAt,omitzero"`
	// Memory and Redis count keys by whether that tier had them, and Loaded those read from the database.
	// A Bloom filter's answer is a hit in memory. Callers who share a flight count once in Redis.
	Memory Reads `json:"memory"`
	Redis  Reads `json:"redis"`
	Loaded int64 `json:"loaded"`
	// MemoryBytes is how much of MemoryBudget, which is [Options.MemoryBytes], is in use.
	MemoryBytes  int64 `json:"memoryBytes"`
	MemoryBudget int64 `json:"memoryBudget"`
	// Filters names the tables that have a Bloom filter in front, and Building those whose filter is being built.
	Filters  []string `json:"filters"`
	Building []string `json:"building"`
	// Hottest has estimated reads, those of a minute ago counting half.
	Hottest []KeyFigure `json:"hottest"`
	// Largest has the bytes stored in Redis, of the values that this process has lately stored or read there.
	Largest []KeyFigure `json:"largest"`
	// Audited counts the values compared with the database, and Repaired those that differed.
	Audited  int64 `json:"audited"`
	Repaired int64 `json:"repaired"`
}

// Reads counts lookups in one tier.
type Reads struct {
	Hits   int64 `json:"hits"`
	Misses int64 `json:"misses"`
}

// tally is one table's counts. Each table has its own, so that they share no cache line.
type tally struct {
	memoryHits, memoryMisses, redisHits, redisMisses, loaded atomic.Int64
	_                                                        [24]byte
}

// KeyFigure is a key's place in a ranking.
type KeyFigure struct {
	Key    Key   `json:"key"`
	Figure int64 `json:"figure"`
}

// Report describes the cache. It waits for neither Redis nor the database.
func (c *Cache) Report() Report {
	r := Report{
		FailingShards: int(c.remote.breaker.count.Load()), Batch: c.Swept(),
		MemoryBudget: c.options.MemoryBytes, MemoryBytes: c.options.MemoryBytes - int64(c.memory.GetMaximum()) + int64(c.memory.WeightedSize()),
		Hottest: c.heat.report(), Largest: c.reportLargest(),
		Audited: c.auditor.audited.Load(), Repaired: c.auditor.repaired.Load(),
	}
	r.Filters, r.Building = c.filters.report()
	for _, declared := range c.spaces.Range {
		t := declared.(*space).tally
		r.Memory = Reads{r.Memory.Hits + t.memoryHits.Load(), r.Memory.Misses + t.memoryMisses.Load()}
		r.Redis = Reads{r.Redis.Hits + t.redisHits.Load(), r.Redis.Misses + t.redisMisses.Load()}
		r.Loaded += t.loaded.Load()
	}
	if c.sweeper != nil {
		r.Stale = !c.sweeper.onTime()
		if finished := c.sweeper.finished.Load(); finished != nil {
			r.SweptAt = *finished
		}
	}
	return r
}

func (h *heat) report() (figures []KeyFigure) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, at := range highest(h.hottest, reportedKeys) {
		figures = append(figures, KeyFigure{at.space.shown(at.key()), int64(math.Round(h.hottest[at]))})
	}
	return figures
}
