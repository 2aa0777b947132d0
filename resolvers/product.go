package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/text"
)

type (
	sku     root
	skuPage struct{}
)

func (query) Sku(ctx context.Context, id string) (*catalog.Sku, error) {
	return loaders.One(ctx, loaders.From(ctx).LoadVisibleSkus, ids.Sku.Parse(id), cache.Asked)
}

func (query) SkuByCode(ctx context.Context, code string) (*catalog.Sku, error) {
	l := loaders.From(ctx)
	id, err := l.Codes.Load(ctx, text.Key(code), cache.Asked)
	if id == nil {
		return nil, err
	}
	return loaders.One(ctx, l.LoadVisibleSkus, *id, cache.Referenced)
}

func (query) Skus(ctx context.Context, tag *string, onSale *bool, first *int, after *string) (*model.Page, error) {
	list, err := catalog.List(ctx, tag, onSale)
	if err != nil {
		return nil, err
	}
	return pages(ctx).after(ctx, list, first, after)
}

func (skuPage) Nodes(ctx context.Context, page *model.Page) ([]*catalog.Sku, error) {
	return nodesOf(ctx, page, &loaders.From(ctx).Skus)
}

func (skuPage) Edges(ctx context.Context, page *model.Page) ([]*model.SkuEdge, error) {
	return edgesOf[model.SkuEdge](ctx, page, &loaders.From(ctx).Skus)
}

func (r sku) Price(_ context.Context, s *catalog.Sku) (*money.Money, error) {
	return r.shop.Currency.Money(s.Price), nil
}

func (m mutation) SaveSku(ctx context.Context, input catalog.Edit) (*model.Payload, error) {
	return wrote(m.shop.Catalog.Save(ctx, input))
}

func (payload) Sku(ctx context.Context, p *model.Payload) (*catalog.Sku, error) {
	return loaders.From(ctx).Skus.Load(ctx, p.Subject, cache.Referenced)
}
