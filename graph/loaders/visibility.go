package loaders

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/stock"
)

// These loaders are for ids that may name what only admins can see: a client's arguments, a
// share's target and a cookbook's pins. Carts, reservations and groups refer only to what has been public.

// LoadVisibleSkus returns the products that the caller may see, with nil for the rest.
func (l *Loaders) LoadVisibleSkus(ctx context.Context, skuIDs []int64, trust cache.Trust) ([]*catalog.Sku, error) {
	skus, err := l.Skus.LoadMany(ctx, skuIDs, trust)
	for i, sku := range skus {
		if sku != nil && !sku.IsVisible(ctx) {
			skus[i] = nil
		}
	}
	return skus, err
}

// LoadVisibleStock returns the stock of the products that the caller may see, with nil for the rest.
func (l *Loaders) LoadVisibleStock(ctx context.Context, skuIDs []int64, trust cache.Trust) ([]*stock.Level, error) {
	levels, err := l.Stock.LoadMany(ctx, skuIDs, trust)
	if err != nil {
		return nil, err
	}
	return filterByProduct(ctx, l, levels, func(level *stock.Level) int64 { return level.SkuID },
		func(_ *stock.Level, sku *catalog.Sku) bool { return sku != nil && sku.IsVisible(ctx) })
}

// LoadVisibleOffers returns the offers that the caller may see, with nil for the rest.
func (l *Loaders) LoadVisibleOffers(ctx context.Context, offerIDs []int64, trust cache.Trust) ([]*groups.Offer, error) {
	offers, err := l.Offers(ctx, offerIDs, trust)
	if err != nil {
		return nil, err
	}
	return filterByProduct(ctx, l, offers, func(offer *groups.Offer) int64 { return offer.SkuID },
		func(offer *groups.Offer, sku *catalog.Sku) bool { return offer.IsVisible(ctx, sku) })
}

// filterByProduct loads the values' products in one batch, and replaces with nil each value that isVisible rejects.
func filterByProduct[V any](ctx context.Context, l *Loaders, values []*V, getSkuID func(*V) int64, isVisible func(*V, *catalog.Sku) bool) ([]*V, error) {
	skuIDs := make([]int64, len(values))
	for i, value := range values {
		if value != nil {
			skuIDs[i] = getSkuID(value)
		}
	}
	skus, err := l.Skus.LoadMany(ctx, skuIDs, cache.Referenced)
	if err != nil {
		return nil, err
	}
	for i, value := range values {
		if value != nil && !isVisible(value, skus[i]) {
			values[i] = nil
		}
	}
	return values, nil
}

// LoadPinnedSkuIDs returns the API ids of c's pinned products that the caller may see, or nil if c matches by tag.
func (l *Loaders) LoadPinnedSkuIDs(ctx context.Context, c *cookbooks.Cookbook) ([]string, error) {
	if !c.Pinned {
		return nil, nil
	}
	type pinsRelation struct{}
	var siblingSkuIDs []int64
	for _, sibling := range l.sourceOf(c).siblings(c.ID, pinsRelation{}) {
		siblingSkuIDs = append(siblingSkuIDs, sibling.SkuIDs...)
	}
	if err := l.Skus.fetch(ctx, siblingSkuIDs, cache.Referenced); err != nil {
		return nil, err
	}
	skus, err := l.LoadVisibleSkus(ctx, c.SkuIDs, cache.Referenced)
	nodeIDs := make([]string, 0, len(skus))
	for _, sku := range skus {
		if sku != nil {
			nodeIDs = append(nodeIDs, sku.NodeID())
		}
	}
	return nodeIDs, err
}
