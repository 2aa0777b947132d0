// Package reservations is the hand-over to an order system: it holds units for
// a buyer until they are paid for, given back or out of time.
//
//	HELD ──confirm──▶ CONFIRMED ──refund, or its group fails──▶ RELEASED
//	  ├───release, or its group fails─────────────────────────▶ RELEASED
//	  └───time runs out───────────────────────────────────────▶ EXPIRED
//
// Every change is a [step]. The steps that a process has waiting share one
// transaction, which locks the [ledger], reads what they need in bulk, decides
// them one by one in memory and writes the outcome in bulk. A crowd of buyers
// thus costs as many statements, locks and log flushes as one.
package reservations

import (
	"context"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/reservation"
	"github.com/larder/larder/internal/batch"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/shares"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/worker"
)

const (
	// DefaultTTL is how long a hold lasts unless the shop says otherwise.
	DefaultTTL = 15 * time.Minute
	maxBatch   = 512
)

// Options is what reservations rest on.
type Options struct {
	DB      *database.DB
	Cache   *cache.Cache
	Outbox  *worker.Outbox
	Catalog *catalog.Catalog
	Stock   *stock.Stock
	Carts   *cart.Carts
	Groups  *groups.Groups
	Shares  *shares.Shares
	// TTL is how long a hold lasts.
	TTL time.Duration
}

// Reservations reads and changes reservations, and with them stock and groups.
type Reservations struct {
	// ByID is by reservation id. What it holds may be [Reservation.Overdue].
	ByID *cache.Table[int64, Reservation]

	shop    Options
	steps   *batch.Queue[*step]
	doubted *batch.Queue[*doubt]
}

// New declares the reservations' table in the cache.
func New(o Options) *Reservations {
	r := &Reservations{shop: o}
	r.ByID = cache.NewTable(o.Cache, cache.TableOptions[int64, Reservation]{
		Name: "reservation", Load: r.load, Scan: database.Scan[int64](o.DB, reservation.Table, reservation.FieldID), Strict: true,
	})
	r.steps, r.doubted = batch.NewQueue(maxBatch, r.commit), batch.NewQueue(maxBatch, r.findRetries)
	return r
}

func (r *Reservations) load(ctx context.Context, reservationIDs []int64) (map[int64]*Reservation, error) {
	return read(ctx, r.shop.DB.Read, reservationIDs)
}

func read(ctx context.Context, client *ent.Client, reservationIDs []int64) (map[int64]*Reservation, error) {
	rows, err := client.Reservation.Query().Where(reservation.IDIn(reservationIDs...)).All(ctx)
	return database.Index(rows, reservationOf), err
}
