package ratelimit

import (
	"sync/atomic"
	"time"
)

// rate allows one use each interval, and a burst of them after a rest.
type rate struct {
	interval time.Duration
	burst    int
}

func (r rate) double() rate { return rate{r.interval / 2, 2 * r.burst} }

// wait is how long a bucket that is spent until some time refuses.
func (r rate) wait(spentUntil, now time.Duration) time.Duration {
	return max(spentUntil-now-time.Duration(r.burst-1)*r.interval, 0)
}

// bucket is a token bucket kept as one number, so that it needs no lock.
type bucket struct {
	key Key
	// spentUntil is when it will be full again.
	spentUntil atomic.Int64
	// untold counts the uses that the other servers have not heard of.
	untold atomic.Int64
	queued atomic.Bool
}

func (b *bucket) spend(now, cost time.Duration) {
	for {
		old := b.spentUntil.Load()
		if b.spentUntil.CompareAndSwap(old, max(old, int64(now))+int64(cost)) {
			return
		}
	}
}

func (l *Limiter) bucket(key Key) *bucket {
	b, ok := l.buckets.GetIfPresent(key)
	if !ok {
		b, _ = l.buckets.SetIfAbsent(key, &bucket{key: key})
	}
	return b
}

func (l *Limiter) wait(key Key) time.Duration {
	b, ok := l.buckets.GetIfPresent(key)
	if !ok {
		return 0
	}
	return l.rates[key.rule].wait(time.Duration(b.spentUntil.Load()), l.now())
}

// take counts one use, or returns how long to wait. Callers that race for the
// last use may all get it; the debt is paid by those after them.
func (l *Limiter) take(key Key) time.Duration {
	b, now := l.bucket(key), l.now()
	wait := l.rates[key.rule].wait(time.Duration(b.spentUntil.Load()), now)
	if wait == 0 {
		l.use(b, now, 1)
	}
	return wait
}

func (l *Limiter) charge(key Key, uses int) { l.use(l.bucket(key), l.now(), uses) }

func (l *Limiter) use(b *bucket, now time.Duration, uses int) {
	r := l.rates[b.key.rule]
	b.spend(now, time.Duration(uses)*r.interval)
	// Most callers never come near their limit, and are not worth telling of.
	if b.untold.Add(int64(uses)) > int64(r.burst/tellAtShare) && !b.queued.Load() && !b.queued.Swap(true) {
		select {
		case l.untold <- b:
		default:
			b.queued.Store(false)
		}
	}
}
