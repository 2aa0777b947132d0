// Package database opens MySQL or the embedded SQLite, and hides how they
// differ in transactions, locks and errors.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/migrations"
)

// DB is an open database.
type DB struct {
	// Read is for reads outside a write. It has its own connections, which
	// writers waiting for locks cannot use up, and a time limit on the server.
	Read *ent.Client
	// Write is for single statements; see [DB.Transact] for the rest.
	Write *ent.Client
	// Journal is for the cache's sweep, which must not wait behind reads or writes.
	Journal *ent.Client
	// Dialect is ent's name for the engine.
	Dialect string

	name    string // of the MySQL database, or the path of the SQLite file
	primary *primaryTracker
	admin   *sql.DB // for migrations and named locks, with no time limits
	pools   map[string]*sql.DB
	newLock func(name string) Lock
	reads   atomic.Int64
}

func newDB(name string, read, write, journal, admin *sql.DB) *DB {
	db := &DB{Dialect: name, primary: &primaryTracker{}, admin: admin, pools: map[string]*sql.DB{"read": read, "write": write}}
	if journal != write {
		db.pools["journal"] = journal
	}
	db.Read = ent.NewClient(ent.Driver(counted{newDriver(name, read), &db.reads}))
	db.Write = ent.NewClient(ent.Driver(newDriver(name, write)))
	db.Journal = ent.NewClient(ent.Driver(newDriver(name, journal)))
	return db
}

// Close closes every connection.
func (db *DB) Close() error {
	err := errors.Join(db.Read.Close(), db.Write.Close(), db.Journal.Close(), db.admin.Close())
	if db.primary.probePool != nil {
		err = errors.Join(err, db.primary.probePool.Close())
	}
	return err
}

// Ping checks that the database answers.
func (db *DB) Ping(ctx context.Context) error { return db.admin.PingContext(ctx) }

// Reads counts the statements and snapshots that [DB.Read] has run.
func (db *DB) Reads() int64 { return db.reads.Load() }

// Pools names the bounded pools of connections, for their statistics.
func (db *DB) Pools() map[string]*sql.DB { return db.pools }

// Migrate applies the pending migrations and returns their names. Any number
// of processes may call it at once.
func (db *DB) Migrate(ctx context.Context) (applied []string, err error) {
	if pending, err := migrations.Pending(ctx, db.admin, db.Dialect); err != nil || len(pending) == 0 {
		return nil, err
	}
	err = db.whileHolding(ctx, "migrate", func() error {
		applied, err = migrations.Apply(ctx, db.admin, db.Dialect)
		return err
	})
	return applied, err
}

// CheckMigrated fails unless the tables are those that this release expects.
func (db *DB) CheckMigrated(ctx context.Context) error {
	pending, err := migrations.Pending(ctx, db.admin, db.Dialect)
	if len(pending) > 0 {
		return fmt.Errorf("the database lacks %s: run `larder migrate`", strings.Join(pending, ", "))
	}
	return err
}

// ForUpdate is a predicate that locks the rows which a query selects. SQLite
// needs none, since a write transaction there locks the whole database.
func ForUpdate(s *entsql.Selector) {
	if s.Dialect() == dialect.MySQL {
		s.ForUpdate()
	}
}

// counted is a driver that counts its reads. One that a resolver makes past the
// cache also keeps its result from being cached, since nothing would invalidate it.
type counted struct {
	tracedDriver
	reads *atomic.Int64
}

func (c counted) note(ctx context.Context) {
	c.reads.Add(1)
	cache.RecorderOf(ctx).Spoil()
}

func (c counted) Query(ctx context.Context, query string, args, result any) error {
	c.note(ctx)
	return c.tracedDriver.Query(ctx, query, args, result)
}

func (c counted) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	c.note(ctx)
	return c.tracedDriver.QueryContext(ctx, query, args...)
}

func (c counted) BeginTx(ctx context.Context, options *sql.TxOptions) (dialect.Tx, error) {
	c.note(ctx)
	return c.tracedDriver.BeginTx(ctx, options)
}
