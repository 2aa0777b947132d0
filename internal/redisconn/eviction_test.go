package redisconn

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func startWithBudget(t *testing.T, maxBytes int64) (*Embedded, redis.UniversalClient) {
	embedded, err := startEmbedded(maxBytes)
	require.NoError(t, err)
	t.Cleanup(embedded.Close)
	client, err := Open(embedded.URL)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return embedded, client
}

func formatValueKey(id int) string { return fmt.Sprintf("shop:{%d}:card:%d", id%64, id) }

// storeValue writes through a script, as the cache does.
func storeValue(t *testing.T, client redis.UniversalClient, id, size int) {
	const script = `return redis.call('SET', KEYS[1], ARGV[1], 'EX', 3600)`
	require.NoError(t, client.Eval(t.Context(), script, []string{formatValueKey(id)}, strings.Repeat("x", size)).Err())
}

func TestEmbeddedEvictsLeastRecentlyUsedValues(t *testing.T) {
	const valueBytes, capacity = 100_000, 10
	embedded, client := startWithBudget(t, 1<<20)
	ctx, expected := t.Context(), []string{"shop:{0}:mark", "shop:claim", "shop:lock:relay"}
	for _, key := range expected {
		require.NoError(t, client.Set(ctx, key, "1", 0).Err())
	}
	require.NoError(t, client.XAdd(ctx, &redis.XAddArgs{Stream: "shop:changes", Values: []string{"k", "v"}}).Err())
	require.NoError(t, client.ZAdd(ctx, "shop:pages:feed:", redis.Z{Member: "head"}).Err())

	for id := range 100 {
		storeValue(t, client, id, valueBytes)
		require.NotNil(t, client.MGet(ctx, formatValueKey(0)).Val()[0], "the value that is being read")
	}

	expected = append(expected, "shop:changes", formatValueKey(0))
	for id := 100 - capacity; id < 100; id++ { // The last write exceeds the budget until the next script.
		expected = append(expected, formatValueKey(id))
	}
	require.ElementsMatch(t, expected, embedded.server.Keys())
}

func TestEmbeddedDoesNotCountRemovedValues(t *testing.T) {
	for name, remove := range map[string]func(*Embedded, redis.UniversalClient, string){
		"overwritten": func(_ *Embedded, client redis.UniversalClient, key string) { client.Set(t.Context(), key, "", 0) },
		"deleted":     func(_ *Embedded, client redis.UniversalClient, key string) { client.Unlink(t.Context(), key) },
		"expired": func(embedded *Embedded, client redis.UniversalClient, key string) {
			client.Expire(t.Context(), key, time.Second)
			embedded.server.FastForward(time.Second)
			embedded.pruneDeletedKeys()
		},
	} {
		t.Run(name, func(t *testing.T) {
			embedded, client := startWithBudget(t, 1<<20)
			storeValue(t, client, 0, 100_000)
			for id := 1; id <= 30; id++ {
				storeValue(t, client, id, 100_000)
				remove(embedded, client, formatValueKey(id))
			}
			require.True(t, embedded.server.Exists(formatValueKey(0)))
		})
	}
}

func TestEmbeddedKeepsNoVersionsOfEvictedKeys(t *testing.T) {
	embedded, client := startWithBudget(t, 10_000)
	for id := range 200 {
		storeValue(t, client, id, 1)
	}

	embedded.pruneDeletedKeys()

	embedded.server.Lock()
	defer embedded.server.Unlock()
	require.Less(t, len(*embedded.keyVersions), 30)
}
