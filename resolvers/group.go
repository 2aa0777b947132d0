package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/reservations"
)

const defaultOpenGroups = 10

type (
	groupBuy root
	group    struct{}
)

func (query) GroupBuy(ctx context.Context, id string) (*groups.Offer, error) {
	return loaders.One(ctx, loaders.From(ctx).LoadVisibleOffers, ids.GroupBuy.Parse(id), cache.Asked)
}

func (query) Group(ctx context.Context, id string) (*groups.Group, error) {
	return loaders.One(ctx, loaders.From(ctx).Groups, ids.Group.Parse(id), cache.Asked)
}

func (sku) GroupBuy(ctx context.Context, s *catalog.Sku) (*groups.Offer, error) {
	return loaders.From(ctx).CurrentOfferOf(ctx, s)
}

func (groupBuy) Sku(ctx context.Context, offer *groups.Offer) (*catalog.Sku, error) {
	return loaders.From(ctx).SkuOfOffer(ctx, offer)
}

func (r groupBuy) Price(_ context.Context, offer *groups.Offer) (*money.Money, error) {
	return r.shop.Currency.Money(offer.Price), nil
}

func (groupBuy) OpenGroups(ctx context.Context, offer *groups.Offer, first *int) ([]*groups.Group, error) {
	count := or(first, defaultOpenGroups)
	if count < 1 || count > groups.MaxOpen {
		return nil, fault.New(fault.BadUserInput, "`first` must be from 1 to %d.", groups.MaxOpen)
	}
	return loaders.From(ctx).JoinableIn(ctx, offer, count)
}

func (group) GroupBuy(ctx context.Context, g *groups.Group) (*groups.Offer, error) {
	return loaders.From(ctx).OfferOf(ctx, g)
}

func (group) Members(ctx context.Context, g *groups.Group) ([]*accounts.Author, error) {
	return loaders.From(ctx).MembersOf(ctx, g)
}

func (group) ViewerReservation(ctx context.Context, g *groups.Group) (*reservations.Reservation, error) {
	return loaders.From(ctx).SeatIn(ctx, g)
}

func (m mutation) CreateGroupBuy(ctx context.Context, input groups.Terms) (*model.Payload, error) {
	return wrote(m.shop.Groups.Create(ctx, input))
}

func (m mutation) EndGroupBuy(ctx context.Context, id string) (*model.Payload, error) {
	return wrote(m.shop.Groups.End(ctx, id))
}

func (m mutation) JoinGroup(ctx context.Context, input reservations.Joining) (*model.Payload, error) {
	return reserved(m.shop.Reservations.Join(ctx, input))
}

func (payload) GroupBuy(ctx context.Context, p *model.Payload) (*groups.Offer, error) {
	return loaders.One(ctx, loaders.From(ctx).Offers, p.Subject, cache.Referenced)
}

func (payload) Group(ctx context.Context, p *model.Payload) (*groups.Group, error) {
	if p.Reservation == nil {
		return nil, nil
	}
	return loaders.From(ctx).GroupOf(ctx, p.Reservation)
}
