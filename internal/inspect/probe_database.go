package inspect

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/migrate"
	"github.com/larder/larder/internal/database"
)

// MySQL's and MariaDB's error numbers.
const (
	databaseAccessDenied = 1044
	unknownColumn        = 1054
	duplicateColumn      = 1060
	tableAccessDenied    = 1142
	columnAccessDenied   = 1143
	noSuchTable          = 1146
)

var errRollBack = errors.New("roll back the probe's transaction")

// MissingPrivileges is what the MySQL user may not do.
type MissingPrivileges struct {
	// Data maps SELECT, INSERT, UPDATE and DELETE to the tables that deny each.
	Data map[string][]string
	// Schema holds those of CREATE and ALTER that are denied.
	Schema []string
}

// ProbePrivileges runs each kind of statement on each of Larder's tables, matching no row. The server checks
// privileges before it opens a table, so this also works before the migrations have created one.
func ProbePrivileges(ctx context.Context, db *database.DB) (MissingPrivileges, error) {
	missing := MissingPrivileges{Data: map[string][]string{}}
	for _, table := range migrate.Tables {
		var columns, assignments []string
		for _, column := range table.Columns {
			columns, assignments = append(columns, "`"+column.Name+"`"), append(assignments, "`"+column.Name+"` = NULL")
		}
		columnList := strings.Join(columns, ", ")
		for privilege, statement := range map[string]string{
			"SELECT": fmt.Sprintf("SELECT %s FROM `%s`", columnList, table.Name),
			"INSERT": fmt.Sprintf("INSERT INTO `%s` (%s) SELECT NULL%s FROM DUAL", table.Name, columnList, strings.Repeat(", NULL", len(columns)-1)),
			"UPDATE": fmt.Sprintf("UPDATE `%s` SET %s", table.Name, strings.Join(assignments, ", ")),
			"DELETE": fmt.Sprintf("DELETE FROM `%s`", table.Name),
		} {
			if denied, err := isDenied(ctx, db, statement+" WHERE FALSE"); err != nil {
				return missing, fmt.Errorf("%s on table %s: %w", privilege, table.Name, err)
			} else if denied {
				missing.Data[privilege] = append(missing.Data[privilege], table.Name)
			}
		}
	}

	// DDL cannot be rolled back, so each statement fails either way: on a duplicate column, or on a table that does not exist.
	absentTable := "doctor_" + strings.ToLower(rand.Text())
	for _, probe := range []struct{ privilege, statement string }{
		{"CREATE", "CREATE TABLE %s (id int, id int)"},
		{"ALTER", "ALTER TABLE %s AUTO_INCREMENT = 1"},
	} {
		if denied, err := isDenied(ctx, db, fmt.Sprintf(probe.statement, absentTable)); err != nil {
			return missing, fmt.Errorf("%s: %w", probe.privilege, err)
		} else if denied {
			missing.Schema = append(missing.Schema, probe.privilege)
		}
	}
	return missing, nil
}

func isDenied(ctx context.Context, db *database.DB, statement string) (bool, error) {
	err := db.Transact(ctx, func(tx *ent.Client) error {
		_, err := tx.ExecContext(ctx, statement)
		return cmp.Or(err, errRollBack) // A commit could reach the binary log.
	})
	if hasErrorNumber(err, databaseAccessDenied, tableAccessDenied, columnAccessDenied) {
		return true, nil
	}
	if errors.Is(err, errRollBack) || hasErrorNumber(err, noSuchTable, unknownColumn, duplicateColumn) {
		return false, nil
	}
	return false, err
}

func hasErrorNumber(err error, numbers ...uint16) bool {
	failure, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, failure.Number)
}

// ProbeWrite inserts a row in a transaction that it rolls back. The table has no AUTO_INCREMENT counter to advance.
func ProbeWrite(ctx context.Context, db *database.DB) error {
	err := db.Transact(ctx, func(tx *ent.Client) error {
		return cmp.Or(tx.Setting.Create().SetID("doctor-"+rand.Text()[:10]).SetContent("").Exec(ctx), errRollBack)
	})
	if errors.Is(err, errRollBack) {
		return nil
	}
	return err
}

// ProbeNamedLock acquires and releases a lock that no other process uses.
func ProbeNamedLock(ctx context.Context, db *database.DB) error {
	lock := db.Lock("doctor-" + rand.Text()[:10])
	held, err := lock.Hold(ctx, 0)
	if err == nil && !held {
		err = errors.New("GET_LOCK did not grant a free lock")
	}
	return errors.Join(err, lock.Close())
}
