package resolvers

import (
	"context"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/lists"
)

const defaultPageSize = 20

// or gives an explicit null the argument's default.
func or(argument *int, standard int) int {
	if argument == nil {
		return standard
	}
	return *argument
}

// pager answers requests for pages.
type pager func(context.Context, lists.Request) (*lists.Page, error)

func (p pager) after(ctx context.Context, list lists.Name, first *int, after *string) (*model.Page, error) {
	request, err := list.After(or(first, defaultPageSize), after)
	return p.read(ctx, request, err)
}

func (p pager) numbered(ctx context.Context, list lists.Name, number, size *int) (*model.Page, error) {
	request, err := list.Numbered(or(number, 1), or(size, defaultPageSize))
	return p.read(ctx, request, err)
}

func (p pager) read(ctx context.Context, request lists.Request, err error) (*model.Page, error) {
	if err != nil {
		return nil, err
	}
	page, err := p(ctx, request)
	return &model.Page{Page: page}, err
}

func pages(ctx context.Context) pager { return loaders.From(ctx).Page }

// nodesOf leaves out an item whose deletion has overtaken the list.
func nodesOf[T any](ctx context.Context, page *model.Page, loader *loaders.Loader[int64, T]) ([]*T, error) {
	nodes, err := loader.LoadMany(ctx, page.IDs(), cache.Referenced)
	return slices.DeleteFunc(nodes, func(node *T) bool { return node == nil }), err
}

func edgesOf[E ~struct {
	Cursor string
	Node   *T
}, T any](ctx context.Context, page *model.Page, loader *loaders.Loader[int64, T]) ([]*E, error) {
	nodes, err := loader.LoadMany(ctx, page.IDs(), cache.Referenced)
	var edges []*E
	for i, node := range nodes {
		if node != nil {
			edges = append(edges, &E{page.Cursor(i), node})
		}
	}
	return edges, err
}
