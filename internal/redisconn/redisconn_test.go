package redisconn_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/redisconn"
)

func TestBadURLIsRefusedWithoutQuotingItsPassword(t *testing.T) {
	for _, address := range []string{
		"", "127.0.0.1:1", "http://:secret@127.0.0.1:1", "redis+ring://:secret@127.0.0.1:1", "redis+sentinel://:secret@127.0.0.1:1",
		"redis://:secret@127.0.0.1:port", ":top+secret@127.0.0.1:1", "secret:6379", "redis://:1/secret@127.0.0.1:1", "redis://:1?secret@127.0.0.1:1",
	} {
		_, err := redisconn.Open(address)
		require.ErrorContains(t, err, "must look like", address)
		require.NotContains(t, err.Error(), "secret")
	}
}

// A replica may not have the latest invalidation.
func TestClusterClientReadsOnlyFromPrimaries(t *testing.T) {
	client, err := redisconn.Open("redis+cluster://127.0.0.1:1?read_only=true&route_randomly=true&route_by_latency=true")
	require.NoError(t, err)
	o := client.(*redis.ClusterClient).Options()
	require.False(t, o.ReadOnly || o.RouteRandomly || o.RouteByLatency)
	require.NoError(t, client.Close())
}

func TestEmbeddedRedisNeedsItsPasswordAndExpiresKeys(t *testing.T) {
	server, err := redisconn.StartEmbedded()
	require.NoError(t, err)
	defer server.Close()
	client, err := redisconn.Open(server.URL)
	require.NoError(t, err)
	stranger := redis.NewClient(&redis.Options{Addr: client.(*redis.Client).Options().Addr})

	require.ErrorContains(t, stranger.Ping(t.Context()).Err(), "NOAUTH")
	require.NoError(t, client.Set(t.Context(), "key", "value", time.Millisecond).Err())
	require.Eventually(t, func() bool { return client.Exists(t.Context(), "key").Val() == 0 }, 30*time.Second, 10*time.Millisecond)

	require.NoError(t, client.Close())
	require.NoError(t, stranger.Close())
}
