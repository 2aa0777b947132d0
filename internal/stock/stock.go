// Package stock counts each product's units. The database decides; the cache only answers reads.
package stock

import (
	"context"
	"math"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/stock"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// MaxUnits is the most that GraphQL's Int can show.
const MaxUnits = math.MaxInt32

// Level is one product's stock. Its three counts add up to what was put in.
type Level struct {
	SkuID     int64
	Available int
	// Reserved is the units in open holds, and Sold those in confirmed reservations.
	Reserved, Sold int
}

// NodeID is the id in the API.
func (l *Level) NodeID() string { return ids.Stock.Format(l.SkuID) }

// Stock reads and changes stock.
type Stock struct {
	// Levels is by product id. Every product has one.
	Levels *cache.Table[int64, Level]

	outbox *worker.Outbox
}

// New declares the stock's table in c.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox) *Stock {
	load := func(ctx context.Context, skuIDs []int64) (map[int64]*Level, error) { return Read(ctx, db.Read, skuIDs) }
	return &Stock{cache.NewTable(c, cache.TableOptions[int64, Level]{
		Name: "stock", Load: load, Scan: database.Scan[int64](db, stock.Table, stock.FieldID),
	}), outbox}
}

// Read returns some products' stock from the database.
func Read(ctx context.Context, client *ent.Client, skuIDs []int64) (map[int64]*Level, error) {
	rows, err := client.Stock.Query().Where(stock.IDIn(skuIDs...)).All(ctx)
	return database.Index(rows, levelOf), err
}

func levelOf(row *ent.Stock) (int64, *Level) {
	return row.ID, &Level{row.ID, row.Available, row.Reserved, row.Sold}
}

// Lock locks some products' stock, in id order, and returns it.
func (s *Stock) Lock(ctx context.Context, tx *worker.Tx, skuIDs []int64) (map[int64]*Level, error) {
	rows, err := tx.Stock.Query().Where(stock.IDIn(skuIDs...), database.ForUpdate).Order(stock.ByID()).All(ctx)
	for _, row := range rows {
		tx.Saw(s.Levels.Key(row.ID))
	}
	return database.Index(rows, levelOf), err
}

// Open gives new products their opening stock.
func (s *Stock) Open(ctx context.Context, tx *worker.Tx, levels []Level) error {
	return tx.Stock.MapCreateBulk(levels, func(c *ent.StockCreate, i int) { s.fill(tx, c, &levels[i]) }).Exec(ctx)
}

// Store writes locked levels back.
func (s *Stock) Store(ctx context.Context, tx *worker.Tx, levels []*Level) error {
	for some := range slices.Chunk(levels, database.RowsPerStatement) {
		rows := tx.Stock.MapCreateBulk(some, func(c *ent.StockCreate, i int) { s.fill(tx, c, some[i]) })
		if err := rows.OnConflictColumns(stock.FieldID).UpdateNewValues().Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stock) fill(tx *worker.Tx, c *ent.StockCreate, level *Level) {
	tx.Changed(s.Levels.Key(level.SkuID))
	c.SetID(level.SkuID).SetAvailable(level.Available).SetReserved(level.Reserved).SetSold(level.Sold)
}

// Adjustment is the API's AdjustStockInput.
type Adjustment struct {
	SkuID          string
	Delta          int
	IdempotencyKey string
}

// Adjust lets an admin add or remove units, and returns the product's id.
func (s *Stock) Adjust(ctx context.Context, in Adjustment) (int64, error) {
	c, err := caller.Admin(ctx)
	if err != nil {
		return 0, err
	}
	form := text.Input()
	if receipt.CheckKey(form, &in.IdempotencyKey); form.Err() != nil {
		return 0, form.Err()
	}
	skuID := ids.Sku.Parse(in.SkuID)
	request := receipt.Request{Key: &in.IdempotencyKey, AccountID: c.AccountID, Operation: "adjustStock", Input: []any{skuID, in.Delta}}
	return worker.Result(ctx, s.outbox, func(ctx context.Context, tx *worker.Tx) (int64, error) {
		levels, err := s.Lock(ctx, tx, []int64{skuID})
		if err != nil {
			return 0, err
		}
		level := levels[skuID]
		if level == nil {
			return 0, fault.Refuse(fault.NotFound, "input.skuId", "There is no such product.")
		}
		return receipt.Once(ctx, tx, request, func() (int64, error) {
			switch available := int64(level.Available) + int64(in.Delta); {
			case available < 0:
				return 0, fault.Refuse(fault.OutOfStock, "input.delta", "Only %d units are available to remove.", level.Available)
			case available+int64(level.Reserved)+int64(level.Sold) > MaxUnits: // Any of them may come back.
				return 0, fault.Refuse(fault.Invalid, "input.delta", "A product can have at most %d units, with those reserved and sold.", MaxUnits)
			}
			level.Available += in.Delta
			return skuID, s.Store(ctx, tx, []*Level{level})
		})
	})
}
