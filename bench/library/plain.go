package main

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// plain is cache-aside with no library: GET, then SET after a miss, and DEL after a write.
type plain struct {
	client *redis.Client
	db     *database
}

func openPlain(address string, db *database) (instance, error) {
	return plain{redis.NewClient(&redis.Options{Addr: address}), db}, nil
}

func (p plain) get(ctx context.Context, id int64) (*product, error) {
	switch encoded, err := p.client.Get(ctx, keyOf(id)).Result(); {
	case errors.Is(err, redis.Nil):
		return p.fill(ctx, id)
	case err != nil:
		return nil, err
	default:
		return decode(encoded)
	}
}

func (p plain) getMany(ctx context.Context, ids []int64) ([]*product, error) {
	replies, err := p.client.MGet(ctx, keysOf(ids)...).Result()
	if err != nil {
		return nil, err
	}
	products := make([]*product, len(ids))
	for i, reply := range replies {
		if encoded, found := reply.(string); found {
			products[i], err = decode(encoded)
		} else {
			products[i], err = p.fill(ctx, ids[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return products, nil
}

func (p plain) fill(ctx context.Context, id int64) (*product, error) {
	row := p.db.read(id)
	encoded, err := encode(row)
	if err != nil {
		return nil, err
	}
	return row, p.client.Set(ctx, keyOf(id), encoded, lifetime).Err()
}

func (p plain) invalidate(ctx context.Context, id int64) error {
	return p.client.Del(ctx, keyOf(id)).Err()
}

func (p plain) close() { _ = p.client.Close() } // Nothing is waiting to be sent.
