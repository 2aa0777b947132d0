package cache_test

import (
	"context"
	"fmt"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
)

func Example() {
	ctx := context.Background()
	server := must(miniredis.Run())
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), ContextTimeoutEnabled: true})
	defer func() { _ = client.Close() }()

	c := must(cache.New(cache.Options{Redis: client}))
	defer c.Close()

	database := map[int64]*string{1: new("Mapo tofu")}
	titles := cache.NewTable(c, cache.TableOptions[int64, string]{
		Name: "title",
		Load: func(_ context.Context, ids []int64) (map[int64]*string, error) {
			fmt.Println("loading", ids)
			rows := map[int64]*string{}
			for _, id := range ids {
				rows[id] = database[id]
			}
			return rows, nil
		},
	})

	fmt.Println(*must(titles.Get(ctx, 1)))
	fmt.Println(*must(titles.Get(ctx, 1)))

	// Commit, then invalidate, then acknowledge.
	database[1] = new("Dandan noodles")
	if err := c.Invalidate(ctx, titles.Key(1)); err != nil {
		panic(err)
	}
	fmt.Println(*must(titles.Get(ctx, 1)))

	// Output:
	// loading [1]
	// Mapo tofu
	// Mapo tofu
	// loading [1]
	// Dandan noodles
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
