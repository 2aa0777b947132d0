package app

import (
	"os"
	"runtime/debug"

	"github.com/larder/larder/internal/redisconn"
)

const (
	// Room for connections, requests in flight and password hashing.
	baseMemory = 64 << 20
	// The embedded Redis is on this heap too. Beside its values, its streams and persisted queries take up to 32 MiB.
	embeddedRedisMemory = redisconn.EmbeddedMaxMemory + 32<<20
	// While the caches are nearly empty, the default of 100 would collect many times a second.
	gcPercent  = 400
	bulkMemory = 32 << 20
)

// tuneCollector fits Go's garbage collector to the caches' budget, with half as
// much again for garbage. GOMEMLIMIT and GOGC overrule it.
func (s *Settings) tuneCollector() {
	limit := int64(s.Memory)*3/2 + baseMemory
	if s.RedisURL == "" && s.Cache {
		limit += embeddedRedisMemory * 3 / 2
	} else if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(limit)
	}
}

// tuneForBulk is for a command that passes over millions of rows and reads none twice.
func (in *invocation) tuneForBulk() {
	in.Memory = bulkMemory
	in.tuneCollector()
}
