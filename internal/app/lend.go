package app

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/larder/larder/internal/redisconn"
)

// lentRedisFile holds the URL of a running server's embedded Redis, so that
// `larder token` and `larder import` beside it invalidate the cache that it reads.
func (in *invocation) lentRedisFile() string { return filepath.Join(in.DataDir, "redis.url") }

// borrowedRedis returns "" when no server is lending one.
func (in *invocation) borrowedRedis(ctx context.Context) string {
	address, err := os.ReadFile(in.lentRedisFile())
	if err != nil || in.MySQLDSN != "" {
		return ""
	}
	client, err := redisconn.Open(string(address))
	if err != nil || errors.Join(ping(ctx, client), client.Close()) != nil {
		return "" // A server that was killed leaves its file behind.
	}
	return string(address)
}
