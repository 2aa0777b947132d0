// Package testkit runs one test on the embedded engines and on real services.
// `scripts/services run` provides the real ones.
package testkit

import (
	"context"
	"crypto/rand"
	"database/sql"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/redisconn"
)

// Engines is an empty database and a Redis, for one test. Real services are
// shared between tests, so a test keeps to its namespace and never flushes.
type Engines struct {
	Name string
	// MySQLDSN is empty for SQLite, which lives in DataDir.
	MySQLDSN, DataDir string
	// RedisURL is miniredis's when embedded.
	RedisURL  string
	Namespace string
}

// Embedded reports whether the engines are SQLite and miniredis.
func (e Engines) Embedded() bool { return e.MySQLDSN == "" }

// ForEach runs test on the embedded engines, on MariaDB with Redis, and on MySQL with Redis Cluster.
func ForEach(t *testing.T, test func(*testing.T, Engines)) {
	t.Run("embedded", func(t *testing.T) { test(t, Embedded(t)) })
	t.Run("mariadb", func(t *testing.T) {
		test(t, onServices(t, "mariadb", "LARDER_TEST_MARIADB_DSN", "LARDER_TEST_REDIS_URL"))
	})
	t.Run("mysql", func(t *testing.T) {
		test(t, onServices(t, "mysql", "LARDER_TEST_MYSQL_DSN", "LARDER_TEST_REDIS_CLUSTER_URL"))
	})
}

// Embedded returns a new SQLite folder and a new miniredis.
func Embedded(t testing.TB) Engines {
	redis, err := redisconn.StartEmbedded()
	require.NoError(t, err)
	t.Cleanup(redis.Close)
	return Engines{Name: "embedded", DataDir: t.TempDir(), RedisURL: redis.URL, Namespace: "test"}
}

// Service returns the address in a variable. Without it the test is skipped,
// or fails if LARDER_TEST_REAL is 1.
func Service(t testing.TB, variable string) string {
	address := os.Getenv(variable)
	if address == "" && os.Getenv("LARDER_TEST_REAL") == "1" {
		t.Fatalf("%s is not set: run the tests through `scripts/services run`", variable)
	} else if address == "" {
		t.Skipf("%s is not set", variable)
	}
	return address
}

func onServices(t *testing.T, name, databaseVariable, redisVariable string) Engines {
	return Engines{Name: name, MySQLDSN: Service(t, databaseVariable), RedisURL: Service(t, redisVariable)}.NewDatabase(t)
}

// NewDatabase returns the same servers, with another empty database and another namespace.
func (e Engines) NewDatabase(t testing.TB) Engines {
	unique := "test_" + strings.ToLower(rand.Text()[:10])
	if e.DataDir, e.Namespace = t.TempDir(), unique; e.Embedded() {
		return e
	}
	server := e.MySQLDSN[:strings.LastIndex(e.MySQLDSN, "/")+1]
	db, err := sql.Open("mysql", server)
	require.NoError(t, err)
	_, err = db.ExecContext(t.Context(), "CREATE DATABASE "+unique)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := db.ExecContext(context.Background(), "DROP DATABASE "+unique)
		require.NoError(t, err)
		require.NoError(t, db.Close())
	})
	e.MySQLDSN = server + unique
	return e
}
