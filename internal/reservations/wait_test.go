package reservations_test

import (
	"regexp"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// waitUntil polls a condition. A timeout fails the test without ending it, so that the caller still resumes its stalled transaction.
func (w *world) waitUntil(description string, condition func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if !assert.True(w.t, time.Now().Before(deadline), "timed out waiting until %s", description) {
			return
		}
	}
}

// waitUntilBlockedOrDone waits until a write that was begun on server b is waiting for a database lock.
// If the lock under test is missing, the write finishes instead, and the caller's assertions see the effect.
func (w *world) waitUntilBlockedOrDone(result <-chan string) {
	w.t.Helper()
	w.waitUntil("server b is blocked or done", func() bool { return len(result) > 0 || w.isServerBBlocked() })
}

func (w *world) isServerBBlocked() bool {
	pools := w.b.DB.Pools()
	if w.engines.Embedded() { // SQLite does not report waiters, but its one write connection blocks in BEGIN IMMEDIATE.
		return pools["write"].Stats().InUse > 0
	}
	// INNODB_TRX is not used: it is a snapshot that is never refreshed while it is polled this often.
	var engine, name, status string
	require.NoError(w.t, pools["read"].QueryRowContext(w.t.Context(), "SHOW ENGINE INNODB STATUS").Scan(&engine, &name, &status))
	databaseName := w.engines.Namespace
	return regexp.MustCompile("(?m)^RECORD LOCKS .* of table `" + databaseName + "`.* waiting$").MatchString(status)
}
