package inspect_test

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/inspect"
	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/testkit"
)

const patience = time.Minute

func target(t *testing.T, address string) *redisconn.Target {
	parsed, err := redisconn.Parse(address)
	require.NoError(t, err)
	return parsed
}

// scraper returns a function that gives each metric's values.
func scraper(t *testing.T, o inspect.Options) func() map[string][]float64 {
	collector, registry := inspect.NewCollector(o), prometheus.NewPedanticRegistry()
	t.Cleanup(func() { require.NoError(t, collector.Close()) })
	registry.MustRegister(collector)
	return func() map[string][]float64 {
		families, err := registry.Gather()
		assert.NoError(t, err)
		values := map[string][]float64{}
		for _, family := range families {
			for _, m := range family.GetMetric() {
				values[family.GetName()] = append(values[family.GetName()], m.GetGauge().GetValue()+m.GetCounter().GetValue())
			}
		}
		return values
	}
}

func TestHealthyServicesAndABacklog(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		db := e.Database(t)
		_, err := db.Migrate(t.Context())
		require.NoError(t, err)
		scrape := scraper(t, inspect.Options{DB: db, Redis: target(t, e.RedisURL), Patience: patience, Reuse: time.Nanosecond})

		m, nodes := scrape(), map[string][]float64{"embedded": {1}, "mariadb": {1}, "mysql": {1, 1, 1}}[e.Name]
		assert.Equal(t, nodes, m["larder_redis_up"])
		assert.Equal(t, nodes, m["larder_redis_primary"])
		assert.Positive(t, m["larder_redis_commands_total"][0])
		assert.Equal(t, e.Embedded(), m["larder_redis_memory_bytes"] == nil)
		assert.Equal(t, []float64{1}, m["larder_redis_serving"])
		assert.Equal(t, []float64{1}, m["larder_database_up"])
		assert.Equal(t, []float64{0}, m["larder_outbox_rows"])
		assert.NotContains(t, m, "larder_broker_up")

		for _, age := range []time.Duration{time.Hour, 0} {
			row := db.Write.Outbox.Create().SetCacheKeys([]cache.Key{"a:1"}).SetSubject("").SetBatch(0)
			require.NoError(t, row.SetCreatedAt(clock.At(time.Now().Add(-age))).Exec(t.Context()))
		}
		m = scrape()
		assert.Equal(t, []float64{2}, m["larder_outbox_rows"])
		assert.InDelta(t, 3600, m["larder_outbox_lag_seconds"][0], 120)
		assert.Zero(t, db.Reads(), "a look is no cache miss")

		if !e.Embedded() {
			setup, err := inspect.ReadMySQL(t.Context(), db)
			require.NoError(t, err)
			assert.Equal(t, int64(1), setup.FlushLog)
			assert.False(t, setup.ReadOnly)
			assert.Positive(t, min(setup.MaxConnections, setup.MaxPacketBytes, setup.BufferPoolBytes, setup.DataBytes))
		}
	})
}

func TestFrozenNodeIsDownAndHangsNoScrape(t *testing.T) {
	frozen, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0") // It never accepts.
	require.NoError(t, err)
	defer frozen.Close()
	m := scraper(t, inspect.Options{
		DB: testkit.Embedded(t).Database(t), Redis: target(t, "redis://"+frozen.Addr().String()), Patience: 50 * time.Millisecond,
	})()
	assert.Equal(t, []float64{0}, m["larder_redis_up"])
	assert.Equal(t, []float64{0}, m["larder_redis_serving"])
	assert.NotContains(t, m, "larder_redis_keys")
}

func TestManyScrapersShareOneLookAndINFOMayBeForbidden(t *testing.T) {
	node := miniredis.RunT(t)
	var looks atomic.Int32
	node.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		if command == "INFO" {
			looks.Add(1)
			peer.WriteError("NOPERM this user has no permissions to run the 'info' command")
		}
		return command == "INFO"
	})
	scrape := scraper(t, inspect.Options{DB: testkit.Embedded(t).Database(t), Redis: target(t, "redis://"+node.Addr()), Patience: patience, Reuse: time.Hour})
	var scrapers sync.WaitGroup
	for range 20 {
		scrapers.Go(func() { assert.Equal(t, []float64{1}, scrape()["larder_redis_primary"]) })
	}
	scrapers.Wait()
	assert.EqualValues(t, 1, looks.Load())
}

func TestSentinelsNodesOutliveAFailoverAndTheSentinel(t *testing.T) {
	first, second, sentinel := miniredis.RunT(t), miniredis.RunT(t), miniredis.RunT(t)
	first.RequireAuth("node")
	second.RequireAuth("node")
	sentinel.RequireAuth("watch")
	firstAddr, secondAddr, sentinelAddr := first.Addr(), second.Addr(), sentinel.Addr()
	var pair atomic.Pointer[[2]string]
	pair.Store(&[2]string{first.Port(), second.Port()})
	require.NoError(t, sentinel.Server().Register("SENTINEL", func(peer *server.Peer, _ string, args []string) {
		port := pair.Load()[0]
		if args[0] == "replicas" {
			port = pair.Load()[1]
			peer.WriteLen(1)
		}
		peer.WriteStrings([]string{"ip", "127.0.0.1", "port", port})
	}))
	nodes := inspect.NewRedis(target(t, "redis+sentinel://:watch@"+sentinelAddr+"?master_name=m&password=node"), patience)
	defer nodes.Close()
	look := func(unserved int) map[string]string {
		state, seen := nodes.Inspect(t.Context()), map[string]string{}
		require.Equal(t, unserved, state.Unserved())
		for _, node := range state.Nodes {
			seen[node.Addr] = fmt.Sprint(node.Role, " ", node.Err == nil)
		}
		return seen
	}

	require.Equal(t, map[string]string{firstAddr: "primary true", secondAddr: "replica true", sentinelAddr: "sentinel true"}, look(0))
	pair.Store(&[2]string{first.Port(), first.Port()})
	require.Len(t, nodes.Inspect(t.Context()).Nodes, 2, "a node that is listed twice counts once")
	pair.Store(&[2]string{first.Port(), second.Port()})
	first.Close()
	require.Equal(t, "primary false", look(inspect.Slots)[firstAddr])
	pair.Store(&[2]string{pair.Load()[1], pair.Load()[0]})
	require.Equal(t, "primary true", look(0)[secondAddr])
	sentinel.Close()
	require.Equal(t, map[string]string{firstAddr: "replica false", secondAddr: "primary true", sentinelAddr: "sentinel false"}, look(0))
}
