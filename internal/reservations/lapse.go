package reservations

import (
	"context"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent/group"
	"github.com/larder/larder/ent/reservation"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/worker"
)

// Lapsing is the job that expires holds and fails groups. It needs only the database.
func (r *Reservations) Lapsing() worker.Job {
	return worker.Job{Name: "lapse-reservations", Every: 500 * time.Millisecond, Run: func(ctx context.Context) error {
		const limit = 1000
		for client, now := r.shop.DB.Write, clock.Now(ctx); ; {
			holds, err := client.Reservation.Query().Where(reservation.Status(string(Held)), reservation.ExpiresAtLTE(now)).Limit(limit).IDs(ctx)
			if err != nil {
				return err
			}
			unfilled, err := client.Group.Query().Where(group.Status(string(groups.Open)), group.ExpiresAtLTE(now)).Limit(limit).IDs(ctx)
			if err != nil || len(holds)+len(unfilled) == 0 {
				return err
			}
			if err := r.review(ctx, needs{reservationIDs: holds, groupIDs: unfilled}, func(*ledger) {}); err != nil || max(len(holds), len(unfilled)) < limit {
				return err
			}
		}
	}}
}

// review is a step that decides nothing: opening the ledger ends what is overdue.
func (r *Reservations) review(ctx context.Context, n needs, look func(*ledger)) error {
	cache.RecorderOf(ctx).Spoil()
	_, err := r.take(ctx, &step{needs: n, decide: func(l *ledger) (*Reservation, error) {
		look(l)
		return nil, nil
	}})
	return err
}

// BringUpToDate replaces each reservation that is overdue with what became of
// it. A reader who comes before the worker thus records the expiry, and nobody
// is shown one that a confirmation could still overtake. Each comes with its
// group, and either may be nil.
func (r *Reservations) BringUpToDate(ctx context.Context, some []*Reservation, theirGroups []*groups.Group) error {
	var overdue needs
	places := map[int]int64{}
	for i, v := range some {
		if v != nil && v.Overdue(ctx, theirGroups[i]) {
			overdue.reservationIDs, places[i] = append(overdue.reservationIDs, v.ID), v.ID
		}
	}
	if len(places) == 0 {
		return nil
	}
	return r.review(ctx, overdue, func(l *ledger) {
		for i, id := range places {
			some[i] = l.reservations[id]
		}
	})
}

// BringGroupsUpToDate is [Reservations.BringUpToDate] for groups.
func (r *Reservations) BringGroupsUpToDate(ctx context.Context, some []*groups.Group) error {
	var overdue needs
	places := map[int]int64{}
	for i, g := range some {
		if g != nil && g.Overdue(ctx) {
			overdue.groupIDs, places[i] = append(overdue.groupIDs, g.ID), g.ID
		}
	}
	if len(places) == 0 {
		return nil
	}
	return r.review(ctx, overdue, func(l *ledger) {
		for i, id := range places {
			some[i] = l.groups[id]
		}
	})
}
