package shop

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/lists"
)

const (
	// Small enough that no script holds Redis up, and few enough to leave the database to readers.
	idsPerWarm = 1000
	warmers    = 4
)

// Warming says what to put in Redis, beside every product and its stock, and every author.
type Warming struct {
	// Cookbooks is how many, of those with the highest ids.
	Cookbooks int
	// Bodies adds the whole cookbooks to the cards that feeds show.
	Bodies bool
	// Progress hears of each batch of cookbooks, from several goroutines.
	Progress func(cookbooks int)
}

// CookbookCount is how many cookbooks there are.
func (s *Shop) CookbookCount(ctx context.Context) (int, error) {
	head, err := s.Lists.Heads.Get(ctx, string(lists.Feed))
	if head == nil {
		return 0, err
	}
	return head.Size, nil
}

// Warm fills Redis ahead of readers. What they need most goes in last, so a
// Redis that is too small evicts the rest.
func (s *Shop) Warm(ctx context.Context, w Warming) error {
	var after int64
	count, err := s.CookbookCount(ctx)
	if err == nil && w.Cookbooks < count { // Skipping millions of ids may outlast the time limit on reads.
		after, err = s.DB.Write.Cookbook.Query().Order(ent.Desc(cookbook.FieldID)).Offset(w.Cookbooks).FirstID(ctx)
	}
	if ent.MaskNotFound(err) != nil {
		return err
	}
	cookbooks := []warmFunc{s.Cookbooks.Cards.Warm}
	if w.Bodies {
		cookbooks = append(cookbooks, s.Cookbooks.Whole.Warm)
	}
	if err := s.warmRows(ctx, cookbook.Table, after, w.Progress, cookbooks...); err != nil {
		return err
	}
	if err := s.warmRows(ctx, account.Table, 0, func(int) {}, s.Accounts.Authors.Warm); err != nil {
		return err
	}
	return s.warmRows(ctx, sku.Table, 0, func(int) {}, s.Catalog.Skus.Warm, s.Stock.Levels.Warm)
}

type warmFunc func(ctx context.Context, ids []int64) error

// warmRows hands the ids of a table's rows, from the first after this one, to each function.
func (s *Shop) warmRows(ctx context.Context, table string, after int64, progress func(int), warms ...warmFunc) error {
	scan := database.Scan[int64](s.DB, table, "id")
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(warmers)
	for {
		ids, err := scan(ctx, after, idsPerWarm)
		if err != nil || len(ids) == 0 {
			return cmp.Or(group.Wait(), err)
		}
		after = ids[len(ids)-1]
		group.Go(func() error {
			for _, warm := range warms {
				if err := warm(ctx, ids); err != nil {
					return err
				}
			}
			progress(len(ids))
			return nil
		})
	}
}
