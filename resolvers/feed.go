package resolvers

import (
	"context"

	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/lists"
)

type cookbookPage struct{}

func (query) Feed(ctx context.Context, order *model.FeedOrder, first *int, after *string) (*model.Page, error) {
	if order == nil || (*order != model.Popular && *order != model.ForYou) {
		return pages(ctx).after(ctx, lists.Feed, first, after)
	}
	request := feeds.Request{First: or(first, defaultPageSize), After: after}
	if *order == model.ForYou { // Only then, since asking who is calling makes the answer private.
		request.AccountID = caller.From(ctx).AccountID
	}
	page, err := loaders.From(ctx).RankedPage(ctx, request)
	return &model.Page{Page: page}, err
}

func (m mutation) RecordView(ctx context.Context, cookbookID string) (*model.Payload, error) {
	return outcome(model.Payload{}, m.shop.Feeds.RecordView(ctx, cookbookID))
}

func (m mutation) SetRecommendations(ctx context.Context, input feeds.Recommendations) (*model.Payload, error) {
	return outcome(model.Payload{}, m.shop.Feeds.Recommend(ctx, input))
}

func (q query) Categories(ctx context.Context) ([]*lists.Category, error) {
	categories, err := q.shop.Lists.Categories.Get(ctx, 0)
	if err != nil {
		return nil, err
	}
	return *categories, nil
}

func (query) Cookbooks(ctx context.Context, category string, first *int, after *string) (*model.Page, error) {
	return pages(ctx).after(ctx, lists.InCategory(category), first, after)
}

func (query) CookbookPage(ctx context.Context, category string, number, size *int) (*model.Page, error) {
	return pages(ctx).numbered(ctx, lists.InCategory(category), number, size)
}

func (author) Cookbooks(ctx context.Context, a *accounts.Author, first *int, after *string) (*model.Page, error) {
	return pagesOf(a).after(ctx, lists.ByAuthor(a.ID), first, after)
}

func (author) CookbookPage(ctx context.Context, a *accounts.Author, number, size *int) (*model.Page, error) {
	return pagesOf(a).numbered(ctx, lists.ByAuthor(a.ID), number, size)
}

func pagesOf(a *accounts.Author) pager {
	return func(ctx context.Context, r lists.Request) (*lists.Page, error) {
		return loaders.From(ctx).PageOf(ctx, a, r)
	}
}

func (cookbookPage) Nodes(ctx context.Context, page *model.Page) ([]*cookbooks.Cookbook, error) {
	return nodesOf(ctx, page, loaders.From(ctx).Cookbooks(ctx))
}

func (cookbookPage) Edges(ctx context.Context, page *model.Page) ([]*model.CookbookEdge, error) {
	return edgesOf[model.CookbookEdge](ctx, page, loaders.From(ctx).Cookbooks(ctx))
}
