package loaders

import (
	"context"

	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/stock"
)

// StockOf returns a product's stock.
func (l *Loaders) StockOf(ctx context.Context, s *catalog.Sku) (*stock.Level, error) {
	return follow(ctx, &l.Skus, s.ID, s, &l.Stock, func(s *catalog.Sku) int64 { return s.ID })
}

// SkuOf returns the product that some stock is of.
func (l *Loaders) SkuOf(ctx context.Context, level *stock.Level) (*catalog.Sku, error) {
	return follow(ctx, &l.Stock, level.SkuID, level, &l.Skus, func(level *stock.Level) int64 { return level.SkuID })
}
