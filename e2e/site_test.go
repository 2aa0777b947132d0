package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/testkit"
)

// site is one installation: its engines, and the settings that its commands run with.
type site struct {
	t       *testing.T
	engines testkit.Engines
	env     []string
}

// everywhere runs a test on an empty site of each kind.
func everywhere(t *testing.T, test func(*testing.T, site)) {
	t.Parallel()
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) { test(t, newSite(t, e)) })
}

func newSite(t *testing.T, e testkit.Engines) site {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool { return strings.HasPrefix(setting, "LARDER_") })
	return site{t, e, inherited}.with("GORACE=atexit_sleep_ms=0", "LARDER_LISTEN=127.0.0.1:0", "LARDER_OPS_LISTEN=127.0.0.1:0",
		"LARDER_RATE_LIMIT=off", "LARDER_DATA_DIR="+e.DataDir, "LARDER_MYSQL_DSN="+e.MySQLDSN, "LARDER_REDIS_URL="+e.RedisURL)
}

// bareSite is what a new user has: a folder, and no services.
func bareSite(t *testing.T) site { return newSite(t, testkit.Engines{DataDir: t.TempDir()}) }

func (s site) with(settings ...string) site {
	s.env = slices.Concat(s.env, settings)
	return s
}

// withBroker adds RocketMQ to real services, unless the race detector is on: its client library has races.
func (s site) withBroker() site {
	if s.engines.Embedded() || raceDetector {
		return s
	}
	return s.with("LARDER_ROCKETMQ="+testkit.Service(s.t, "LARDER_TEST_ROCKETMQ"), "LARDER_ROCKETMQ_TOPIC=e2e-"+rand.Text())
}

func (s site) larder(args ...string) *process {
	command := exec.CommandContext(s.t.Context(), binary, args...)
	command.Env = s.env
	return launch(s.t, command)
}

// serve starts a server and returns a guest of it.
func (s site) serve(flags ...string) client {
	return s.larder(append([]string{"serve"}, flags...)...).guest()
}

// admin returns an admin of the same server as c.
func (s site) admin(c client) client {
	return c.as(strings.TrimSpace(s.larder("token", "admin", "--admin").succeeds()))
}

func (s site) importText(kind, text string) *process {
	file := filepath.Join(s.t.TempDir(), kind+".jsonl")
	require.NoError(s.t, os.WriteFile(file, []byte(text), 0o600))
	return s.larder("import", kind, file)
}

// load imports rows with the ids from 1 to count.
func (s site) load(kind string, count int, row func(id int) obj) {
	var text strings.Builder
	for id := 1; id <= count; id++ {
		line := row(id)
		line["id"] = id
		require.NoError(s.t, json.NewEncoder(&text).Encode(line))
	}
	s.importText(kind, text.String()).succeeds()
}

// second is a createdAt in the past.
func second(n int) time.Time { return time.Date(2020, 1, 1, 0, 0, n, 0, time.UTC) }

// keyspace is a site's part of Redis, which other tests share.
type keyspace struct {
	redis.UniversalClient
	namespace string
}

// keyspace needs a command to have run, which picks the namespace.
func (s site) keyspace() keyspace {
	namespace, err := s.engines.Database(s.t).Setting(s.t.Context(), "cache")
	require.NoError(s.t, err)
	require.NotEmpty(s.t, namespace)
	connection, err := redisconn.Open(s.engines.RedisURL)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, connection.Close()) })
	return keyspace{connection, namespace}
}

// names returns the keys that match a pattern.
func (k keyspace) names(ctx context.Context, pattern string) (names []string, err error) {
	var mu sync.Mutex
	scan := func(ctx context.Context, node *redis.Client) error {
		mu.Lock()
		defer mu.Unlock()
		keys := node.Scan(ctx, 0, k.namespace+":"+pattern, 10_000).Iterator()
		names = slices.AppendSeq(names, keys.Vals(ctx))
		return keys.Err()
	}
	if cluster, ok := k.UniversalClient.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(ctx, scan)
	} else {
		err = scan(ctx, k.UniversalClient.(*redis.Client))
	}
	return names, err
}
