package loaders

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/cart"
)

// Cart returns an account's cart at today's prices.
func (l *Loaders) Cart(ctx context.Context, accountID int64) (*cart.Cart, error) {
	contents, err := l.carts.Load(ctx, accountID, cache.Asked)
	if contents == nil {
		return nil, err
	}
	skus, err := l.Skus.LoadMany(ctx, contents.SkuIDs(), cache.Referenced)
	if err != nil {
		return nil, err
	}
	levels, err := l.Stock.LoadMany(ctx, contents.SkuIDs(), cache.Referenced)
	if err != nil {
		return nil, err
	}
	referrers, err := l.Authors.LoadMany(ctx, contents.ReferrerIDs(), cache.Referenced)
	if err != nil {
		return nil, err
	}
	return contents.Price(accountID, l.shop.Currency, skus, levels, referrers), nil
}
