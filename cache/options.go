package cache

import (
	"cmp"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Options configures a [Cache]. Only Redis is required.
type Options struct {
	// Redis is a standalone, Sentinel or Cluster client that reads from
	// primaries and has ContextTimeoutEnabled set. The caller closes it.
	Redis redis.UniversalClient
	// Journal makes the cache heal: whatever happens to Redis or to a writer,
	// a value that is not reported as stale is at most ten sweeps behind.
	// Without one, an invalidation that is lost stays lost.
	Journal Journal
	// Namespace starts every Redis key. Processes that cache one database
	// must share it. The default is "cache".
	Namespace string
	// MemoryBytes bounds what is kept in the process. The default is 64 MiB.
	MemoryBytes int64
	// Lifetime is how long an unread value stays in Redis, plus a random share
	// of up to 5/24 so that values do not expire together. The default is two days.
	Lifetime time.Duration
	// AbsentLifetime is how long a missing row is remembered, plus a random
	// share of as much again. The default is 30 seconds.
	AbsentLifetime time.Duration
	// LeaseWait is how long a miss waits for another process's load before it
	// loads for itself. The default is 200 ms.
	LeaseWait time.Duration
	// LoadTimeout bounds a miss from start to end. The default is 5 seconds.
	LoadTimeout time.Duration
	// MaxLoads is how many load functions may run at once. The default is 16.
	MaxLoads int
	// RedisTimeout bounds each round trip, and an invalidation has twice as
	// long. Exceeding it opens the breaker. The default is 400 ms.
	RedisTimeout time.Duration
	// SweepInterval is how often the journal is read. The default is 500 ms.
	SweepInterval time.Duration
	// AuditInterval is the pause between audits, each of which compares one
	// value that is being read with the database. The default is 500 ms.
	AuditInterval time.Duration
	// Off makes every read a load of its own, and Invalidate do nothing. It is
	// the baseline for tests and benchmarks. No process that writes to the
	// database may be off while another is on.
	Off bool
	// Logger hears about failures and repairs. The default is [slog.Default].
	Logger *slog.Logger
}

// complete fills in the defaults, and checks the result.
func (o *Options) complete() error {
	o.Namespace = cmp.Or(o.Namespace, "cache")
	o.MemoryBytes = cmp.Or(o.MemoryBytes, 64<<20)
	o.Lifetime = cmp.Or(o.Lifetime, 48*time.Hour)
	o.AbsentLifetime = cmp.Or(o.AbsentLifetime, 30*time.Second)
	o.LeaseWait = cmp.Or(o.LeaseWait, 200*time.Millisecond)
	o.LoadTimeout = cmp.Or(o.LoadTimeout, 5*time.Second)
	o.MaxLoads = cmp.Or(o.MaxLoads, 16)
	o.RedisTimeout = cmp.Or(o.RedisTimeout, 400*time.Millisecond)
	o.SweepInterval = cmp.Or(o.SweepInterval, 500*time.Millisecond)
	o.AuditInterval = cmp.Or(o.AuditInterval, 500*time.Millisecond)
	o.Logger = cmp.Or(o.Logger, slog.Default())
	switch {
	case o.Redis == nil:
		return errors.New("cache: Options.Redis is required")
	case strings.ContainsAny(o.Namespace, "{}"):
		return errors.New("cache: Options.Namespace must not contain braces, which Redis Cluster reads as a hash tag")
	case o.MemoryBytes < 0 || o.MaxLoads < 0:
		return errors.New("cache: Options.MemoryBytes and MaxLoads must not be negative")
	case min(o.Lifetime, o.AbsentLifetime, o.LeaseWait, o.LoadTimeout, o.RedisTimeout, o.SweepInterval, o.AuditInterval) < time.Millisecond:
		return errors.New("cache: every duration in Options must be at least a millisecond")
	}
	return nil
}
