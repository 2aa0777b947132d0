// Package column has the values that are stored as JSON inside a row. Their
// JSON names are a stored format: changing one needs a migration.
package column

import (
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/money"
)

// Food is an ingredient.
type Food struct {
	Name   string  `json:"name"`
	Amount string  `json:"amount"`
	Tag    *string `json:"tag"`
}

// Step is one instruction.
type Step struct {
	Text     string  `json:"text"`
	ImageURL *string `json:"imageUrl"`
}

// CartLine is one product in a cart.
type CartLine struct {
	SkuID    int64 `json:"skuId"`
	Quantity int   `json:"quantity"`
	Selected bool  `json:"selected"`
	// ReferrerID is the account that led the buyer here, or 0.
	ReferrerID int64 `json:"referrerId,omitempty"`
}

// ReservationLine is one product in a reservation, on the terms of the moment it was made.
type ReservationLine struct {
	SkuID        int64        `json:"skuId"`
	Quantity     int          `json:"quantity"`
	FreeQuantity int          `json:"freeQuantity,omitempty"`
	UnitPrice    money.Amount `json:"unitPrice"`
	ReferrerID   int64        `json:"referrerId,omitempty"`
}

// Units is how many the line takes from stock.
func (l ReservationLine) Units() int { return l.Quantity + l.FreeQuantity }

// Subtotal is what the line costs.
func (l ReservationLine) Subtotal() money.Amount { return l.UnitPrice * money.Amount(l.Quantity) }

// Seat is a place in a group that is held or paid for.
type Seat struct {
	ReservationID int64         `json:"reservationId"`
	BuyerID       int64         `json:"buyerId"`
	Paid          bool          `json:"paid"`
	HeldUntil     clock.Instant `json:"heldUntil"`
}

// ReservationChange is a reservation as one change left it.
type ReservationChange struct {
	Number        int64  `json:"number"`
	ReservationID int64  `json:"id"`
	Status        string `json:"status"`
	// Previous is the status before, and empty for a new reservation.
	Previous string `json:"previous,omitempty"`
}
