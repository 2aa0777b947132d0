// Package seed fills a shop with generated data, to try it at any size.
package seed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/shop"
)

const (
	products           = 1000
	cookbooksPerAuthor = 100
	// Only the authors' ids stay in memory, so their number has a limit.
	minAuthors, maxAuthors = 10, 100_000

	// Nobody can register a handle that has a colon.
	handlePrefix, codePrefix = "seed:", "seed-"

	year = 365 * 24 * time.Hour
)

// Shop adds so many cookbooks, newer than any that there are, and the authors
// and products that they need. It reports each batch when it is committed.
func Shop(ctx context.Context, s *shop.Shop, count int, progress func(added int)) error {
	if err := importAll(ctx, s, "authors", min(max(count/cookbooksPerAuthor, minAuthors), maxAuthors), author); err != nil {
		return err
	}
	if err := importAll(ctx, s, "skus", products, product); err != nil {
		return err
	}
	authorIDs, err := s.DB.Read.Account.Query().Where(account.HandleKeyHasPrefix(handlePrefix), account.Deleted(false)).Order(account.ByID()).IDs(ctx)
	if err != nil {
		return err
	}
	skuIDs, err := s.DB.Read.Sku.Query().Where(sku.CodeKeyHasPrefix(codePrefix)).Order(sku.ByID()).IDs(ctx)
	if err != nil {
		return err
	}
	from, to, err := period(ctx, s.DB.Read)
	if err != nil {
		return err
	}

	w := newWriter(authorIDs, skuIDs, from, (to-from)/clock.Instant(count))
	for left := count; left > 0; left -= database.RowsPerStatement {
		batch := w.cookbooks(min(left, database.RowsPerStatement))
		if err := s.Cookbooks.Add(ctx, batch); err != nil {
			return err
		}
		progress(len(batch))
	}
	return nil
}

// importAll imports the lines numbered from 1, which leaves those of an earlier run as they are.
func importAll(ctx context.Context, s *shop.Shop, kind string, count int, line func(n int) map[string]any) error {
	var file bytes.Buffer
	for n := 1; n <= count; n++ {
		if err := json.NewEncoder(&file).Encode(line(n)); err != nil {
			return err
		}
	}
	if _, err := s.Import(ctx, kind, func(string) (io.Reader, error) { return bytes.NewReader(file.Bytes()), nil }); err != nil {
		return fmt.Errorf("seeding %s: %w", kind, err)
	}
	return nil
}

// period is the last year, or the part of it since the newest cookbook: lists grow most cheaply at that end.
func period(ctx context.Context, db *ent.Client) (from, to clock.Instant, err error) {
	to = clock.Now(ctx)
	from = to.Add(-year)
	newest, err := db.Cookbook.Query().Order(ent.Desc(cookbook.FieldCreatedAt)).Select(cookbook.FieldCreatedAt).First(ctx)
	if err == nil {
		from = min(max(from, newest.CreatedAt), to)
	}
	return from, to, ent.MaskNotFound(err)
}
