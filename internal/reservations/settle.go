package reservations

import (
	"context"
	"strings"

	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
)

// Extend lets an admin make a hold last at least until then, and keeps its buyer from releasing it.
func (r *Reservations) Extend(ctx context.Context, nodeID string, until clock.Instant) (*Reservation, error) {
	if _, err := caller.Admin(ctx); err != nil {
		return nil, err
	}
	return r.settle(ctx, nodeID, func(l *ledger, held *Reservation) (*Reservation, error) {
		switch {
		case held.Status != Held:
			return held, closed(held)
		case until <= l.now:
			return nil, fault.Refuse(fault.Invalid, "until", "until must be in the future.")
		case held.Extended && until <= held.ExpiresAt:
			return held, nil
		}
		next := *held
		next.Extended, next.ExpiresAt = true, max(until, held.ExpiresAt)
		return l.record(next), nil
	})
}

// Confirm lets an admin mark a hold as paid for. Too late, it refuses and returns the reservation too.
func (r *Reservations) Confirm(ctx context.Context, nodeID string) (*Reservation, error) {
	if _, err := caller.Admin(ctx); err != nil {
		return nil, err
	}
	return r.settle(ctx, nodeID, func(l *ledger, held *Reservation) (*Reservation, error) {
		switch held.Status {
		case Held:
			return l.setStatus(held, Confirmed), nil
		case Confirmed:
			return held, nil
		default:
			return held, closed(held)
		}
	})
}

// Release gives a reservation's units back, if it still has them.
func (r *Reservations) Release(ctx context.Context, nodeID string) (*Reservation, error) {
	who, err := caller.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	return r.settle(ctx, nodeID, func(l *ledger, held *Reservation) (*Reservation, error) {
		switch {
		case !held.VisibleTo(who):
			return nil, fault.New(fault.Forbidden, "Only its buyer or an admin may release a reservation.")
		case !held.Status.stands():
			return held, nil
		case !who.IsAdmin && (held.Extended || held.Status == Confirmed):
			return nil, fault.New(fault.Forbidden, "Once payment has started, only an admin may release a reservation.")
		}
		return l.setStatus(held, Released), nil
	})
}

func (r *Reservations) settle(ctx context.Context, nodeID string, decide func(*ledger, *Reservation) (*Reservation, error)) (*Reservation, error) {
	id := ids.Reservation.Parse(nodeID)
	return r.take(ctx, &step{needs: needs{reservationIDs: []int64{id}}, decide: func(l *ledger) (*Reservation, error) {
		if found := l.reservations[id]; found != nil {
			return decide(l, found)
		}
		return nil, fault.Refuse(fault.NotFound, "id", "There is no such reservation.")
	}})
}

func closed(r *Reservation) error {
	return fault.Refuse(fault.Closed, "id", "The reservation is already %s.", strings.ToLower(string(r.Status)))
}
