package main

import (
	"context"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
)

// larder is package cache with its defaults. No context has caught up, so every call does so for itself.
type larder struct {
	client   *redis.Client
	cache    *cache.Cache
	products *cache.Table[int64, product]
}

func openLarder(address string, db *database) (instance, error) {
	client := redis.NewClient(&redis.Options{Addr: address, ContextTimeoutEnabled: true})
	c, err := cache.New(cache.Options{Redis: client})
	if err != nil {
		return nil, err
	}
	load := func(_ context.Context, ids []int64) (map[int64]*product, error) {
		rows := make(map[int64]*product, len(ids))
		for _, id := range ids {
			rows[id] = db.read(id)
		}
		return rows, nil
	}
	return larder{client, c, cache.NewTable(c, cache.TableOptions[int64, product]{Name: "product", Load: load})}, nil
}

func (l larder) get(ctx context.Context, id int64) (*product, error) { return l.products.Get(ctx, id) }

func (l larder) getMany(ctx context.Context, ids []int64) ([]*product, error) {
	return l.products.GetMany(ctx, ids)
}

func (l larder) invalidate(ctx context.Context, id int64) error {
	return l.cache.Invalidate(ctx, l.products.Key(id))
}

func (l larder) close() {
	l.cache.Close()
	_ = l.client.Close() // Nothing is waiting to be sent.
}
