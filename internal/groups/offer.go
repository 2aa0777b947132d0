package groups

import (
	"cmp"
	"context"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/groupbuy"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

const (
	minSeats, maxSeats               = 2, 100
	minGroupSeconds, maxGroupSeconds = 2, 365 * 24 * 60 * 60
)

// Offer is the API's GroupBuy.
type Offer struct {
	ID    int64
	SkuID int64
	Price money.Amount
	Seats int
	// GroupTime is how long a group has to fill.
	GroupTime        time.Duration
	Ended            bool
	StartsAt, EndsAt clock.Instant
}

// NodeID is the id in the API.
func (o *Offer) NodeID() string { return ids.GroupBuy.Format(o.ID) }

// IsOpen reports whether a new group can open now.
func (o *Offer) IsOpen(ctx context.Context) bool {
	return !o.Ended && clock.Before(ctx, o.EndsAt) && !clock.Before(ctx, o.StartsAt)
}

// IsVisible reports whether the caller may see the offer, given its product. Like
// [catalog.Sku.IsVisible], it reads the caller only if the offer is not public.
func (o *Offer) IsVisible(ctx context.Context, product *catalog.Sku) bool {
	isCanceled := o.StartsAt == o.EndsAt // [Groups.End] sets both for an offer that has not started.
	hasStarted := !isCanceled && !clock.Before(ctx, o.StartsAt)
	return (hasStarted && product != nil && product.WasOnSale) || caller.From(ctx).IsAdmin
}

func offerOf(row *ent.GroupBuy) (int64, *Offer) {
	return row.ID, &Offer{row.ID, row.SkuID, row.Price, row.Seats, time.Duration(row.GroupSeconds) * time.Second, row.Ended, row.StartsAt, row.EndsAt}
}

// Schedule is a product's offers, newest first.
type Schedule []Offer

// Current returns the newest offer that is open now, or nil.
func (s Schedule) Current(ctx context.Context) *Offer {
	for i := range s {
		if s[i].IsOpen(ctx) {
			return &s[i]
		}
	}
	return nil
}

// Terms is the API's CreateGroupBuyInput.
type Terms struct {
	SkuID            string
	Price            money.Decimal
	Seats            int
	StartsAt, EndsAt clock.Instant
	GroupSeconds     int
}

// Create lets an admin make an offer, and returns its id.
func (g *Groups) Create(ctx context.Context, in Terms) (int64, error) {
	if _, err := caller.Admin(ctx); err != nil {
		return 0, err
	}
	form, skuID := text.Input(), ids.Sku.Parse(in.SkuID)
	price, err := g.currency.ParsePrice(in.Price)
	if err != nil {
		form.Refuse(fault.Invalid, "price", "%v", err)
	}
	form.Range("seats", in.Seats, minSeats, maxSeats)
	form.Range("groupSeconds", in.GroupSeconds, minGroupSeconds, maxGroupSeconds)
	if in.EndsAt <= in.StartsAt {
		form.Refuse(fault.Invalid, "endsAt", "must be after startsAt")
	}
	if form.Err() != nil {
		return 0, form.Err()
	}
	return worker.Result(ctx, g.outbox, func(ctx context.Context, tx *worker.Tx) (int64, error) {
		if err := g.lockSchedule(ctx, tx, skuID, price); err != nil {
			return 0, err
		}
		row, err := tx.GroupBuy.Create().SetSkuID(skuID).SetPrice(price).SetSeats(in.Seats).SetGroupSeconds(in.GroupSeconds).
			SetEnded(false).SetStartsAt(in.StartsAt).SetEndsAt(in.EndsAt).Save(ctx)
		if err != nil {
			return 0, err
		}
		id, offer := offerOf(row)
		tx.Changed(g.KeysOfOffer(offer)...)
		return id, nil
	})
}

// lockSchedule locks a product, and refuses unless it has room for another offer and costs at least price.
func (g *Groups) lockSchedule(ctx context.Context, tx *worker.Tx, skuID int64, price money.Amount) error {
	products, err := catalog.LockTerms(ctx, tx, []int64{skuID})
	if err != nil {
		return err
	}
	switch product := products[skuID]; {
	case product == nil:
		return fault.Refuse(fault.NotFound, "input.skuId", "There is no such product.")
	case price > product.Price:
		return cmp.Or(tx.Follows(ctx, product.NodeID()),
			fault.Refuse(fault.Invalid, "input.price", "price must be at most the product's price, %s.", g.currency.Format(product.Price)))
	}
	unfinished, err := tx.GroupBuy.Query().Where(groupbuy.SkuID(skuID), groupbuy.Ended(false), groupbuy.EndsAtGT(clock.Now(ctx))).Count(ctx)
	if err != nil || unfinished < maxScheduled {
		return err
	}
	tx.Saw(g.Schedules.Key(skuID))
	return fault.Refuse(fault.LimitReached, "input.skuId", "A product can have %d group buys that are open or yet to start. End one first.", maxScheduled)
}

// End lets an admin keep new groups from opening, and returns the offer's id. It is safe to repeat.
func (g *Groups) End(ctx context.Context, nodeID string) (int64, error) {
	if _, err := caller.Admin(ctx); err != nil {
		return 0, err
	}
	id := ids.GroupBuy.Parse(nodeID)
	return worker.Result(ctx, g.outbox, func(ctx context.Context, tx *worker.Tx) (int64, error) {
		offers, err := LockOffers(ctx, tx, []int64{id})
		if err != nil {
			return 0, err
		}
		offer := offers[id]
		if offer == nil {
			return 0, fault.Refuse(fault.NotFound, "id", "There is no such group buy.")
		}
		if tx.Saw(g.KeysOfOffer(offer)...); offer.Ended {
			return id, nil
		}
		tx.Changed(g.KeysOfOffer(offer)...)
		now := clock.Now(ctx)
		return id, tx.GroupBuy.Update().Where(groupbuy.ID(id)).SetEnded(true).
			SetStartsAt(min(offer.StartsAt, now)).SetEndsAt(min(offer.EndsAt, now)).Exec(ctx)
	})
}

// LockOffers locks offers, in id order, so that none is ended before tx is.
func LockOffers(ctx context.Context, tx *worker.Tx, offerIDs []int64) (map[int64]*Offer, error) {
	rows, err := tx.GroupBuy.Query().Where(groupbuy.IDIn(offerIDs...), database.ForUpdate).Order(groupbuy.ByID()).All(ctx)
	return database.Index(rows, offerOf), err
}

// KeysOfOffer names the cached values that hold an offer.
func (g *Groups) KeysOfOffer(o *Offer) []cache.Key {
	return []cache.Key{g.Offers.Key(o.ID), g.Schedules.Key(o.SkuID)}
}
