package groups

import (
	"cmp"
	"context"
	"slices"

	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/ids"
)

// Status is the API's GroupStatus.
type Status string

// The statuses. They are stored.
const (
	Open   Status = "OPEN"
	Formed Status = "FORMED"
	Failed Status = "FAILED"
)

// Group is the buyers who take up an offer together.
type Group struct {
	ID      int64
	OfferID int64
	Status  Status
	// Seats has those that are held or paid for, in the order that they were taken.
	Seats     []column.Seat
	FreeSeats int
	ExpiresAt clock.Instant
}

// NodeID is the id in the API.
func (g *Group) NodeID() string { return ids.Group.Format(g.ID) }

// MemberIDs returns each seat's buyer.
func (g *Group) MemberIDs() []int64 {
	accountIDs := make([]int64, len(g.Seats))
	for i, seat := range g.Seats {
		accountIDs[i] = seat.BuyerID
	}
	return accountIDs
}

// ReservationOf returns the reservation with which an account has a seat, or 0.
func (g *Group) ReservationOf(accountID int64) int64 {
	for _, seat := range g.Seats {
		if seat.BuyerID == accountID {
			return seat.ReservationID
		}
	}
	return 0
}

// Overdue reports whether the time of the group, or of one of its holds, has run out unrecorded.
func (g *Group) Overdue(ctx context.Context) bool {
	if g.Status != Open {
		return false
	}
	due := g.ExpiresAt
	for _, seat := range g.Seats {
		if !seat.Paid {
			due = min(due, seat.HeldUntil)
		}
	}
	return !clock.Before(ctx, due)
}

// Take gives a free seat to a reservation, or updates the one that it has. The
// group forms when every seat is paid for.
func (g *Group) Take(seat column.Seat) {
	if i := g.indexOf(seat.ReservationID); i >= 0 {
		g.Seats[i] = seat
	} else {
		g.Seats, g.FreeSeats = append(g.Seats, seat), g.FreeSeats-1
	}
	if g.FreeSeats == 0 && !slices.ContainsFunc(g.Seats, func(s column.Seat) bool { return !s.Paid }) {
		g.Status = Formed
	}
}

// Vacate frees a reservation's seat. A group that has formed stays so.
func (g *Group) Vacate(reservationID int64) {
	if i := g.indexOf(reservationID); i >= 0 {
		g.Seats, g.FreeSeats = slices.Delete(g.Seats, i, i+1), g.FreeSeats+1
	}
}

func (g *Group) indexOf(reservationID int64) int {
	return slices.IndexFunc(g.Seats, func(s column.Seat) bool { return s.ReservationID == reservationID })
}

// Joinable reports whether it is open and has a free seat.
func (g *Group) Joinable() bool { return g.Status == Open && g.FreeSeats > 0 }

// FullestFirst orders the groups of one offer, with the older first among equals.
func FullestFirst(a, b *Group) int {
	return cmp.Or(cmp.Compare(a.FreeSeats, b.FreeSeats), cmp.Compare(a.ID, b.ID))
}
