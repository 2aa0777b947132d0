// Package migrations holds the versioned SQL that builds Larder's tables, one
// folder for each dialect, and applies it.
//
// To add one, change ent/schema, run `go generate ./...` and then this
// package's test, which prints the statements that are missing. MySQL commits
// each statement by itself, so a file must be safe to run again from its start.
// MySQL has no ADD COLUMN IF NOT EXISTS, so [Apply] skips a statement that fails
// on a duplicate column. Such a statement must not do anything but add columns.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// errDuplicateColumn is ER_DUP_FIELDNAME. errors.Is compares only the number.
var errDuplicateColumn = &mysql.MySQLError{Number: 1060}

//go:embed mysql sqlite3
var files embed.FS

// Querier is a database or one of its connections.
type Querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// Pending returns the files not yet applied, in order. It refuses a database
// that a later release has migrated.
func Pending(ctx context.Context, db Querier, dialect string) ([]string, error) {
	names, applied, err := status(ctx, db, dialect)
	if err != nil {
		return nil, err
	}
	return names[applied:], nil
}

func status(ctx context.Context, db Querier, dialect string) (names []string, applied int, err error) {
	if names, err = fs.Glob(files, dialect+"/*.sql"); err != nil {
		return nil, 0, err
	}
	hasTable := map[string]string{
		"mysql":   "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = 'migrations'",
		"sqlite3": "SELECT COUNT(*) FROM sqlite_master WHERE name = 'migrations'",
	}
	var started bool
	if err = db.QueryRowContext(ctx, hasTable[dialect]).Scan(&started); err == nil && started {
		err = db.QueryRowContext(ctx, "SELECT COALESCE(MAX(version), 0) FROM migrations").Scan(&applied)
	}
	if err == nil && applied > len(names) {
		err = fmt.Errorf("the database is at version %d and this release of Larder knows only %d: run a newer release", applied, len(names))
	}
	return names, applied, err
}

// Apply runs the pending files and returns their names. The caller holds a
// lock that keeps other processes from doing the same.
func Apply(ctx context.Context, db *sql.DB, dialect string) ([]string, error) {
	names, applied, err := status(ctx, db, dialect)
	if err != nil {
		return nil, err
	}
	for i := applied; i < len(names); i++ {
		if err := apply(ctx, db, names[i], i+1); err != nil {
			return nil, fmt.Errorf("migration %s: %w", names[i], err)
		}
	}
	return names[applied:], nil
}

func apply(ctx context.Context, db *sql.DB, name string, version int) error {
	script, err := files.ReadFile(name)
	if err != nil {
		return err
	}
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	statements := strings.Split(string(script), ";\n")
	statements = append(statements,
		"CREATE TABLE IF NOT EXISTS migrations (version integer NOT NULL PRIMARY KEY)",
		fmt.Sprintf("INSERT INTO migrations (version) VALUES (%d)", version))
	for _, statement := range statements {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if _, err := tx.ExecContext(ctx, statement); err != nil && !errors.Is(err, errDuplicateColumn) {
			return errors.Join(err, tx.Rollback())
		}
	}
	return tx.Commit()
}
