// Package loaders is how resolvers reach the cache: one set of dataloaders for each operation.
//
// Fields resolve one after another, so there are no concurrent loads to gather
// in a time window. A loader instead remembers which values arrived together.
// When the first cookbook of a page is asked for its author, the authors of the
// whole page are fetched, and the others find theirs waiting.
package loaders

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/shares"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/stock"
)

// Loaders is one operation's view of the shop. It is not for concurrent use.
type Loaders struct {
	Authors Loader[int64, accounts.Author]
	Handles Loader[string, int64]
	Skus    Loader[int64, catalog.Sku]
	Codes   Loader[string, int64]
	Stock   Loader[int64, stock.Level]
	Shares  Loader[string, shares.Share]

	cards, whole Loader[int64, cookbooks.Cookbook]
	heads        Loader[string, lists.Slice]
	viewCounts   Loader[int64, int]
	carts        Loader[int64, cart.Contents]
	orders       *orders // made when first needed
	shop         *shop.Shop
	recorder     *cache.Recorder
}

type contextKey struct{}

// With returns a context with new loaders. It must have caught up with the cache.
func With(ctx context.Context, s *shop.Shop) context.Context {
	l := &Loaders{shop: s, recorder: cache.RecorderOf(ctx)}
	l.reset()
	return context.WithValue(ctx, contextKey{}, l)
}

// From returns the operation's loaders.
func From(ctx context.Context) *Loaders { return ctx.Value(contextKey{}).(*Loaders) }

// Renew forgets everything and catches up again, as is due after a write.
func (l *Loaders) Renew(ctx context.Context) error {
	l.reset()
	_, err := l.shop.Cache.CatchUp(ctx)
	return err
}

func (l *Loaders) reset() {
	s, r := l.shop, l.recorder
	l.Authors, l.Handles = newLoader(s.Accounts.Authors, r), newLoader(s.Accounts.Handles, r)
	l.Skus, l.Codes, l.Stock = newLoader(s.Catalog.Skus, r), newLoader(s.Catalog.Codes, r), newLoader(s.Stock.Levels, r)
	l.cards, l.whole = newLoader(s.Cookbooks.Cards, r), newLoader(s.Cookbooks.Whole, r)
	l.heads, l.carts = newLoader(s.Lists.Heads, r), newLoader(s.Carts.Contents, r)
	l.viewCounts = newLoader(s.Feeds.ViewCounts, r)
	l.Shares, l.orders = newLoader(s.Shares.ByCode, r), nil
}

func newLoader[K cache.ID, V any](table *cache.Table[K, V], recorder *cache.Recorder) Loader[K, V] {
	return Loader[K, V]{table: table, recorder: recorder}
}
