package database

import (
	"context"
	"errors"
	"fmt"

	"github.com/larder/larder/cache"
)

// Scan returns a [cache.TableOptions] Scan for the values of a unique column.
func Scan[K cache.ID](db *DB, table, column string) func(ctx context.Context, after K, limit int) ([]K, error) {
	query := fmt.Sprintf("SELECT `%[1]s` FROM `%[2]s` WHERE `%[1]s` > ? ORDER BY `%[1]s` LIMIT ?", column, table)
	return func(ctx context.Context, after K, limit int) (_ []K, err error) {
		rows, err := db.Read.QueryContext(ctx, query, after, limit)
		if err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, rows.Close()) }()
		var ids []K
		for id := after; rows.Next(); ids = append(ids, id) {
			if err := rows.Scan(&id); err != nil {
				return nil, err
			}
		}
		return ids, rows.Err()
	}
}
