package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	_ "github.com/go-sql-driver/mysql"
)

// database is a new one that Larder and plain SQL share.
type database struct {
	*sql.DB
	name, dsn string
	products  int
}

func createDatabase(ctx context.Context, server string) (*database, error) {
	admin, err := sql.Open("mysql", server)
	if err != nil {
		return nil, err
	}
	defer admin.Close()
	var flushing int
	if err := admin.QueryRowContext(ctx, "SELECT @@innodb_flush_log_at_trx_commit").Scan(&flushing); err != nil {
		return nil, err
	} else if flushing != 1 {
		return nil, errors.New("innodb_flush_log_at_trx_commit is not 1, so commits would not be durable")
	}
	db := &database{name: "flashsale_" + strings.ToLower(rand.Text()[:10])}
	db.dsn = server + db.name
	if _, err := admin.ExecContext(ctx, "CREATE DATABASE "+db.name); err != nil {
		return nil, err
	}
	db.DB, err = sql.Open("mysql", db.dsn+"?interpolateParams=true")
	return db, err
}

func (db *database) drop() error {
	_, err := db.ExecContext(context.Background(), "DROP DATABASE "+db.name)
	return errors.Join(err, db.Close())
}

// copyTables gives plain SQL tables like Larder's.
func (db *database) copyTables(ctx context.Context) error {
	_, stocksErr := db.ExecContext(ctx, "CREATE TABLE plain_stocks LIKE stocks")
	_, reservationsErr := db.ExecContext(ctx, "CREATE TABLE plain_reservations LIKE reservations")
	return errors.Join(stocksErr, reservationsErr)
}

// sell sells out a new product through a pool of this size.
func (db *database) sell(ctx context.Context, o options, pool int) (result, error) {
	db.SetMaxOpenConns(pool)
	db.SetMaxIdleConns(pool)
	db.products++
	units := o.units / plainShare
	if _, err := db.ExecContext(ctx, "INSERT INTO plain_stocks VALUES (?, ?, 0, 0)", db.products, units); err != nil {
		return result{}, err
	}
	return rush(ctx, o.connections, units, func(_, n int) error { return db.reserve(ctx, 1+n%o.buyers) })
}

// reserve takes the product's lock last, so that it is held for as short a time as it can be.
func (db *database) reserve(ctx context.Context, buyer int) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It fails after a commit.
	now, key := time.Now().UnixMicro(), rand.Text()
	_, err = tx.ExecContext(ctx, "INSERT INTO plain_reservations (buyer_id, status, `lines`, group_id, from_cart, extended, key_hash, input_hash, "+
		"last_change, created_at, updated_at, expires_at) VALUES (?, 'HELD', ?, 0, 0, 0, ?, ?, ?, ?, ?, ?)",
		buyer, fmt.Sprintf(`[{"skuId":%d,"quantity":1,"unitPrice":1680}]`, db.products), key, key, now, now, now, now+time.Hour.Microseconds())
	if err != nil {
		return err
	}
	update, err := tx.ExecContext(ctx, "UPDATE plain_stocks SET available = available - 1, reserved = reserved + 1 WHERE sku_id = ? AND available > 0", db.products)
	if err != nil {
		return err
	}
	if changed, err := update.RowsAffected(); changed != 1 {
		return errors.Join(errors.New("plain SQL ran out of stock early"), err)
	}
	return tx.Commit()
}
