package reservations

import (
	"context"
	"maps"
	"slices"

	"github.com/larder/larder/ent/group"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/ent/reservation"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
)

// The limits that keep one account from holding all of a shop's stock.
const (
	maxHolds = 50
	// maxHeldUnits is the paid units of one product that has no purchase limit.
	maxHeldUnits = 999
)

// loadBuyerReservations fills l.byBuyer with each buyer's unexpired holds. It reads confirmed
// reservations, which grow without bound, only for the buyers of a product with a purchase limit.
func (l *ledger) loadBuyerReservations(ctx context.Context, steps []*step) error {
	var buyerIDs, limitedBuyerIDs []int64
	for _, s := range steps {
		if buyerIDs = append(buyerIDs, s.buyerID); l.ordersLimitedSku(s.needs) {
			limitedBuyerIDs = append(limitedBuyerIDs, s.buyerID)
		}
	}
	held, err := l.queryByBuyer(ctx, buyerIDs, reservation.Status(string(Held)), reservation.ExpiresAtGT(l.now))
	if err != nil {
		return err
	}
	active, err := l.queryByBuyer(ctx, limitedBuyerIDs, reservation.Status(string(Confirmed)))
	if err != nil {
		return err
	}
	maps.Copy(active, held)

	// The seats of an expired group are released, even if no worker has recorded that yet.
	var groupIDs []int64
	for _, r := range active {
		groupIDs = append(groupIDs, r.GroupID)
	}
	isGroupExpired, err := database.ReadAll(groupIDs, func(groupIDs []int64) (map[int64]bool, error) {
		expiredIDs, err := l.tx.Group.Query().Where(group.IDIn(groupIDs...), group.Status(string(groups.Open)), group.ExpiresAtLTE(l.now)).IDs(ctx)
		return database.Index(expiredIDs, func(id int64) (int64, bool) { return id, true }), err
	})
	for _, r := range active {
		if !isGroupExpired[r.GroupID] {
			l.indexByBuyer(r)
		}
	}
	return err
}

// queryByBuyer reads only the columns that the limits need.
func (l *ledger) queryByBuyer(ctx context.Context, buyerIDs []int64, filters ...predicate.Reservation) (map[int64]*Reservation, error) {
	return database.ReadAll(buyerIDs, func(buyerIDs []int64) (map[int64]*Reservation, error) {
		rows, err := l.tx.Reservation.Query().Where(reservation.BuyerIDIn(buyerIDs...)).Where(filters...).
			Select(reservation.FieldBuyerID, reservation.FieldStatus, reservation.FieldLines, reservation.FieldGroupID).All(ctx)
		return database.Index(rows, reservationOf), err
	})
}

func (l *ledger) ordersLimitedSku(n needs) bool {
	skuIDs := n.skuIDs
	if offer := l.offers[n.offerID]; offer != nil {
		skuIDs = []int64{offer.SkuID}
	} else if n.cart {
		skuIDs = l.carts[n.buyerID].SkuIDs()
	}
	return slices.ContainsFunc(skuIDs, func(id int64) bool { return l.skus[id] != nil && l.skus[id].PurchaseLimit != nil })
}

func (l *ledger) indexByBuyer(r *Reservation) {
	if l.byBuyer[r.BuyerID] == nil {
		l.byBuyer[r.BuyerID] = map[int64]*Reservation{}
	}
	l.byBuyer[r.BuyerID][r.ID] = r
}

// checkLimits returns LIMIT_REACHED if o would exceed the buyer's limit on holds, or on the units of a product.
// All of o's products must exist.
func (l *ledger) checkLimits(buyerID int64, o order) error {
	holdCount, heldUnits, confirmedUnits := 0, map[int64]int{}, map[int64]int{}
	for _, r := range l.byBuyer[buyerID] {
		units := confirmedUnits
		if r.Status == Held {
			holdCount, units = holdCount+1, heldUnits
		} else if r.Status != Confirmed {
			continue
		}
		for _, line := range r.Lines {
			units[line.SkuID] += line.Quantity
		}
	}
	if holdCount >= maxHolds {
		return fault.Refuse(fault.LimitReached, "", "An account can have %d open holds. Pay for one or release it first.", maxHolds)
	}

	var userErrors fault.Refusals
	for i, it := range o.items {
		if quantityOf(o.items[:i], it.skuID) > 0 { // The product's first item was checked with the sum.
			continue
		}
		sku, requestedUnits := l.skus[it.skuID], quantityOf(o.items, it.skuID)
		limit, usedUnits, verb := maxHeldUnits, heldUnits[sku.ID], "hold"
		if sku.PurchaseLimit != nil {
			limit, usedUnits, verb = *sku.PurchaseLimit, usedUnits+confirmedUnits[sku.ID], "buy"
		}
		if usedUnits+requestedUnits > limit {
			l.limitedSkuIDs[sku.ID] = true
			userErrors.Add(fault.LimitReached, it.field("quantity"), "An account can %s at most %d units of %s. This one has %d and requests %d more.",
				verb, limit, sku.Title, usedUnits, requestedUnits)
		}
	}
	return userErrors.Err()
}

// invalidateLimitedSkus completes the invalidation of any stalled write that set a limit which rejected a step.
// Tx.Saw would instead evict the product at every rejection, throughout a flash sale.
func (l *ledger) invalidateLimitedSkus(ctx context.Context) error {
	for skuID := range l.limitedSkuIDs {
		if err := l.tx.Follows(ctx, ids.Sku.Format(skuID)); err != nil {
			return err
		}
		l.tx.About("") // This transaction does not write the product.
	}
	return nil
}
