package reservations

import (
	"context"
	"encoding/json"
	"time"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/announcement"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// Publisher is the topic of changes to reservations.
type Publisher interface {
	// Publish returns nil only when the broker has stored every body.
	Publish(ctx context.Context, bodies [][]byte) error
}

// message is the body of one change on the topic. docs/order-system.md describes it.
type message struct {
	Change         int64         `json:"change"`
	ReservationID  string        `json:"reservationId"`
	Status         string        `json:"status"`
	PreviousStatus *string       `json:"previousStatus"`
	At             clock.Instant `json:"at"`
}

// Announcing is the job that publishes each change, at least once. With no
// topic it drops them, after an hour in which a worker that has one may come first.
func (r *Reservations) Announcing(topic Publisher) worker.Job {
	if topic == nil {
		return worker.Job{Name: "prune-announcements", Every: time.Minute, Run: r.dropAnnouncements}
	}
	return worker.Job{Name: "announce-reservations", Every: 500 * time.Millisecond, Run: func(ctx context.Context) error {
		const limit = 50
		for table := r.shop.DB.Write.Announcement; ; {
			rows, err := table.Query().Order(announcement.ByID()).Limit(limit).All(ctx)
			if err != nil || len(rows) == 0 {
				return err
			}
			if err := publish(ctx, topic, rows); err != nil {
				return err
			}
			// Rows are added under the ledger's lock, so no lower id is yet to commit.
			if _, err := table.Delete().Where(announcement.IDLTE(rows[len(rows)-1].ID)).Exec(ctx); err != nil || len(rows) < limit {
				return err
			}
		}
	}}
}

func publish(ctx context.Context, topic Publisher, rows []*ent.Announcement) error {
	var bodies [][]byte
	for _, row := range rows {
		for _, c := range row.Changes {
			body, err := json.Marshal(message{c.Number, ids.Reservation.Format(c.ReservationID), c.Status, text.Optional(c.Previous), row.CreatedAt})
			if err != nil {
				return err
			}
			bodies = append(bodies, body)
		}
	}
	return topic.Publish(ctx, bodies)
}

// dropAnnouncements looks only at the first rows, since created_at has no index.
func (r *Reservations) dropAnnouncements(ctx context.Context) error {
	table, cutoff := r.shop.DB.Write.Announcement, clock.Now(ctx).Add(-time.Hour)
	return worker.DeleteInBatches(func(limit int) (old []int64, _ error) {
		rows, err := table.Query().Order(announcement.ByID()).Limit(limit).Select(announcement.FieldCreatedAt).All(ctx)
		for _, row := range rows {
			if row.CreatedAt < cutoff {
				old = append(old, row.ID)
			}
		}
		return old, err
	}, func(old []int64) (int, error) { return table.Delete().Where(announcement.IDIn(old...)).Exec(ctx) })
}
