package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/stock"
)

type stockLevel struct{}

func (query) Stock(ctx context.Context, skuID string) (*stock.Level, error) {
	return loaders.One(ctx, loaders.From(ctx).LoadVisibleStock, ids.Sku.Parse(skuID), cache.Asked)
}

func (sku) Stock(ctx context.Context, s *catalog.Sku) (*stock.Level, error) {
	return loaders.From(ctx).StockOf(ctx, s)
}

func (stockLevel) Sku(ctx context.Context, level *stock.Level) (*catalog.Sku, error) {
	return loaders.From(ctx).SkuOf(ctx, level)
}

func (stockLevel) Reserved(ctx context.Context, level *stock.Level) (*int, error) {
	return forAdmins(ctx, level.Reserved), nil
}

func (stockLevel) Sold(ctx context.Context, level *stock.Level) (*int, error) {
	return forAdmins(ctx, level.Sold), nil
}

func forAdmins(ctx context.Context, units int) *int {
	if !caller.From(ctx).IsAdmin {
		return nil
	}
	return &units
}

func (m mutation) AdjustStock(ctx context.Context, input stock.Adjustment) (*model.Payload, error) {
	return wrote(m.shop.Stock.Adjust(ctx, input))
}

func (payload) Stock(ctx context.Context, p *model.Payload) (*stock.Level, error) {
	return loaders.From(ctx).Stock.Load(ctx, p.Subject, cache.Referenced)
}
