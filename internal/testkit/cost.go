package testkit

import (
	"context"
	"database/sql"
	"errors"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/database"
)

// Cost is what one query takes. MySQL counts the rows that it reads; SQLite only tells its plan.
type Cost struct {
	RowsRead int
	Plan     []string
}

// RequireAtMost fails if MySQL read more rows, or SQLite's plan lacks the step.
func (c Cost) RequireAtMost(t testing.TB, rows int, step string) {
	t.Helper()
	if c.Plan != nil {
		require.Contains(t, c.Plan, step)
	}
	require.LessOrEqual(t, c.RowsRead, rows, "rows read")
}

// Explain returns the cost of a query.
func Explain(t testing.TB, db *database.DB, query string, args ...any) (cost Cost) {
	require.NoError(t, db.Transact(t.Context(), func(connection *ent.Client) error {
		if db.Dialect == dialect.SQLite {
			cost.Plan = lastColumn[string](t, connection, "EXPLAIN QUERY PLAN "+query, args...)
			return nil
		}
		rowsRead := func() (total int) {
			for _, count := range lastColumn[int](t, connection, "SHOW SESSION STATUS LIKE 'Handler_read%'") {
				total += count
			}
			return total
		}
		before := rowsRead()
		lastColumn[any](t, connection, query, args...)
		cost.RowsRead = rowsRead() - before
		return nil
	}))
	return cost
}

// CostOf explains the one query that work makes. Work must begin no transaction, and nothing else may be using db.
func CostOf(t testing.TB, db *database.DB, work func() error) Cost {
	read, write := db.Read, db.Write
	spy := &querySpy{Client: write}
	db.Read = ent.NewClient(ent.Driver(entsql.NewDriver(db.Dialect, entsql.Conn{ExecQuerier: spy})))
	db.Write = db.Read
	err := work()
	db.Read, db.Write = read, write
	require.NoError(t, err)
	require.Equal(t, 1, spy.count, "queries")
	return Explain(t, db, spy.query, spy.args...)
}

// querySpy remembers the last query.
type querySpy struct {
	*ent.Client
	count int
	query string
	args  []any
}

func (s *querySpy) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	s.count, s.query, s.args = s.count+1, query, args
	return s.Client.QueryContext(ctx, query, args...)
}

func lastColumn[T any](t testing.TB, client *ent.Client, query string, args ...any) (values []T) {
	rows, err := client.QueryContext(t.Context(), query, args...)
	require.NoError(t, err)
	defer func() { require.NoError(t, errors.Join(rows.Err(), rows.Close())) }()
	columns, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		var value T
		var targets []any
		for range columns[1:] {
			targets = append(targets, new(sql.RawBytes))
		}
		require.NoError(t, rows.Scan(append(targets, &value)...))
		values = append(values, value)
	}
	return values
}
