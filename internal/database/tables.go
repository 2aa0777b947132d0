package database

import (
	"context"
	"errors"
	"fmt"

	"entgo.io/ent/dialect"

	"github.com/larder/larder/ent/migrate"
)

// TableInfo is what the catalog says of a table. Loading a dump changes both fields.
type TableInfo struct {
	// LastID is the highest id that the table has generated, whether or not its row exists.
	LastID int64
	// CreatedAt is in Unix seconds. SQLite does not record it.
	CreatedAt int64
}

// Tables describes each of Larder's tables, and fails if one is missing.
func (db *DB) Tables(ctx context.Context) (_ map[string]TableInfo, err error) {
	query := "SELECT table_name, COALESCE(auto_increment - 1, 0), CAST(COALESCE(UNIX_TIMESTAMP(create_time), 0) AS SIGNED) " +
		"FROM information_schema.tables WHERE table_schema = DATABASE()"
	if db.Dialect == dialect.SQLite {
		query = "SELECT name, COALESCE(seq, 0), 0 FROM sqlite_master LEFT JOIN sqlite_sequence USING (name) WHERE type = 'table'"
	}
	rows, err := db.admin.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	found := map[string]TableInfo{}
	for rows.Next() {
		var name string
		var lastID uint64 // Another program's table may have unsigned ids.
		var createdAt int64
		if err := rows.Scan(&name, &lastID, &createdAt); err != nil {
			return nil, err
		}
		found[name] = TableInfo{int64(lastID), createdAt}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	tables := make(map[string]TableInfo, len(migrate.Tables))
	for _, table := range migrate.Tables {
		info, exists := found[table.Name]
		if !exists {
			return nil, fmt.Errorf("the table %s does not exist", table.Name)
		}
		tables[table.Name] = info
	}
	return tables, nil
}

// SkipIDs makes a table generate only ids above lastID. On MySQL it needs the ALTER privilege.
func (db *DB) SkipIDs(ctx context.Context, table string, lastID int64) (err error) {
	if db.Dialect == dialect.SQLite {
		_, err := db.Write.ExecContext(ctx, `UPDATE sqlite_sequence SET seq = MAX(seq, ?2) WHERE name = ?1;
			INSERT INTO sqlite_sequence SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = ?1)`, table, lastID)
		return err
	}
	conn, err := db.admin.Conn(ctx)
	if err != nil {
		return err
	}
	defer discard(conn)
	// Every other statement on the table queues behind an ALTER that is waiting.
	if _, err := conn.ExecContext(ctx, "SET SESSION lock_wait_timeout = 1"); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, fmt.Sprintf("ALTER TABLE `%s` AUTO_INCREMENT = %d", table, lastID+1))
	return err
}
