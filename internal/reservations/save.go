package reservations

import (
	"context"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/reservation"
	"github.com/larder/larder/internal/database"
)

// save writes what the steps changed, and nothing if they were all refused.
func (l *ledger) save(ctx context.Context) error {
	if err := l.invalidateLimitedSkus(ctx); err != nil {
		return err
	}
	if err := l.shop.Groups.Store(ctx, l.tx, inOrder(l.changedGroups)); err != nil || len(l.changes) == 0 {
		return err
	}
	if err := l.saveReservations(ctx); err != nil {
		return err
	}
	if err := l.shop.Stock.Store(ctx, l.tx, inOrder(l.changedLevels)); err != nil {
		return err
	}
	if err := l.shop.Carts.TakeOut(ctx, l.tx, l.paidFromCarts); err != nil {
		return err
	}
	if err := l.tx.Announcement.Create().SetChanges(l.changes).SetCreatedAt(l.now).Exec(ctx); err != nil {
		return err
	}
	n := l.numbers
	return l.tx.Ledger.Update().SetLastReservation(n.LastReservation).SetLastGroup(n.LastGroup).SetLastChange(n.LastChange).Exec(ctx)
}

func (l *ledger) saveReservations(ctx context.Context) error {
	var made, changed []*Reservation
	for _, change := range l.changes {
		r := l.reservations[change.ReservationID]
		if r.LastChange != change.Number {
			continue
		}
		l.tx.Changed(l.ByID.Key(r.ID))
		if _, isNew := l.requests[r.ID]; isNew {
			made = append(made, r)
		} else {
			changed = append(changed, r)
		}
	}
	if len(made) > 0 {
		if err := l.rowsOf(made).Exec(ctx); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(changed, database.RowsPerStatement) {
		err := l.rowsOf(some).OnConflictColumns(reservation.FieldID).Update(func(u *ent.ReservationUpsert) {
			u.UpdateStatus().UpdateExtended().UpdateLastChange().UpdateUpdatedAt().UpdateExpiresAt()
		}).Exec(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) rowsOf(some []*Reservation) *ent.ReservationCreateBulk {
	return l.tx.Reservation.MapCreateBulk(some, func(c *ent.ReservationCreate, i int) {
		r := some[i]
		request := l.requests[r.ID] // Empty for a row that exists, which keeps its own.
		c.SetID(r.ID).SetBuyerID(r.BuyerID).SetStatus(string(r.Status)).SetLines(r.Lines).SetGroupID(r.GroupID).SetFromCart(r.FromCart).
			SetExtended(r.Extended).SetKeyHash(request.Key).SetInputHash(request.Input).SetLastChange(r.LastChange).
			SetCreatedAt(r.CreatedAt).SetUpdatedAt(r.UpdatedAt).SetExpiresAt(r.ExpiresAt)
	})
}
