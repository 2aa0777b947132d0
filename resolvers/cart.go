package resolvers

import (
	"context"

	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/cart"
)

func (query) Cart(ctx context.Context) (*cart.Cart, error) {
	return loaders.From(ctx).Cart(ctx, caller.From(ctx).AccountID)
}

func (viewer) Cart(ctx context.Context, v *model.Viewer) (*cart.Cart, error) {
	return loaders.From(ctx).Cart(ctx, v.AccountID)
}

func (m mutation) AddToCart(ctx context.Context, input cart.Addition) (*model.Payload, error) {
	skipped, err := m.shop.Carts.Add(ctx, input)
	return outcome(model.Payload{Subject: caller.From(ctx).AccountID, UserErrors: skipped}, err)
}

func (m mutation) UpdateCartLine(ctx context.Context, input cart.LineUpdate) (*model.Payload, error) {
	return wrote(caller.From(ctx).AccountID, m.shop.Carts.UpdateLine(ctx, input))
}

func (m mutation) SelectCartLines(ctx context.Context, skuIDs []string, selected bool) (*model.Payload, error) {
	return wrote(caller.From(ctx).AccountID, m.shop.Carts.Select(ctx, skuIDs, selected))
}

func (m mutation) RemoveFromCart(ctx context.Context, skuIDs []string) (*model.Payload, error) {
	return wrote(caller.From(ctx).AccountID, m.shop.Carts.Remove(ctx, skuIDs))
}

func (payload) Cart(ctx context.Context, p *model.Payload) (*cart.Cart, error) {
	return loaders.From(ctx).Cart(ctx, p.Subject)
}
