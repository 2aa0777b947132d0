package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"slices"

	"github.com/go-sql-driver/mysql"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// MySQL's and MariaDB's error numbers.
const (
	tooManyConnections = 1040
	shuttingDown       = 1053
	duplicateEntry     = 1062
	lockWaitTimeout    = 1205
	deadlock           = 1213
	queryInterrupted   = 1317
	connectionKilled   = 1927
	statementTimeout   = 1969
	executionTimeout   = 3024
	idleTooLong        = 4031
)

// lostRace reports whether a transaction failed only because of another one.
// SQLite runs one at a time.
func lostRace(err error) bool { return hasNumber(err, deadlock, duplicateEntry) }

// IsUnavailable reports whether err means that the database is down or too busy, so that trying later may help.
func IsUnavailable(err error) bool {
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok && failure.Code()&0xff == sqlite3.SQLITE_BUSY {
		return true
	}
	return errors.Is(err, ErrCommitUnknown) || errors.Is(err, ErrReadOnly) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, mysql.ErrInvalidConn) ||
		hasNumber(err, tooManyConnections, shuttingDown, lockWaitTimeout, deadlock, queryInterrupted, connectionKilled, statementTimeout, executionTimeout, idleTooLong)
}

func hasNumber(err error, numbers ...uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, failure.Number)
}
