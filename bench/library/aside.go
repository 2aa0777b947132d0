package main

import (
	"context"
	"strings"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidisaside"
)

// aside is rueidis's typed cache-aside client.
type aside struct {
	products rueidisaside.TypedCacheAsideClient[product]
	db       *database
}

// openAside can turn off the client-side cache, which hears of a write some time after the writer does.
func openAside(clientSide bool) func(string, *database) (instance, error) {
	return func(address string, db *database) (instance, error) {
		client, err := rueidisaside.NewClient(rueidisaside.ClientOption{
			ClientOption: rueidis.ClientOption{InitAddress: []string{address}, DisableCache: !clientSide},
		})
		return aside{rueidisaside.NewTypedCacheAsideClient(client, encode, decode), db}, err
	}
}

func (a aside) get(ctx context.Context, id int64) (*product, error) {
	return a.products.Get(ctx, lifetime, keyOf(id), func(context.Context, string) (*product, error) { return a.db.read(id), nil })
}

// getMany goes to the client underneath for its hits, since rueidisaside has no batches.
func (a aside) getMany(ctx context.Context, ids []int64) ([]*product, error) {
	keys := keysOf(ids)
	replies, err := rueidis.MGetCache(a.products.Client().Client(), ctx, lifetime, keys)
	if err != nil {
		return nil, err
	}
	products := make([]*product, len(ids))
	for i, key := range keys {
		reply := replies[key]
		if encoded, missing := reply.ToString(); missing == nil && !strings.HasPrefix(encoded, rueidisaside.PlaceholderPrefix) {
			products[i], err = decode(encoded)
		} else {
			products[i], err = a.get(ctx, ids[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return products, nil
}

func (a aside) invalidate(ctx context.Context, id int64) error { return a.products.Del(ctx, keyOf(id)) }

func (a aside) close() { a.products.Client().Close() }
