package shop

import (
	"context"
	"fmt"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/worker"
)

// Invalidate makes every server read these objects afresh, after their rows
// were changed by hand. It goes through the outbox, so it holds even if Redis forgets it.
func (s *Shop) Invalidate(ctx context.Context, nodeIDs []string) error {
	return s.Outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		for _, id := range nodeIDs {
			keys, err := s.keysOf(ctx, tx.Client, id)
			if ent.MaskNotFound(err) != nil {
				return err
			}
			tx.Changed(keys...)
		}
		return nil
	})
}

// keysOf returns the keys that the id alone tells even when the row is gone.
func (s *Shop) keysOf(ctx context.Context, db *ent.Client, nodeID string) ([]cache.Key, error) {
	head := func(name lists.Name) cache.Key { return s.Lists.Heads.Key(string(name)) }
	switch kind, id := ids.Parse(nodeID); kind {
	case ids.Cookbook:
		keys := []cache.Key{s.Cookbooks.Cards.Key(id), s.Cookbooks.Whole.Key(id), head(lists.Feed)}
		row, err := db.Cookbook.Get(ctx, id)
		if err != nil {
			return keys, err
		}
		return append(keys, head(lists.ByAuthor(row.AuthorID)), head(lists.InCategory(row.Category))), nil
	case ids.Author, ids.Viewer:
		row, err := db.Account.Get(ctx, id)
		if err != nil {
			return []cache.Key{s.Accounts.Authors.Key(id)}, err
		}
		return []cache.Key{s.Accounts.Authors.Key(id), s.Accounts.Handles.Key(row.HandleKey)}, nil
	case ids.Sku, ids.Stock:
		keys := []cache.Key{s.Catalog.Skus.Key(id), s.Stock.Levels.Key(id)}
		row, err := db.Sku.Get(ctx, id)
		if err != nil {
			return keys, err
		}
		return append(keys, s.Catalog.Codes.Key(row.CodeKey)), nil
	case ids.Cart:
		return []cache.Key{s.Carts.Contents.Key(id)}, nil
	default:
		return nil, fmt.Errorf("%q is not an id such as cookbook_42, author_7, sku_3, stock_3 or cart_7; for any other row, use --all", nodeID)
	}
}
