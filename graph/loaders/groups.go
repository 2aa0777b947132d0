package loaders

import (
	"cmp"
	"context"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/reservations"
)

// Groups returns groups as they stand now, with nil where there is none.
func (l *Loaders) Groups(ctx context.Context, ids []int64, trust cache.Trust) ([]*groups.Group, error) {
	found, err := l.ordering().loadGroups(ctx, ids, trust)
	if err == nil {
		err = l.shop.Reservations.BringGroupsUpToDate(ctx, found)
	}
	if err != nil {
		return nil, err
	}
	l.orders.metGroups.add(found...)
	return found, nil
}

// loadGroups asks the cache only for the groups that no page has brought.
func (o *orders) loadGroups(ctx context.Context, ids []int64, trust cache.Trust) ([]*groups.Group, error) {
	unlisted := slices.Clone(ids)
	for i, id := range ids {
		if o.listed[id] != nil {
			unlisted[i] = 0
		}
	}
	found, err := o.groups.LoadMany(ctx, unlisted, trust)
	for i := range found {
		found[i] = cmp.Or(found[i], o.listed[ids[i]])
	}
	return found, err
}

// MembersOf returns those who have a seat in a group.
func (l *Loaders) MembersOf(ctx context.Context, g *groups.Group) ([]*accounts.Author, error) {
	var people []int64
	for _, other := range l.ordering().metGroups.newTo(&l.Authors) {
		people = append(people, other.MemberIDs()...)
	}
	if err := l.Authors.fetch(ctx, people, cache.Referenced); err != nil {
		return nil, err
	}
	return l.Authors.LoadMany(ctx, g.MemberIDs(), cache.Referenced)
}

// SeatIn returns the caller's reservation in a group, or nil.
func (l *Loaders) SeatIn(ctx context.Context, g *groups.Group) (*reservations.Reservation, error) {
	o, accountID := l.ordering(), caller.From(ctx).AccountID
	var seats []int64
	for _, other := range o.metGroups.newTo(&o.reservations) {
		seats = append(seats, other.ReservationOf(accountID))
	}
	if err := o.metReservations.fetch(ctx, &o.reservations, seats); err != nil {
		return nil, err
	}
	return One(ctx, l.Reservations, g.ReservationOf(accountID), cache.Referenced)
}

// OfferOf returns the offer that a group takes up.
func (l *Loaders) OfferOf(ctx context.Context, g *groups.Group) (*groups.Offer, error) {
	o := l.ordering()
	var offerIDs []int64
	for _, other := range o.metGroups.newTo(&o.offers) {
		offerIDs = append(offerIDs, other.OfferID)
	}
	if err := o.metOffers.fetch(ctx, &o.offers, offerIDs); err != nil {
		return nil, err
	}
	return o.offers.Load(ctx, g.OfferID, cache.Referenced)
}
