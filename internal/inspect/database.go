package inspect

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/larder/larder/ent/migrations"
	"github.com/larder/larder/internal/database"
)

// Counting stops here, so that a long backlog does not make each look costly.
const maxOutboxRows = 100_000

// readers is the pool beneath [database.DB.Read], which would count a look as a read that missed the cache.
func readers(db *database.DB) *sql.DB { return db.Pools()["read"] }

// PendingMigrations fails for a database that a later release has migrated.
func PendingMigrations(ctx context.Context, db *database.DB) ([]string, error) {
	return migrations.Pending(ctx, readers(db), db.Dialect)
}

// Outbox is the changes that no worker has sent on yet.
type Outbox struct {
	Rows int64
	// Lag is the age of the oldest.
	Lag time.Duration
}

// ReadOutbox measures the backlog.
func ReadOutbox(ctx context.Context, db *database.DB) (o Outbox, err error) {
	var oldest sql.Null[int64]
	err = readers(db).QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM (SELECT 1 FROM outbox LIMIT ?) AS counted),
		(SELECT created_at FROM outbox ORDER BY id LIMIT 1)`, maxOutboxRows).Scan(&o.Rows, &oldest)
	if oldest.Valid {
		o.Lag = max(0, time.Since(time.UnixMicro(oldest.V)))
	}
	return o, err
}

// MySQL is how a MySQL or MariaDB server is set up.
type MySQL struct {
	Version  string
	ReadOnly bool
	// FlushLog is innodb_flush_log_at_trx_commit. SyncBinlog matters only with Binlog.
	FlushLog, SyncBinlog int64
	Binlog               bool
	BinlogFormat         string

	MaxConnections, MaxPacketBytes, BufferPoolBytes int64
	// DataBytes is the server's estimate for this database's tables and indexes.
	DataBytes int64
}

// LogsStatements reports whether the binary log's format makes InnoDB refuse writes at READ COMMITTED.
func (m MySQL) LogsStatements() bool { return m.Binlog && m.BinlogFormat == "STATEMENT" }

// ReadMySQL needs no privilege beyond those on the database's own tables.
func ReadMySQL(ctx context.Context, db *database.DB) (MySQL, error) {
	variables, err := readVariables(ctx, db)
	if err != nil {
		return MySQL{}, err
	}
	on := func(name string) bool { return variables[name] != "" && variables[name] != "OFF" }
	m := MySQL{
		Version: variables["version"], ReadOnly: on("read_only") || on("innodb_read_only") || on("transaction_read_only") || on("tx_read_only"),
		BinlogFormat: variables["binlog_format"],
		FlushLog:     whole(variables["innodb_flush_log_at_trx_commit"]), SyncBinlog: whole(variables["sync_binlog"]), Binlog: on("log_bin"),
		MaxConnections: whole(variables["max_connections"]), MaxPacketBytes: whole(variables["max_allowed_packet"]),
		BufferPoolBytes: whole(variables["innodb_buffer_pool_size"]),
	}
	err = readers(db).QueryRowContext(ctx,
		"SELECT COALESCE(SUM(data_length + index_length), 0) FROM information_schema.tables WHERE table_schema = DATABASE()").Scan(&m.DataBytes)
	return m, err
}

func readVariables(ctx context.Context, db *database.DB) (_ map[string]string, err error) {
	rows, err := readers(db).QueryContext(ctx, "SHOW GLOBAL VARIABLES")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	variables := map[string]string{}
	for rows.Next() {
		var name, value sql.NullString
		if err := rows.Scan(&name, &value); err != nil {
			return nil, err
		}
		variables[name.String] = value.String
	}
	return variables, rows.Err()
}
