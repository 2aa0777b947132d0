package loaders

import (
	"context"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/groups"
)

// Offers returns offers, with nil where there is none.
func (l *Loaders) Offers(ctx context.Context, ids []int64, trust cache.Trust) ([]*groups.Offer, error) {
	found, err := l.ordering().offers.LoadMany(ctx, ids, trust)
	l.orders.metOffers.add(found...)
	return found, err
}

// CurrentOfferOf returns the offer of a product that is open now, or nil.
func (l *Loaders) CurrentOfferOf(ctx context.Context, s *catalog.Sku) (*groups.Offer, error) {
	o := l.ordering()
	var skuIDs []int64
	for _, sibling := range l.Skus.siblings(s.ID, &o.schedules) {
		skuIDs = append(skuIDs, sibling.ID)
	}
	schedules, err := o.schedules.lookAhead(ctx, skuIDs, cache.Referenced)
	if err != nil {
		return nil, err
	}
	for _, schedule := range schedules {
		o.metOffers.add(schedule.Current(ctx))
	}
	schedule, err := o.schedules.Load(ctx, s.ID, cache.Referenced)
	if err != nil {
		return nil, err
	}
	return schedule.Current(ctx), nil
}

// SkuOfOffer returns an offer's product.
func (l *Loaders) SkuOfOffer(ctx context.Context, offer *groups.Offer) (*catalog.Sku, error) {
	var skuIDs []int64
	for _, other := range l.ordering().metOffers.newTo(&l.Skus) {
		skuIDs = append(skuIDs, other.SkuID)
	}
	return loadWith(ctx, &l.Skus, offer.SkuID, skuIDs)
}

// JoinableIn returns an offer's first groups with a free seat, fullest first.
func (l *Loaders) JoinableIn(ctx context.Context, offer *groups.Offer, first int) ([]*groups.Group, error) {
	o := l.ordering()
	var offerIDs, groupIDs []int64
	for _, other := range o.metOffers.newTo(first) {
		offerIDs = append(offerIDs, other.ID)
	}
	others, err := o.joinable.lookAhead(ctx, offerIDs, cache.Referenced)
	if err != nil {
		return nil, err
	}
	for _, ids := range others {
		groupIDs = append(groupIDs, (*ids)[:min(first, len(*ids))]...)
	}
	if err := o.metGroups.fetch(ctx, &o.groups, groupIDs); err != nil {
		return nil, err
	}

	own, err := o.joinable.Load(ctx, offer.ID, cache.Referenced)
	if err != nil {
		return nil, err
	}
	var open []*groups.Group
	for rest := *own; len(rest) > 0 && len(open) < first; { // Some may have just ended.
		n := min(first-len(open), len(rest))
		found, err := l.Groups(ctx, rest[:n], cache.Referenced)
		if err != nil {
			return nil, err
		}
		rest, open = rest[n:], append(open, slices.DeleteFunc(found, func(g *groups.Group) bool { return g == nil || !g.Joinable() })...)
	}
	slices.SortFunc(open, groups.FullestFirst)
	return open, nil
}
