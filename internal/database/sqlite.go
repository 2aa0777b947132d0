package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"entgo.io/ent/dialect"
	"github.com/gofrs/flock"
	"modernc.org/sqlite"
)

// A write transaction takes the lock at its start: one that upgrades a read
// lock fails at once when there is another writer, whatever the busy timeout.
const sqliteParameters = "_pragma=busy_timeout(10000)&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)&_txlock=immediate"

// OpenSQLite opens the embedded database in dir, creating both if need be.
func OpenSQLite(ctx context.Context, dir string) (*DB, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the data folder: %w", err)
	}
	path, err := filepath.Abs(filepath.Join(dir, "larder.db"))
	if err != nil {
		return nil, err
	}
	file := sqliteFile("file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + sqliteParameters)
	// With one connection, this process's writers queue in order instead of polling.
	write := pool(file, 1)
	db := newDB(dialect.SQLite, pool(file, ReadConnections), write, write, pool(file, adminConnections))
	db.name = path
	db.newLock = func(name string) Lock { return fileLock{flock.New(filepath.Join(dir, name+".lock"))} }

	// The busy timeout does not cover the switch to WAL, so processes take turns.
	err = db.whileHolding(ctx, "migrate", func() error {
		_, err := db.admin.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot open %s: %w", path, err), db.Close())
	}
	return db, nil
}

// sqliteFile is a connector for one DSN.
type sqliteFile string

func (f sqliteFile) Connect(context.Context) (driver.Conn, error) { return f.Driver().Open(string(f)) }

func (sqliteFile) Driver() driver.Driver { return &sqlite.Driver{} }
