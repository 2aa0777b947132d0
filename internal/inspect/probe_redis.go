package inspect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/internal/redisconn"
)

const (
	// hashTagCount is the number of hash tags that the cache spreads its keys over.
	hashTagCount = 64
	// probeTTLMillis removes the keys of a probe that is interrupted.
	probeTTLMillis = 10_000
)

const probeScript = `return redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])`

// CommandFailure is a Redis command that failed, with its first error.
type CommandFailure struct {
	// Command is in lower case, as an ACL names it.
	Command string
	Err     error
}

// ProbeRedis runs every data command that Larder uses, through the client that Larder uses, on temporary keys
// under "larder:". It deletes them again, and writes nothing if it may not delete.
func ProbeRedis(ctx context.Context, target *redisconn.Target) []CommandFailure {
	client := target.Open()
	defer func() { _ = client.Close() }() // Every reply has been read.

	namespace := "larder:doctor-" + rand.Text()[:10]
	prefixes := []string{namespace + ":"}
	if target.Topology == redisconn.Cluster { // Each node has its own ACL.
		prefixes = nil
		for tag := range hashTagCount {
			prefixes = append(prefixes, fmt.Sprintf("%s:{%d}:", namespace, tag))
		}
	}

	var deletes, commands [][]any
	for _, prefix := range prefixes {
		deletes = append(deletes, listDeleteCommands(prefix)...)
		commands = slices.Concat(commands, listDataCommands(prefix), listDeleteCommands(prefix))
	}
	if target.Topology == redisconn.Cluster {
		commands = append(commands, []any{"asking"}) // It precedes a command on a slot that is migrating.
	} else { // A Cluster node refuses keys of two slots, even if it serves both.
		commands = append(commands, []any{"mget", namespace + ":{0}:mark", namespace + ":{1}:mark"})
	}
	if failures := runCommands(ctx, client, deletes); len(failures) == 2 {
		return failures
	}
	return runCommands(ctx, client, commands)
}

func listDeleteCommands(prefix string) [][]any {
	keys := []any{prefix + "string", prefix + "stream", prefix + "sorted-set", prefix + "hash"}
	return [][]any{append([]any{"del"}, keys...), append([]any{"unlink"}, keys...)}
}

// listDataCommands includes the commands that only Larder's scripts call, since the ACL applies inside scripts too.
func listDataCommands(prefix string) [][]any {
	text, stream, sortedSet, hash := prefix+"string", prefix+"stream", prefix+"sorted-set", prefix+"hash"
	return [][]any{
		{"set", text, "value", "nx", "px", probeTTLMillis},
		{"get", text}, {"mget", text, text}, {"getrange", text, 0, 0}, {"exists", text}, {"pttl", text},
		{"eval", probeScript, 1, text, "value", probeTTLMillis},
		{"evalsha", redis.NewScript(probeScript).Hash(), 1, text, "value", probeTTLMillis},

		{"xadd", stream, "maxlen", "~", 1, "*", "field", "value"}, {"pexpire", stream, probeTTLMillis},
		{"xrange", stream, "(0-0", "+"}, {"xrevrange", stream, "+", "-", "count", 1},

		{"zadd", sortedSet, "gt", 1, "member"}, {"pexpire", sortedSet, probeTTLMillis},
		{"zrange", sortedSet, 0, -1}, {"zmscore", sortedSet, "member"},
		{"zremrangebyscore", sortedSet, 0, 0}, {"zremrangebyrank", sortedSet, 0, -2}, {"zrem", sortedSet, "member"},

		{"hsetnx", hash, "field", 1}, {"expire", hash, probeTTLMillis / 1000},
		{"hset", hash, "field", 1}, {"hincrby", hash, "field", 1}, {"hget", hash, "field"}, {"hstrlen", hash, "field"}, {"hdel", hash, "field"},
	}
}

// runCommands sends one pipeline, and returns at most one failure for each command name.
func runCommands(ctx context.Context, client redis.UniversalClient, commands [][]any) (failures []CommandFailure) {
	replies, _ := client.Pipelined(ctx, func(pipe redis.Pipeliner) error { // Each command has its own error.
		for _, arguments := range commands {
			pipe.Do(ctx, arguments...)
		}
		return nil
	})
	for _, reply := range replies {
		err := reply.Err()
		// NOSCRIPT follows a failure of EVAL, which is reported.
		if err == nil || errors.Is(err, redis.Nil) || strings.HasPrefix(err.Error(), "NOSCRIPT") {
			continue
		}
		if !slices.ContainsFunc(failures, func(failure CommandFailure) bool { return failure.Command == reply.Name() }) {
			failures = append(failures, CommandFailure{reply.Name(), err})
		}
	}
	return failures
}
