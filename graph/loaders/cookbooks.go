package loaders

import (
	"context"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/lists"
)

// Cookbooks returns the loader that suits the field being resolved: of whole
// cookbooks if it selects anything of their bodies, or else of cards.
func (l *Loaders) Cookbooks(ctx context.Context) *Loader[int64, cookbooks.Cookbook] {
	if needOf(ctx)&needWhole != 0 {
		return &l.whole
	}
	return &l.cards
}

// sourceOf returns the loader that a cookbook came from.
func (l *Loaders) sourceOf(c *cookbooks.Cookbook) *Loader[int64, cookbooks.Cookbook] {
	if c.Body != nil {
		return &l.whole
	}
	return &l.cards
}

// AuthorOf returns a cookbook's author.
func (l *Loaders) AuthorOf(ctx context.Context, c *cookbooks.Cookbook) (*accounts.Author, error) {
	return follow(ctx, l.sourceOf(c), c.ID, c, &l.Authors, func(c *cookbooks.Cookbook) int64 { return c.AuthorID })
}

// ViewCountOf returns how often a cookbook has been viewed.
func (l *Loaders) ViewCountOf(ctx context.Context, c *cookbooks.Cookbook) (int, error) {
	count, err := follow(ctx, l.sourceOf(c), c.ID, c, &l.viewCounts, func(c *cookbooks.Cookbook) int64 { return c.ID })
	if count == nil {
		return 0, err
	}
	return *count, nil
}

// SkusOf returns the products that a cookbook recommends and that are on sale.
func (l *Loaders) SkusOf(ctx context.Context, c *cookbooks.Cookbook) ([]*catalog.Sku, error) {
	siblings, err := l.productsOf(ctx, l.heads.lookAhead, l.sourceOf(c).siblings(c.ID, &l.Skus)...)
	if err == nil {
		err = l.Skus.fetch(ctx, siblings, cache.Referenced)
	}
	if err != nil {
		return nil, err
	}
	skuIDs, err := l.productsOf(ctx, l.heads.LoadMany, c)
	if err != nil {
		return nil, err
	}
	skus, err := l.Skus.LoadMany(ctx, skuIDs, cache.Referenced)
	return slices.DeleteFunc(skus, func(s *catalog.Sku) bool { return s == nil || !s.OnSale }), err
}

type headReader func(context.Context, []string, cache.Trust) ([]*lists.Slice, error)

func (l *Loaders) productsOf(ctx context.Context, read headReader, books ...*cookbooks.Cookbook) (skuIDs []int64, _ error) {
	var names []string
	for _, c := range books {
		names = append(names, c.ProductLists()...)
	}
	heads, err := read(ctx, names, cache.Asked)
	if err != nil {
		return nil, err
	}
	for _, c := range books {
		skuIDs, heads = append(skuIDs, c.Products(heads[:len(c.TagKeys)])...), heads[len(c.TagKeys):]
	}
	return skuIDs, nil
}
