package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/stock"
)

// A subscription's resolver gives one value: package graph runs it again, with new loaders, after each change.
type subscription root

func (subscription) StockChanged(ctx context.Context, skuID string) (<-chan *stock.Level, error) {
	level, err := loaders.One(ctx, loaders.From(ctx).LoadVisibleStock, ids.Sku.Parse(skuID), cache.Asked)
	if err != nil {
		return nil, err
	}
	if level == nil {
		return nil, fault.New(fault.BadUserInput, "There is no such product.")
	}
	now := make(chan *stock.Level, 1)
	now <- level
	return now, nil
}
