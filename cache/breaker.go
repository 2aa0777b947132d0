package cache

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const probeInterval = 100 * time.Millisecond

// ErrRedisDown is returned in place of a command that the breaker held back.
var ErrRedisDown = errors.New("cache: Redis is not answering")

// breaker keeps reads from waiting on a Redis that does not answer.
//
// One failure opens it for every shard, since nothing tells which others are on
// the same node. Each closes as soon as it answers a probe, which a healthy one
// does at once. A false alarm therefore costs a round trip.
type breaker struct {
	open  []atomic.Bool // by shard
	count atomic.Int32  // how many are open
}

func (b *breaker) isOpen(shard int) bool { return b.open[shard].Load() }

func (b *breaker) anyOpen() bool { return b.count.Load() > 0 }

// attempt runs one round trip under a time limit, and trips the breaker if Redis fails it.
func (r *remote) attempt(ctx context.Context, limit time.Duration, send func(context.Context) error) error {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := send(bounded)
	if isOutage(err) && ctx.Err() == nil {
		r.trip(err)
	}
	return err
}

// exchange is [remote.attempt] for a pipeline.
func (r *remote) exchange(ctx context.Context, queue func(context.Context, redis.Pipeliner)) error {
	return r.attempt(ctx, r.options.RedisTimeout, r.pipelined(queue))
}

func (r *remote) pipelined(queue func(context.Context, redis.Pipeliner)) func(context.Context) error {
	return func(ctx context.Context) error {
		pipe := r.client.Pipeline()
		queue(ctx, pipe)
		_, err := pipe.Exec(ctx)
		return err
	}
}

// isOutage is false for the errors of a Redis that is full, or moving slots, and still serves.
func isOutage(err error) bool {
	if err == nil || errors.Is(err, redis.Nil) {
		return false
	}
	return !slices.ContainsFunc([]string{"OOM ", "NOSCRIPT ", "TRYAGAIN ", "MOVED ", "ASK "}, func(reply string) bool {
		return strings.HasPrefix(err.Error(), reply)
	})
}

func (r *remote) trip(cause error) {
	for shard := range r.breaker.open {
		if !r.breaker.open[shard].CompareAndSwap(false, true) {
			continue
		}
		if r.breaker.count.Add(1) == 1 {
			r.options.Logger.Warn("Redis is not answering; going on without it", "error", cause)
		}
		r.tasks.spawn(func() { r.probe(r.tasks.life, shard) })
	}
}

func (r *remote) probe(ctx context.Context, shard int) {
	for !r.answers(ctx, shard) {
		if cluster, ok := r.client.(*redis.ClusterClient); ok {
			cluster.ReloadState(ctx) // A frozen primary sends no redirection to its successor.
		}
		if !sleep(ctx, probeInterval) {
			return
		}
	}
	r.suspect.Store(true)
	r.breaker.open[shard].Store(false)
	if r.breaker.count.Add(-1) == 0 {
		r.options.Logger.Info("Redis is answering again")
	}
}

// answers deletes a key that is never there: a demoted primary refuses that, and a full Redis does not.
func (r *remote) answers(ctx context.Context, shard int) bool {
	// The hash tag selects the stream's slot. The prefix keeps the key inside the namespace, which an ACL may enforce.
	name := r.stream + ":{" + r.stream + "}"
	if shard < len(r.marks) {
		name = r.marks[shard]
	}
	ctx, cancel := context.WithTimeout(ctx, r.options.RedisTimeout)
	defer cancel()
	return r.client.Unlink(ctx, name+"?").Err() == nil
}

// Redis runs commands of the caller's own, such as hints kept beside the
// cache, within [Options.RedisTimeout]. While Redis is known to be failing it
// returns [ErrRedisDown] at once.
func (c *Cache) Redis(ctx context.Context, use func(context.Context, redis.UniversalClient) error) error {
	if c.remote.breaker.anyOpen() {
		return ErrRedisDown
	}
	ctx, cancel := context.WithTimeout(ctx, c.options.RedisTimeout)
	defer cancel()
	return use(ctx, c.remote.client)
}
