package cache_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite"

	"github.com/larder/larder/cache"
)

// journal is the simplest [cache.Journal]: each write is a batch of its own. It
// takes its number from one row, whose lock makes the numbers commit in order.
// Delete old batches whenever you like.
type journal struct{ db *sql.DB }

// add is the last statement of a write's transaction.
func (journal) add(ctx context.Context, tx *sql.Tx, keys ...cache.Key) error {
	if _, err := tx.ExecContext(ctx, "UPDATE journal_head SET batch = batch + 1"); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, "INSERT INTO journal SELECT batch, ? FROM journal_head", string(must(json.Marshal(keys))))
	return err
}

func (j journal) Seal(ctx context.Context) (newest int64, err error) {
	err = j.db.QueryRowContext(ctx, "SELECT batch FROM journal_head").Scan(&newest)
	return newest, err
}

func (j journal) Keys(ctx context.Context, after, through int64, limit int) (keys []cache.Key, last int64, err error) {
	last = min(through, after+int64(limit))
	rows, err := j.db.QueryContext(ctx, "SELECT cache_keys FROM journal WHERE batch > ? AND batch <= ?", after, last)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = rows.Close() }()
	for ; rows.Next(); after++ {
		var encoded []byte
		var batch []cache.Key
		if err := rows.Scan(&encoded); err != nil {
			return nil, 0, err
		}
		if err := json.Unmarshal(encoded, &batch); err != nil {
			return nil, 0, err
		}
		keys = append(keys, batch...)
	}
	if after < last { // Some were deleted.
		keys = []cache.Key{cache.All}
	}
	return keys, last, rows.Err()
}

// With a journal, the cache heals when an invalidation is lost. This one is over plain database/sql.
func ExampleJournal() {
	ctx := context.Background()
	dir := must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	db := must(sql.Open("sqlite", filepath.Join(dir, "dishes.db")+"?_pragma=busy_timeout(10000)"))
	defer func() { _ = db.Close() }()
	must(db.ExecContext(ctx, `
		CREATE TABLE dishes (id bigint PRIMARY KEY, title text);
		CREATE TABLE journal (batch bigint PRIMARY KEY, cache_keys text);
		CREATE TABLE journal_head (batch bigint);
		INSERT INTO journal_head VALUES (0);
		INSERT INTO dishes VALUES (1, 'Mapo tofu')`))

	server := must(miniredis.Run())
	defer server.Close()
	client := redis.NewClient(&redis.Options{Addr: server.Addr(), ContextTimeoutEnabled: true})
	defer func() { _ = client.Close() }()

	changes := journal{db}
	c := must(cache.New(cache.Options{Redis: client, Journal: changes}))
	defer c.Close()
	titles := cache.NewTable(c, cache.TableOptions[int64, string]{
		Name: "title",
		Load: func(ctx context.Context, ids []int64) (map[int64]*string, error) {
			rows, err := db.QueryContext(ctx, "SELECT id, title FROM dishes WHERE id IN (SELECT value FROM json_each(?))", string(must(json.Marshal(ids))))
			if err != nil {
				return nil, err
			}
			defer func() { _ = rows.Close() }()
			found := map[int64]*string{}
			for id := int64(0); rows.Next(); {
				title := new(string)
				if err := rows.Scan(&id, title); err != nil {
					return nil, err
				}
				found[id] = title
			}
			return found, rows.Err()
		},
	})
	fmt.Println(*must(titles.Get(ctx, 1)))

	tx := must(db.BeginTx(ctx, nil))
	must(tx.ExecContext(ctx, "UPDATE dishes SET title = 'Dandan noodles' WHERE id = 1"))
	if err := changes.add(ctx, tx, titles.Key(1)); err != nil {
		panic(err)
	}
	if err := tx.Commit(); err != nil {
		panic(err)
	}
	// The writer should now call c.Invalidate, which makes the change show at
	// once. Say that it crashes instead.

	if err := c.Sweep(ctx); err != nil { // This happens by itself twice a second.
		panic(err)
	}
	fmt.Println(*must(titles.Get(ctx, 1)))

	// Output:
	// Mapo tofu
	// Dandan noodles
}
