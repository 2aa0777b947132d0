// Package groups is group buying: the offers, and the seats of each group. A
// seat follows its reservation, so it is package reservations that changes groups.
package groups

import (
	"context"
	"slices"

	"entgo.io/ent/dialect/sql"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/group"
	"github.com/larder/larder/ent/groupbuy"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/worker"
)

const (
	// MaxOpen is how many of an offer's open groups can be listed.
	MaxOpen = 100
	// A product can have so many unfinished offers. Its schedule has as many of
	// those that end last, and so misses none that can still be open.
	maxScheduled = 100
)

// Groups reads offers and groups, and changes offers.
type Groups struct {
	// Offers is by offer id.
	Offers *cache.Table[int64, Offer]
	// Schedules is by product id. Every product has one.
	Schedules *cache.Table[int64, Schedule]
	// ByID is by group id.
	ByID *cache.Table[int64, Group]
	// Joinable has, by offer id, the ids of the open groups with a free seat, fullest first.
	Joinable *cache.Table[int64, []int64]

	db       *database.DB
	outbox   *worker.Outbox
	currency money.Currency
}

// New declares the groups' tables in c.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox, currency money.Currency) *Groups {
	g := &Groups{db: db, outbox: outbox, currency: currency}
	g.Offers = cache.NewTable(c, cache.TableOptions[int64, Offer]{
		Name: "groupbuy", Load: g.loadOffers, Scan: database.Scan[int64](db, groupbuy.Table, groupbuy.FieldID),
	})
	g.Schedules = cache.NewTable(c, cache.TableOptions[int64, Schedule]{Name: "schedule", Load: g.loadSchedules})
	g.ByID = cache.NewTable(c, cache.TableOptions[int64, Group]{
		Name: "group", Load: g.loadGroups, Scan: database.Scan[int64](db, group.Table, group.FieldID),
	})
	g.Joinable = cache.NewTable(c, cache.TableOptions[int64, []int64]{Name: "joinable", Load: g.loadJoinable, MaxBatch: offersPerQuery})
	return g
}

func (g *Groups) loadOffers(ctx context.Context, offerIDs []int64) (map[int64]*Offer, error) {
	rows, err := g.db.Read.GroupBuy.Query().Where(groupbuy.IDIn(offerIDs...)).All(ctx)
	return database.Index(rows, offerOf), err
}

func (g *Groups) loadSchedules(ctx context.Context, skuIDs []int64) (map[int64]*Schedule, error) {
	schedules := database.Index(skuIDs, func(id int64) (int64, *Schedule) { return id, &Schedule{} })
	rows, err := g.db.Read.GroupBuy.Query().
		Where(scheduledFor(skuIDs)).Order(groupbuy.ByID(sql.OrderDesc())).All(ctx)
	for _, row := range rows {
		_, offer := offerOf(row)
		*schedules[row.SkuID] = append(*schedules[row.SkuID], *offer)
	}
	return schedules, err
}

// scheduledFor picks, of each product's offers that no admin has ended, those that end last.
func scheduledFor(skuIDs []int64) predicate.GroupBuy {
	return func(s *sql.Selector) {
		builder := sql.Dialect(s.Dialect())
		place := sql.RowNumber().PartitionBy(groupbuy.FieldSkuID).OrderBy(sql.Desc(groupbuy.FieldEndsAt), groupbuy.FieldID)
		ranked := builder.Select(groupbuy.FieldID).AppendSelectExprAs(place, "place").From(builder.Table(groupbuy.Table))
		groupbuy.And(groupbuy.SkuIDIn(skuIDs...), groupbuy.Ended(false))(ranked)
		s.Where(sql.In(s.C(groupbuy.FieldID), builder.Select(groupbuy.FieldID).From(ranked.As("ranked")).Where(sql.LTE("place", maxScheduled))))
	}
}

func (g *Groups) loadGroups(ctx context.Context, groupIDs []int64) (map[int64]*Group, error) {
	return Read(ctx, g.db.Read, groupIDs)
}

// Read returns some groups from the database.
func Read(ctx context.Context, client *ent.Client, groupIDs []int64) (map[int64]*Group, error) {
	rows, err := client.Group.Query().Where(group.IDIn(groupIDs...)).All(ctx)
	return database.Index(rows, func(row *ent.Group) (int64, *Group) {
		return row.ID, &Group{row.ID, row.GroupBuyID, Status(row.Status), row.Seats, row.FreeSeats, row.ExpiresAt}
	}), err
}

// KeysOf names the cached values that a change to a group can outdate.
func (g *Groups) KeysOf(changed *Group) []cache.Key {
	return []cache.Key{g.ByID.Key(changed.ID), g.Joinable.Key(changed.OfferID)}
}

// Store writes new and changed groups.
func (g *Groups) Store(ctx context.Context, tx *worker.Tx, changed []*Group) error {
	for some := range slices.Chunk(changed, database.RowsPerStatement) {
		err := tx.Group.MapCreateBulk(some, func(c *ent.GroupCreate, i int) {
			v := some[i]
			tx.Changed(g.KeysOf(v)...)
			c.SetID(v.ID).SetGroupBuyID(v.OfferID).SetStatus(string(v.Status)).SetSeats(v.Seats).SetFreeSeats(v.FreeSeats).SetExpiresAt(v.ExpiresAt)
		}).OnConflictColumns(group.FieldID).UpdateNewValues().Exec(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}
