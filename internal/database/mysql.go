package database

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"entgo.io/ent/dialect"
	"github.com/go-sql-driver/mysql"
)

const (
	// ReadConnections is the size of the pool behind [DB.Read].
	ReadConnections = 20
	// WriteConnections is the size of the one behind [DB.Write] and [DB.Transact].
	WriteConnections = 20

	// For migrations, the presence lock, health checks and the catalog.
	adminConnections = 3

	readTimeLimit = 5 * time.Second
	socketTimeout = time.Minute
	// The server closes a write connection that is silent for this long, which frees the locks of a frozen process.
	writerIdleTimeout = 5 * time.Second
	// A frozen process has transactions waiting for locks too. If they could outwait the holder, each would take the
	// lock in turn and keep it for writerIdleTimeout. A live process waits longer with [RetryLockTimeouts].
	rowLockTimeout = time.Second
)

// Whatever the server's defaults: no gap locks, no silent truncation, consecutive
// ids in a bulk insert, which ent relies on, and no cached statistics in [DB.Tables].
var sessionSetup = []string{
	"SET NAMES utf8mb4",
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
	"SET SESSION autocommit = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', auto_increment_increment = 1" +
		" /*!80000 , information_schema_stats_expiry = 0 */",
}

// OpenMySQL connects to MySQL or MariaDB. It sets the parameters that Larder
// needs, whatever the DSN says of them.
func OpenMySQL(ctx context.Context, dsn string, logger *slog.Logger) (*DB, error) {
	config, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	config.InterpolateParams, config.ClientFoundRows, config.RejectReadOnly, config.MultiStatements = true, true, true, false
	config.Timeout = cmp.Or(config.Timeout, 3*time.Second)
	config.DialFunc, config.CheckConnLiveness = dialSocket, true
	config.Logger = slog.NewLogLogger(logger.Handler(), slog.LevelDebug)

	config.ReadTimeout, config.WriteTimeout = 0, 0
	untimed, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	config.ReadTimeout, config.WriteTimeout = socketTimeout, socketTimeout
	timed, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}

	primary := &primaryTracker{logger: logger, sockets: map[*trackedSocket]struct{}{}}
	admin := pool(session{untimed, primary, sessionSetup}, adminConnections)
	var version string
	if err := admin.QueryRowContext(ctx, "SELECT VERSION()").Scan(&version); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use MySQL at %s: %w", config.Addr, err), admin.Close())
	}
	timeLimit := fmt.Sprint("SET SESSION max_execution_time = ", readTimeLimit.Milliseconds())
	if strings.Contains(version, "MariaDB") {
		timeLimit = fmt.Sprint("SET SESSION max_statement_time = ", readTimeLimit.Seconds())
	}
	read := pool(session{timed, primary, append([]string{timeLimit}, sessionSetup...)}, ReadConnections)
	// The net_ timeouts cover a process that freezes in the middle of a statement or of its result.
	writeLimits := fmt.Sprintf("SET SESSION innodb_lock_wait_timeout = %g, wait_timeout = %g, net_read_timeout = %[2]g, net_write_timeout = %[2]g",
		rowLockTimeout.Seconds(), writerIdleTimeout.Seconds())
	write := pool(session{timed, primary, append([]string{writeLimits}, sessionSetup...)}, WriteConnections)
	write.SetConnMaxIdleTime(writerIdleTimeout / 2)
	primary.probePool = pool(session{timed, primary, nil}, 1)
	primary.probePool.SetMaxIdleConns(0)

	db := newDB(dialect.MySQL, read, write, pool(session{timed, primary, sessionSetup}, 1), admin)
	db.name, db.primary = config.DBName, primary
	db.newLock = func(name string) Lock { return newNamedLock(admin, config.DBName, name) }
	return db, nil
}

func pool(connector driver.Connector, size int) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	db.SetConnMaxIdleTime(time.Minute)
	return db
}

// session is a connector that runs some statements on each new connection, and has the tracker admit it.
type session struct {
	driver.Connector
	primary *primaryTracker
	setup   []string
}

func (s session) Connect(ctx context.Context) (driver.Conn, error) {
	socket := &trackedSocket{tracker: s.primary}
	conn, err := s.Connector.Connect(context.WithValue(ctx, socketKey{}, socket))
	if err != nil {
		return nil, err
	}
	for _, statement := range s.setup {
		if _, err := conn.(driver.ExecerContext).ExecContext(ctx, statement, nil); err != nil {
			return nil, errors.Join(err, conn.Close())
		}
	}
	server, err := queryServerInfo(ctx, conn)
	if err == nil {
		err = s.primary.admit(socket, server)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}
