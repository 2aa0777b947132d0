package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/ids"
)

type cookbook struct{}

func (query) Cookbook(ctx context.Context, id string) (*cookbooks.Cookbook, error) {
	return loaders.From(ctx).Cookbooks(ctx).Load(ctx, ids.Cookbook.Parse(id), cache.Asked)
}

func (cookbook) Author(ctx context.Context, c *cookbooks.Cookbook) (*accounts.Author, error) {
	return loaders.From(ctx).AuthorOf(ctx, c)
}

func (cookbook) Skus(ctx context.Context, c *cookbooks.Cookbook) ([]*catalog.Sku, error) {
	return loaders.From(ctx).SkusOf(ctx, c)
}

func (cookbook) PinnedSkuIds(ctx context.Context, c *cookbooks.Cookbook) ([]string, error) {
	return loaders.From(ctx).LoadPinnedSkuIDs(ctx, c)
}

func (cookbook) ViewCount(ctx context.Context, c *cookbooks.Cookbook) (int, error) {
	return loaders.From(ctx).ViewCountOf(ctx, c)
}

func (m mutation) CreateCookbook(ctx context.Context, input cookbooks.Draft) (*model.Payload, error) {
	return wrote(m.shop.Cookbooks.Create(ctx, input))
}

func (m mutation) UpdateCookbook(ctx context.Context, input cookbooks.Edit) (*model.Payload, error) {
	return wrote(m.shop.Cookbooks.Update(ctx, input))
}

func (m mutation) DeleteCookbook(ctx context.Context, id string) (*model.Payload, error) {
	return outcome(model.Payload{DeletedID: &id}, m.shop.Cookbooks.Delete(ctx, id))
}

func (payload) Cookbook(ctx context.Context, p *model.Payload) (*cookbooks.Cookbook, error) {
	return loaders.From(ctx).Cookbooks(ctx).Load(ctx, p.Subject, cache.Referenced)
}
