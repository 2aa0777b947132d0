package reservations

import (
	"context"
	"maps"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/ent/reservation"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/worker"
)

// wanted is the needs of all the steps. It grows as rows are read that refer to others.
type wanted struct {
	reservationIDs, groupIDs, offerIDs, skuIDs, referrerIDs, buyerIDs, cartIDs []int64
	keyHashes                                                                  []string
}

func wantedBy(steps []*step) *wanted {
	w := &wanted{}
	for _, s := range steps {
		w.reservationIDs, w.groupIDs = append(w.reservationIDs, s.reservationIDs...), append(w.groupIDs, s.groupIDs...)
		w.skuIDs, w.referrerIDs = append(w.skuIDs, s.skuIDs...), append(w.referrerIDs, s.referrerIDs...)
		w.offerIDs = append(w.offerIDs, s.offerID)
		if s.buyerID != 0 {
			w.buyerIDs, w.keyHashes = append(w.buyerIDs, s.buyerID), append(w.keyHashes, s.request.Key)
		}
		if s.cart {
			w.cartIDs = append(w.cartIDs, s.buyerID)
		}
	}
	return w
}

// open locks the ledger, and then offers, products and stock, each in id order.
func (r *Reservations) open(ctx context.Context, tx *worker.Tx, steps []*step) (*ledger, error) {
	numbers, err := tx.Ledger.Query().Where(database.ForUpdate).Only(ctx)
	if err != nil {
		return nil, err
	}
	l := &ledger{
		Reservations: r, tx: tx, numbers: numbers, now: clock.Now(ctx),
		requests: make(map[int64]receipt.Fingerprint, len(steps)), changedLevels: map[int64]*stock.Level{},
		changedGroups: map[int64]*groups.Group{}, paidFromCarts: map[int64][]Line{},
		byBuyer: map[int64]map[int64]*Reservation{}, limitedSkuIDs: map[int64]bool{},
	}
	w := wantedBy(steps)
	for _, part := range []func(context.Context, *wanted) error{
		l.readReceipts, l.readCarts, l.readReferrers, l.readReservations, l.lockOffers, l.lockProducts,
	} {
		if err := part(ctx, w); err != nil {
			return nil, err
		}
	}
	return l, l.loadBuyerReservations(ctx, steps)
}

func (l *ledger) readReceipts(ctx context.Context, w *wanted) (err error) {
	l.receipts, err = findReceipts(ctx, l.tx.Client, w.keyHashes)
	for _, e := range l.receipts {
		w.reservationIDs = append(w.reservationIDs, e.reservationID)
	}
	return err
}

func findReceipts(ctx context.Context, client *ent.Client, keyHashes []string) (map[string]earlier, error) {
	if len(keyHashes) == 0 {
		return map[string]earlier{}, nil
	}
	rows, err := client.Reservation.Query().Where(reservation.KeyHashIn(keyHashes...)).Select(reservation.FieldKeyHash, reservation.FieldInputHash).All(ctx)
	return database.Index(rows, func(row *ent.Reservation) (string, earlier) { return row.KeyHash, earlier{row.ID, row.InputHash} }), err
}

func (l *ledger) readCarts(ctx context.Context, w *wanted) (err error) {
	l.carts, err = database.ReadAll(w.cartIDs, func(ids []int64) (map[int64]*cart.Contents, error) { return cart.Read(ctx, l.tx.Client, ids) })
	for _, contents := range l.carts {
		for _, it := range selectedIn(*contents) {
			w.skuIDs, w.referrerIDs = append(w.skuIDs, it.skuID), append(w.referrerIDs, it.referrerID)
		}
	}
	return err
}

func (l *ledger) readReferrers(ctx context.Context, w *wanted) (err error) {
	l.deleted, err = database.ReadAll(w.referrerIDs, func(ids []int64) (map[int64]bool, error) {
		deleted, err := l.tx.Account.Query().Where(account.IDIn(ids...), account.Deleted(true)).IDs(ctx)
		return database.Index(deleted, func(id int64) (int64, bool) { return id, true }), err
	})
	return err
}

// readReservations also reads their groups, and the other reservations in those.
func (l *ledger) readReservations(ctx context.Context, w *wanted) (err error) {
	some := func(ids []int64) (map[int64]*Reservation, error) { return read(ctx, l.tx.Client, ids) }
	if l.reservations, err = database.ReadAll(w.reservationIDs, some); err != nil {
		return err
	}
	for _, r := range l.reservations {
		w.groupIDs = append(w.groupIDs, r.GroupID)
	}
	l.groups, err = database.ReadAll(w.groupIDs, func(ids []int64) (map[int64]*groups.Group, error) { return groups.Read(ctx, l.tx.Client, ids) })
	if err != nil {
		return err
	}
	var seated []int64
	for _, g := range l.groups {
		l.tx.Saw(l.shop.Groups.KeysOf(g)...)
		for _, seat := range g.Seats {
			seated = append(seated, seat.ReservationID)
		}
	}
	others, err := database.ReadAll(seated, some)
	maps.Copy(l.reservations, others)
	for _, r := range l.reservations {
		if l.tx.Saw(l.ByID.Key(r.ID)); r.FromCart {
			l.tx.Saw(l.shop.Carts.Contents.Key(r.BuyerID))
		}
		for _, line := range r.Lines {
			w.skuIDs = append(w.skuIDs, line.SkuID)
		}
	}
	return err
}

func (l *ledger) lockOffers(ctx context.Context, w *wanted) (err error) {
	l.offers, err = database.ReadAll(w.offerIDs, func(ids []int64) (map[int64]*groups.Offer, error) { return groups.LockOffers(ctx, l.tx, ids) })
	l.openOffers = map[int64]bool{}
	for id, offer := range l.offers {
		l.openOffers[id], w.skuIDs = offer.IsOpen(ctx), append(w.skuIDs, offer.SkuID)
	}
	return err
}

func (l *ledger) lockProducts(ctx context.Context, w *wanted) (err error) {
	l.skus, err = database.ReadAll(w.skuIDs, func(ids []int64) (map[int64]*catalog.Sku, error) { return catalog.LockTerms(ctx, l.tx, ids) })
	if err != nil {
		return err
	}
	l.levels, err = database.ReadAll(w.skuIDs, func(ids []int64) (map[int64]*stock.Level, error) { return l.shop.Stock.Lock(ctx, l.tx, ids) })
	return err
}
