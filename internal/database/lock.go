package database

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"
)

// Lock is held by at most one of the processes that use a database, and is
// freed the moment that its holder dies. It is not for concurrent use.
type Lock interface {
	// Hold reports whether the lock is ours, waiting so long for it if it is not.
	Hold(ctx context.Context, wait time.Duration) (bool, error)
	// Close frees the lock if it is ours.
	Close() error
}

// Lock returns a handle on the lock with this name.
func (db *DB) Lock(name string) Lock { return db.newLock(name) }

func (db *DB) whileHolding(ctx context.Context, name string, work func() error) (err error) {
	lock := db.Lock(name)
	defer func() { err = errors.Join(err, lock.Close()) }()
	for held := false; !held; {
		if held, err = lock.Hold(ctx, time.Minute); err != nil {
			return err
		}
	}
	return work()
}

// namedLock is MySQL's GET_LOCK, which belongs to a connection.
type namedLock struct {
	pool *sql.DB
	name string
	conn *sql.Conn
}

func newNamedLock(pool *sql.DB, database, name string) *namedLock {
	// Names are shared by the whole server, and limited to 64 characters.
	return &namedLock{pool: pool, name: fmt.Sprintf("larder.%s.%.16x", name, sha256.Sum256([]byte(database)))}
}

func (l *namedLock) Hold(ctx context.Context, wait time.Duration) (held bool, err error) {
	if l.conn == nil {
		if l.conn, err = l.pool.Conn(ctx); err != nil {
			return false, err
		}
	}
	err = l.conn.QueryRowContext(ctx, "SELECT CASE WHEN IS_USED_LOCK(?) = CONNECTION_ID() THEN 1 ELSE GET_LOCK(?, ?) END",
		l.name, l.name, int(wait.Seconds())).Scan(&held)
	if err != nil {
		return false, errors.Join(err, l.Close())
	}
	return held, nil
}

func (l *namedLock) Close() error {
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		// Ending the connection frees the lock too, but only some time after Close has returned.
		_, _ = l.conn.ExecContext(ctx, "DO RELEASE_LOCK(?)", l.name)
		discard(l.conn)
		l.conn = nil
	}
	return nil
}

// discard closes a connection whose session state must not return to the pool.
func discard(conn *sql.Conn) { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }

// fileLock is the operating system's lock on a file beside the SQLite database.
type fileLock struct{ *flock.Flock }

func (l fileLock) Hold(ctx context.Context, wait time.Duration) (bool, error) {
	if held, err := l.TryLock(); held || err != nil {
		return held, err
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	held, err := l.TryLockContext(waiting, 10*time.Millisecond)
	if !held && waiting.Err() != nil {
		return false, ctx.Err()
	}
	return held, err
}
