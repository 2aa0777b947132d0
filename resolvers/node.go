package resolvers

import (
	"context"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
)

func (q query) Node(ctx context.Context, id string) (model.Node, error) {
	nodes, err := q.Nodes(ctx, []string{id})
	if err != nil {
		return nil, err
	}
	return nodes[0], nil
}

func (query) Nodes(ctx context.Context, nodeIDs []string) ([]model.Node, error) {
	if len(nodeIDs) > lists.MaxPage {
		return nil, fault.New(fault.BadUserInput, "`ids` must have at most %d items.", lists.MaxPage)
	}
	nodes, kinds, numbers := make([]model.Node, len(nodeIDs)), make([]ids.Kind, len(nodeIDs)), make([]int64, len(nodeIDs))
	for i, id := range nodeIDs {
		kinds[i], numbers[i] = ids.Parse(id)
	}
	for first, kind := range kinds {
		if slices.Index(kinds, kind) < first {
			continue
		}
		// Each kind is one batch, in which the ids of other kinds stand as 0.
		batch := slices.Clone(numbers)
		for i := range batch {
			if kinds[i] != kind {
				batch[i] = 0
			}
		}
		if err := fillNodes(ctx, nodes, kind, batch); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func fillNodes(ctx context.Context, nodes []model.Node, kind ids.Kind, numbers []int64) error {
	switch l := loaders.From(ctx); kind {
	case ids.Cookbook:
		return fill(ctx, nodes, l.Cookbooks(ctx).LoadMany, numbers)
	case ids.Sku:
		return fill(ctx, nodes, l.LoadVisibleSkus, numbers)
	case ids.Stock:
		return fill(ctx, nodes, l.LoadVisibleStock, numbers)
	case ids.Author:
		return fill(ctx, nodes, authors, numbers)
	case ids.Reservation:
		return fill(ctx, nodes, l.Reservations, numbers)
	case ids.GroupBuy:
		return fill(ctx, nodes, l.LoadVisibleOffers, numbers)
	case ids.Group:
		return fill(ctx, nodes, l.Groups, numbers)
	case ids.Cart:
		for i, number := range numbers {
			if number == 0 || number != caller.From(ctx).AccountID {
				continue
			}
			own, err := l.Cart(ctx, number)
			if err != nil {
				return err
			}
			nodes[i] = own
		}
	default:
	}
	return nil
}

func fill[T any, N interface {
	*T
	model.Node
}](ctx context.Context, nodes []model.Node, load loaders.Many[T], numbers []int64) error {
	values, err := load(ctx, numbers, cache.Asked)
	for i, value := range values {
		if value != nil {
			nodes[i] = N(value)
		}
	}
	return err
}
