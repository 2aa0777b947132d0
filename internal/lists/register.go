package lists

import (
	"context"
	"math"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
)

const (
	// The most recently filled pages of a list are the ones worth rebuilding.
	maxRebuiltPages  = 50
	registerLifetime = 48 * time.Hour
	headMember       = "head"
)

// register notes which of each list's pages have been cached, in a sorted set
// for each list. It is only a hint for the worker: what it forgets, the next
// reader fills.
type register struct {
	cache  *cache.Cache
	prefix string
}

func (r register) addHeads(ctx context.Context, names []string) {
	r.update(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for _, name := range names {
			pipe.ZAdd(ctx, r.prefix+name, redis.Z{Member: headMember, Score: math.MaxInt64})
			pipe.Expire(ctx, r.prefix+name, registerLifetime)
		}
	})
}

func (r register) add(ctx context.Context, a address) {
	r.update(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		set := r.prefix + string(a.list)
		pipe.ZAdd(ctx, set, redis.Z{Member: a.String(), Score: float64(time.Now().UnixMilli())})
		pipe.ZRemRangeByRank(ctx, set, 0, -2-maxRebuiltPages)
		pipe.Expire(ctx, set, registerLifetime)
	})
}

func (r register) remove(ctx context.Context, addresses []address) {
	r.update(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for _, a := range addresses {
			pipe.ZRem(ctx, r.prefix+string(a.list), a.String())
		}
	})
}

func (r register) update(ctx context.Context, queue func(context.Context, redis.Pipeliner)) {
	if !r.cache.IsOff() {
		_ = r.send(ctx, queue) // A lost hint must not fail a read.
	}
}

func (r register) send(ctx context.Context, queue func(context.Context, redis.Pipeliner)) error {
	return r.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		pipe := client.Pipeline()
		queue(ctx, pipe)
		_, err := pipe.Exec(ctx)
		return err
	})
}

// cached returns the deeper pages of those lists that have anything cached.
func (r register) cached(ctx context.Context, names []string) (map[Name][]address, error) {
	sets := make([]*redis.StringSliceCmd, len(names))
	err := r.send(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		for i, name := range names {
			sets[i] = pipe.ZRange(ctx, r.prefix+name, 0, -1)
		}
	})
	if err != nil {
		return nil, err
	}
	lists := map[Name][]address{}
	for i, name := range names {
		for _, member := range sets[i].Val() {
			pages := lists[Name(name)]
			if a, err := parseAddress(member); err == nil {
				pages = append(pages, a)
			}
			lists[Name(name)] = pages
		}
	}
	return lists, nil
}
