package reservations

import (
	"context"

	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/worker"
)

// step is one caller's part of a transaction.
type step struct {
	needs
	// decide may run more than once, as its transaction may. If it refuses, it must have changed nothing.
	decide func(*ledger) (*Reservation, error)

	result  *Reservation
	refusal error
}

// needs is what the ledger must hold for a step. Whatever these refer to comes with them.
type needs struct {
	reservationIDs, groupIDs, skuIDs, referrerIDs []int64
	offerID                                       int64

	// The rest are for a step that makes a reservation.
	buyerID int64
	cart    bool
	request receipt.Fingerprint
}

// take queues a step and returns its outcome. A refusal may come with a reservation.
func (r *Reservations) take(ctx context.Context, s *step) (*Reservation, error) {
	if err := r.steps.Do(ctx, s); err != nil {
		return nil, err
	}
	return s.result, s.refusal
}

func (r *Reservations) commit(ctx context.Context, steps []*step) error {
	// A restore or a failover may have set the ledger back a moment ago, before any monitor could notice.
	issued, _ := r.shop.Outbox.History().Marks(ctx) // Without Redis there is only the ledger to go by.
	return r.shop.Outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		l, err := r.open(ctx, tx, steps)
		if err != nil {
			return err
		}
		issued.Raise(l.numbers)
		l.lapse()
		for _, s := range steps {
			s.result, s.refusal = s.decide(l)
		}
		if len(l.changes) > 0 {
			tx.RecordIssued(history.OfLedger(l.numbers))
		}
		return l.save(ctx)
	})
}
