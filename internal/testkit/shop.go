package testkit

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/worker"
)

// Logger writes warnings and errors to the test's log.
func Logger(t testing.TB) *slog.Logger {
	return slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// Database opens the database, which has no tables until it is migrated.
func (e Engines) Database(t testing.TB) *database.DB {
	var db *database.DB
	var err error
	if e.Embedded() {
		db, err = database.OpenSQLite(t.Context(), e.DataDir)
	} else {
		db, err = database.OpenMySQL(t.Context(), e.MySQLDSN, Logger(t))
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Shop returns a shop with its own connections and memory, as one more server
// would have, and no worker or audit running. Adjust may change the cache's options or
// add hooks to its Redis client.
func (e Engines) Shop(t testing.TB, adjust ...func(*cache.Options)) *shop.Shop {
	db := e.Database(t)
	_, err := db.Migrate(t.Context())
	require.NoError(t, err)
	client, err := redisconn.Open(e.RedisURL)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })

	options := cache.Options{Redis: client, Journal: worker.NewJournal(db), Namespace: e.Namespace, Logger: Logger(t), AuditInterval: time.Hour}
	for _, change := range adjust {
		change(&options)
	}
	c, err := cache.New(options)
	require.NoError(t, err)
	t.Cleanup(c.Close)
	currency, err := money.ParseCurrency("CNY")
	require.NoError(t, err)
	return shop.New(shop.Options{DB: db, Cache: c, Redis: client, Namespace: e.Namespace, Currency: currency, Logger: options.Logger})
}

// Patient lifts the cache's time limits, which a busy machine could exceed, and
// leaves it to the test to call [cache.Cache.Sweep].
func Patient(o *cache.Options) {
	o.RedisTimeout, o.LoadTimeout, o.SweepInterval = time.Minute, time.Minute, time.Hour
}
