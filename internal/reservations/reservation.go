package reservations

import (
	"context"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/stock"
)

// Status is the API's ReservationStatus.
type Status string

// The statuses. They are stored.
const (
	Held      Status = "HELD"
	Confirmed Status = "CONFIRMED"
	Released  Status = "RELEASED"
	Expired   Status = "EXPIRED"
)

// stands reports whether a reservation with this status has its units.
func (s Status) stands() bool { return s == Held || s == Confirmed }

// counter returns where the units of a reservation with this status are counted.
func (s Status) counter(level *stock.Level) *int {
	switch s {
	case Held:
		return &level.Reserved
	case Confirmed:
		return &level.Sold
	default:
		return &level.Available
	}
}

// Line is one product in a reservation.
type Line = column.ReservationLine

// Reservation is units set aside for a buyer. A value is never changed once it is shared.
type Reservation struct {
	ID      int64
	BuyerID int64
	Status  Status
	Lines   []Line
	// GroupID is 0 unless it is for a seat in a group.
	GroupID  int64
	FromCart bool
	// Extended means that payment has started, so that the buyer can no longer release it.
	Extended bool
	// LastChange is its place among all changes to reservations.
	LastChange                      int64
	CreatedAt, UpdatedAt, ExpiresAt clock.Instant
}

// NodeID is the id in the API.
func (r *Reservation) NodeID() string { return ids.Reservation.Format(r.ID) }

// Cost is the sum of its lines.
func (r *Reservation) Cost() money.Amount { return costOf(r.Lines) }

// VisibleTo reports whether the caller is its buyer or an admin.
func (r *Reservation) VisibleTo(who caller.Caller) bool {
	return who.IsAdmin || who.AccountID == r.BuyerID
}

// SeatedIn returns the id of the group in which it still has a seat, or 0.
func (r *Reservation) SeatedIn() int64 {
	if !r.Status.stands() {
		return 0
	}
	return r.GroupID
}

// Overdue reports whether its time, or that of its group, has run out without
// its status showing it. The group is nil if it has none.
func (r *Reservation) Overdue(ctx context.Context, g *groups.Group) bool {
	if g != nil && r.Status.stands() && (g.Status == groups.Failed || g.Overdue(ctx)) {
		return true
	}
	return r.Status == Held && !clock.Before(ctx, r.ExpiresAt)
}

func costOf(lines []Line) (total money.Amount) {
	for _, line := range lines {
		total += line.Subtotal()
	}
	return total
}

func reservationOf(row *ent.Reservation) (int64, *Reservation) {
	return row.ID, &Reservation{
		ID: row.ID, BuyerID: row.BuyerID, Status: Status(row.Status), Lines: row.Lines, GroupID: row.GroupID, FromCart: row.FromCart,
		Extended: row.Extended, LastChange: row.LastChange, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt, ExpiresAt: row.ExpiresAt,
	}
}
