package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/larder/larder/ent"
)

const (
	attempts = 6
	// lockRetryTimeout outlasts the locks of a frozen process.
	lockRetryTimeout = 10 * time.Second
)

// ErrCommitUnknown means that a commit failed in a way that leaves open whether it took effect.
var ErrCommitUnknown = errors.New("the outcome of the commit is unknown")

// Transact runs work in a READ COMMITTED transaction and commits unless it
// fails. After a deadlock, or losing a race to insert a row, it starts work
// again: the next attempt finds the winner's row. So it does when the server has
// become read-only and there is a new primary. A commit is never retried.
func (db *DB) Transact(ctx context.Context, work func(*ent.Client) error) error {
	for attempt := 1; ; attempt++ {
		err := db.transactOnce(ctx, work)
		if attempt == attempts || errors.Is(err, ErrCommitUnknown) {
			return err
		}
		// The driver reports a write to a read-only server as a bad connection.
		if canRetry := lostRace(err) || (errors.Is(err, driver.ErrBadConn) && db.ProbePrimary(ctx) == nil); !canRetry {
			return err
		}
		time.Sleep(rand.N(time.Millisecond << attempt))
	}
}

// RetryLockTimeouts calls transact again while it fails by waiting too long for a row lock, for up to 10 seconds.
func RetryLockTimeouts(transact func(isRetry bool) error) error {
	deadline := time.Now().Add(lockRetryTimeout)
	err := transact(false)
	for hasNumber(err, lockWaitTimeout) && !errors.Is(err, ErrCommitUnknown) && time.Now().Before(deadline) {
		err = transact(true)
	}
	return err
}

// requireWritable does not leave it to the server, which lets a privileged user write to a demoted primary.
func (db *DB) requireWritable(ctx context.Context) error {
	if !db.IsReadOnly() {
		return nil
	}
	if err := db.ProbePrimary(ctx); err != nil {
		return err
	}
	if db.IsReadOnly() {
		return ErrReadOnly
	}
	return nil
}

func (db *DB) transactOnce(ctx context.Context, work func(*ent.Client) error) error {
	if err := db.requireWritable(ctx); err != nil {
		return err
	}
	tx, err := db.Write.Tx(ctx)
	if err != nil {
		return err
	}
	defer rollBack(tx)
	if err := work(tx.Client()); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("%w: %w", ErrCommitUnknown, err)
	}
	return nil
}

// Snapshot runs reads that all see the database as it was at one moment.
func (db *DB) Snapshot(ctx context.Context, read func(*ent.Client) error) error {
	tx, err := db.Read.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		return err
	}
	defer rollBack(tx)
	return read(tx.Client())
}

// rollBack fails only when the transaction or its connection has already ended.
func rollBack(tx *ent.Tx) { _ = tx.Rollback() }
