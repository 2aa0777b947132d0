package loaders

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/reservations"
)

// Reservations returns those that the caller may see, as they stand now, with nil for the rest.
func (l *Loaders) Reservations(ctx context.Context, ids []int64, trust cache.Trust) ([]*reservations.Reservation, error) {
	who := caller.From(ctx)
	if who.IsGuest() {
		return make([]*reservations.Reservation, len(ids)), nil
	}
	if who.IsAdmin { // An order system can hear of a reservation before its writer has removed an absent mark.
		trust = cache.Referenced
	}
	found, err := l.ordering().reservations.LoadMany(ctx, ids, trust)
	if err != nil {
		return nil, err
	}
	groupIDs := make([]int64, len(found))
	for i, r := range found {
		if r != nil && r.VisibleTo(who) {
			groupIDs[i] = r.SeatedIn()
		} else {
			found[i] = nil
		}
	}
	theirGroups, err := l.orders.loadGroups(ctx, groupIDs, cache.Referenced)
	if err != nil {
		return nil, err
	}
	if err := l.shop.Reservations.BringUpToDate(ctx, found, theirGroups); err != nil {
		return nil, err
	}
	l.orders.metReservations.add(found...)
	return found, nil
}

// Expect says that a page will be rendered, so that its own groups are used and
// what else it refers to is fetched together.
func (l *Loaders) Expect(page *reservations.Page) {
	o := l.ordering()
	o.metReservations.add(page.Items...)
	o.metGroups.add(page.Groups...)
	for _, g := range page.Groups {
		if g != nil {
			o.listed[g.ID] = g
		}
	}
}

// BuyerOf returns a reservation's buyer.
func (l *Loaders) BuyerOf(ctx context.Context, r *reservations.Reservation) (*accounts.Author, error) {
	return l.personIn(ctx, r.BuyerID)
}

// ReferrerOf returns who earns a line's commission, or nil.
func (l *Loaders) ReferrerOf(ctx context.Context, line *reservations.Line) (*accounts.Author, error) {
	return l.personIn(ctx, line.ReferrerID)
}

func (l *Loaders) personIn(ctx context.Context, accountID int64) (*accounts.Author, error) {
	var people []int64
	for _, r := range l.ordering().metReservations.newTo(&l.Authors) {
		people = append(people, r.BuyerID)
		for _, line := range r.Lines {
			people = append(people, line.ReferrerID)
		}
	}
	return loadWith(ctx, &l.Authors, accountID, people)
}

// SkuOfLine returns a line's product.
func (l *Loaders) SkuOfLine(ctx context.Context, line *reservations.Line) (*catalog.Sku, error) {
	var skuIDs []int64
	for _, r := range l.ordering().metReservations.newTo(&l.Skus) {
		for _, line := range r.Lines {
			skuIDs = append(skuIDs, line.SkuID)
		}
	}
	return loadWith(ctx, &l.Skus, line.SkuID, skuIDs)
}

// GroupOf returns the group that a reservation is for, or nil.
func (l *Loaders) GroupOf(ctx context.Context, r *reservations.Reservation) (*groups.Group, error) {
	o := l.ordering()
	var groupIDs []int64
	for _, other := range o.metReservations.newTo(&o.groups) {
		if o.listed[other.GroupID] == nil {
			groupIDs = append(groupIDs, other.GroupID)
		}
	}
	if err := o.metGroups.fetch(ctx, &o.groups, groupIDs); err != nil {
		return nil, err
	}
	return One(ctx, l.Groups, r.GroupID, cache.Referenced)
}
