package reservations

import (
	"maps"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/worker"
)

// ledger is one transaction's copy of the rows that its steps need. Only one
// is open at a time in the whole shop, so what it holds is exact.
type ledger struct {
	*Reservations
	tx      *worker.Tx
	now     clock.Instant
	numbers *ent.Ledger

	reservations map[int64]*Reservation
	receipts     map[string]earlier // by the hash of the key
	// byBuyer has the reservations that count towards each buyer's limits, by buyer id and reservation id.
	byBuyer    map[int64]map[int64]*Reservation
	carts      map[int64]*cart.Contents
	deleted    map[int64]bool // of the referrers
	groups     map[int64]*groups.Group
	offers     map[int64]*groups.Offer
	openOffers map[int64]bool
	skus       map[int64]*catalog.Sku
	levels     map[int64]*stock.Level

	// What there is to save.
	changes       []column.ReservationChange
	requests      map[int64]receipt.Fingerprint // of the new reservations
	changedLevels map[int64]*stock.Level
	changedGroups map[int64]*groups.Group
	paidFromCarts map[int64][]Line
	// limitedSkuIDs is the products whose unit limit rejected a step.
	limitedSkuIDs map[int64]bool
}

// earlier is what a key was first used for.
type earlier struct {
	reservationID int64
	inputHash     string
}

// record is the only way that a reservation changes, or begins. Its units, its
// seat and its buyer's limits follow from the difference in status, so
// nothing can move twice.
func (l *ledger) record(next Reservation) *Reservation {
	var previous Status
	if old := l.reservations[next.ID]; old != nil {
		previous = old.Status
	}
	if next.Status != previous {
		l.moveUnits(next.Lines, previous, next.Status)
	}
	if next.Status == Confirmed && next.FromCart {
		l.paidFromCarts[next.BuyerID] = append(l.paidFromCarts[next.BuyerID], next.Lines...)
	}
	if g := l.groups[next.GroupID]; g != nil {
		if l.changedGroups[g.ID] = g; next.Status.stands() {
			g.Take(column.Seat{ReservationID: next.ID, BuyerID: next.BuyerID, Paid: next.Status == Confirmed, HeldUntil: next.ExpiresAt})
		} else {
			g.Vacate(next.ID)
		}
	}

	l.numbers.LastChange++
	next.LastChange, next.UpdatedAt = l.numbers.LastChange, l.now
	l.changes = append(l.changes, column.ReservationChange{
		Number: next.LastChange, ReservationID: next.ID, Status: string(next.Status), Previous: string(previous),
	})
	l.reservations[next.ID] = &next
	l.indexByBuyer(&next)
	return &next
}

func (l *ledger) moveUnits(lines []Line, from, to Status) {
	for _, line := range lines {
		if level := l.levels[line.SkuID]; level != nil { // A product is gone only if its row was deleted by hand.
			*from.counter(level) -= line.Units()
			*to.counter(level) += line.Units()
			l.changedLevels[line.SkuID] = level
		}
	}
}

func (l *ledger) setStatus(r *Reservation, status Status) *Reservation {
	next := *r
	next.Status = status
	return l.record(next)
}

// lapse ends whatever has run out of time. It comes before the steps, so that
// none of them depends on how soon a worker noticed.
func (l *ledger) lapse() {
	for _, r := range inOrder(l.reservations) {
		// A hold that outlasted its group is released with the rest.
		if g := l.groups[r.GroupID]; r.Status == Held && r.ExpiresAt <= l.now && (g == nil || r.ExpiresAt < g.ExpiresAt) {
			l.setStatus(r, Expired)
		}
	}
	for _, g := range inOrder(l.groups) {
		if g.Status != groups.Open || l.now < g.ExpiresAt {
			continue
		}
		g.Status, l.changedGroups[g.ID] = groups.Failed, g
		for _, seat := range slices.Clone(g.Seats) {
			l.setStatus(l.reservations[seat.ReservationID], Released)
		}
	}
}

func inOrder[V any](byID map[int64]V) []V {
	values := make([]V, 0, len(byID))
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		values = append(values, byID[id])
	}
	return values
}
