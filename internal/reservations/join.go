package reservations

import (
	"context"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/shares"
	"github.com/larder/larder/internal/text"
)

// Joining is the API's JoinGroupInput.
type Joining struct {
	GroupBuyID     string
	GroupID        *string
	ShareCode      *string
	IdempotencyKey string
}

// Join holds a seat for the caller, and one unit at the offer's price. Without a group, it opens one.
func (r *Reservations) Join(ctx context.Context, in Joining) (*Reservation, error) {
	n, err := needsOf(ctx, text.Input(), "joinGroup", in.IdempotencyKey, in.GroupBuyID, in.GroupID, in.ShareCode)
	if err != nil {
		return nil, err
	}
	offer, err := r.shop.Groups.Offers.Get(ctx, ids.GroupBuy.Parse(in.GroupBuyID))
	if err != nil {
		return nil, err
	} else if offer == nil {
		return r.turnAway(ctx, n, errNoOffer)
	}
	product, err := r.shop.Catalog.Skus.Get(ctx, offer.SkuID)
	if err != nil {
		return nil, err
	} else if !offer.IsVisible(ctx, product) {
		return r.turnAway(ctx, n, errNoOffer)
	}
	referrerID, err := r.sharerOf(ctx, in.ShareCode)
	if err != nil {
		return r.turnAway(ctx, n, err)
	}
	o := order{items: []item{{offer.SkuID, 1, referrerID, noLine}}, offerPrice: &offer.Price}
	if in.GroupID == nil && offer.IsOpen(ctx) { // Otherwise there may be a better reason to give.
		if err := r.screen(ctx, o); err != nil {
			return r.turnAway(ctx, n, err)
		}
	}

	n.offerID, n.referrerIDs = offer.ID, []int64{referrerID}
	if in.GroupID != nil {
		n.groupIDs = []int64{ids.Group.Parse(*in.GroupID)}
	}
	return r.once(ctx, n, func(l *ledger) (*Reservation, error) {
		g, err := l.groupFor(n)
		if err != nil {
			return nil, err
		}
		lines, err := l.admit(n.buyerID, o)
		if err != nil {
			return nil, err
		}
		if g.ID == 0 {
			l.numbers.LastGroup++
			g.ID, l.groups[l.numbers.LastGroup] = l.numbers.LastGroup, g
		}
		return l.hold(n, lines, g.ID), nil
	})
}

var errNoOffer = fault.Refuse(fault.NotFound, "input.groupBuyId", "There is no such group buy.")

func (r *Reservations) sharerOf(ctx context.Context, code *string) (int64, error) {
	if code == nil {
		return 0, nil
	}
	share, err := r.shop.Shares.ByCode.Get(ctx, shares.Code(*code))
	if err != nil {
		return 0, err
	} else if share == nil {
		return 0, fault.Refuse(fault.NotFound, "input.shareCode", "There is no such share.")
	}
	return share.AccountID, nil
}

// groupFor returns a group with a seat for the buyer: the one asked for, or else a new one that has no id yet.
func (l *ledger) groupFor(n needs) (*groups.Group, error) {
	offer := l.offers[n.offerID]
	switch {
	case offer == nil:
		return nil, errNoOffer
	case n.groupIDs == nil && l.openOffers[offer.ID]:
		return &groups.Group{OfferID: offer.ID, Status: groups.Open, FreeSeats: offer.Seats, ExpiresAt: l.now.Add(offer.GroupTime)}, nil
	case n.groupIDs == nil:
		l.tx.Saw(l.shop.Groups.KeysOfOffer(offer)...)
		return nil, fault.Refuse(fault.Closed, "input.groupBuyId", "The group buy has not started, or has ended.")
	}
	switch g := l.groups[n.groupIDs[0]]; {
	case g == nil || g.OfferID != offer.ID:
		return nil, fault.Refuse(fault.NotFound, "input.groupId", "The group buy has no such group.")
	case g.Status != groups.Open:
		return nil, fault.Refuse(fault.Closed, "input.groupId", "The group has ended.")
	case g.ReservationOf(n.buyerID) != 0:
		return nil, fault.Refuse(fault.LimitReached, "input.groupId", "You already have a seat in this group.")
	case g.FreeSeats == 0:
		return nil, fault.Refuse(fault.LimitReached, "input.groupId", "Every seat in this group is taken.")
	default:
		return g, nil
	}
}
