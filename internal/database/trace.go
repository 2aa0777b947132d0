package database

import (
	"context"
	"database/sql"
	"strings"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/internal/tracing"
)

// A bulk statement has thousands of placeholders.
const maxTracedStatement = 2000

// statements is what a driver and its transactions have in common.
type statements interface {
	dialect.ExecQuerier
	entsql.ExecQuerier
}

// traced gives each statement a span, with its text and never its arguments.
type traced struct {
	inner  statements
	system string
}

func (t traced) start(ctx context.Context, query string) tracing.Span {
	verb, _, _ := strings.Cut(query, " ")
	_, span := tracing.Start(ctx, verb, trace.SpanKindClient)
	span.Set("db.system.name", t.system)
	span.Set("db.query.text", query[:min(len(query), maxTracedStatement)])
	return span
}

func (t traced) run(ctx context.Context, query string, statement func() error) error {
	span := t.start(ctx, query)
	err := statement()
	span.End(err != nil)
	return err
}

func (t traced) Exec(ctx context.Context, query string, args, result any) error {
	return t.run(ctx, query, func() error { return t.inner.Exec(ctx, query, args, result) })
}

func (t traced) Query(ctx context.Context, query string, args, result any) error {
	return t.run(ctx, query, func() error { return t.inner.Query(ctx, query, args, result) })
}

func (t traced) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	span := t.start(ctx, query)
	result, err := t.inner.ExecContext(ctx, query, args...)
	span.End(err != nil)
	return result, err
}

func (t traced) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	span := t.start(ctx, query)
	rows, err := t.inner.QueryContext(ctx, query, args...)
	span.End(err != nil)
	return rows, err
}

// tracedDriver is ent's driver for one pool.
type tracedDriver struct {
	traced
	driver *entsql.Driver
}

func newDriver(name string, pool *sql.DB) tracedDriver {
	driver := entsql.OpenDB(name, pool)
	return tracedDriver{traced{driver, strings.TrimSuffix(name, "3")}, driver} // ent says sqlite3.
}

func (d tracedDriver) Close() error    { return d.driver.Close() }
func (d tracedDriver) Dialect() string { return d.driver.Dialect() }

func (d tracedDriver) Tx(ctx context.Context) (dialect.Tx, error) { return d.BeginTx(ctx, nil) }

// BeginTx has a span of its own, since it may wait for a connection or for SQLite's lock.
func (d tracedDriver) BeginTx(ctx context.Context, options *sql.TxOptions) (dialect.Tx, error) {
	span := d.start(ctx, "BEGIN")
	tx, err := d.driver.BeginTx(ctx, options)
	if span.End(err != nil); err != nil || !span.IsOn() {
		return tx, err
	}
	return tracedTx{traced{tx.(statements), d.system}, tx, ctx}, nil
}

type tracedTx struct {
	traced
	tx  dialect.Tx
	ctx context.Context // as sql.Tx keeps it
}

func (t tracedTx) Commit() error   { return t.run(t.ctx, "COMMIT", t.tx.Commit) }
func (t tracedTx) Rollback() error { return t.tx.Rollback() }
