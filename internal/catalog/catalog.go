// Package catalog is the products: their prices, promotions and tags.
package catalog

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// Sku is a product.
type Sku struct {
	ID          int64
	Code        string
	Title       string
	Description string
	ImageURLs   []string
	VideoURL    *string
	Tags        []string
	Price       money.Amount
	Promotion   *Promotion
	OnSale      bool
	// WasOnSale is true from the first time that OnSale is.
	WasOnSale bool
	// PurchaseLimit is the most paid units in one account's held and confirmed reservations, or nil.
	PurchaseLimit *int
	Version       int
	CreatedAt     clock.Instant
}

// NodeID is the id in the API.
func (s *Sku) NodeID() string { return ids.Sku.Format(s.ID) }

// FreeUnits is how many units the promotion adds to those paid for.
func (s *Sku) FreeUnits(paid int) int {
	if s.Promotion == nil {
		return 0
	}
	return paid / s.Promotion.Buy * s.Promotion.Free
}

// Promotion gives Free units for every Buy units paid for.
type Promotion struct {
	Buy  int `json:"buy"`
	Free int `json:"free"`
}

func skuOf(row *ent.Sku) *Sku {
	s := &Sku{
		ID: row.ID, Code: row.Code, Title: row.Title, Description: row.Description, ImageURLs: row.ImageUrls,
		VideoURL: text.Optional(row.VideoURL), Tags: row.Tags, Price: row.Price, OnSale: row.OnSale,
		WasOnSale: row.WasOnSale || row.OnSale, // On MySQL, another writer's UPDATE of on_sale does not set was_on_sale.
		Version:   row.Version, CreatedAt: row.CreatedAt,
	}
	if row.PurchaseLimit > 0 {
		s.PurchaseLimit = new(row.PurchaseLimit)
	}
	if row.PromotionBuy > 0 {
		s.Promotion = &Promotion{row.PromotionBuy, row.PromotionFree}
	}
	return s
}

// Catalog reads and changes products.
type Catalog struct {
	// Skus is by product id.
	Skus *cache.Table[int64, Sku]
	// Codes has the product id for the [text.Key] of a code.
	Codes    *cache.Table[string, int64]
	Currency money.Currency

	db     *database.DB
	outbox *worker.Outbox
	lists  *lists.Lists
	stock  *stock.Stock
}

// New declares the catalog's tables in c.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox, l *lists.Lists, s *stock.Stock, currency money.Currency) *Catalog {
	catalog := &Catalog{Currency: currency, db: db, outbox: outbox, lists: l, stock: s}
	catalog.Skus = cache.NewTable(c, cache.TableOptions[int64, Sku]{
		Name: "sku", Load: catalog.loadSkus, Scan: database.Scan[int64](db, sku.Table, sku.FieldID),
	})
	catalog.Codes = cache.NewTable(c, cache.TableOptions[string, int64]{
		Name: "code", Load: catalog.loadCodes, Scan: database.Scan[string](db, sku.Table, sku.FieldCodeKey),
	})
	return catalog
}

func (c *Catalog) loadSkus(ctx context.Context, skuIDs []int64) (map[int64]*Sku, error) {
	rows, err := c.db.Read.Sku.Query().Where(sku.IDIn(skuIDs...)).All(ctx)
	return database.Index(rows, func(row *ent.Sku) (int64, *Sku) { return row.ID, skuOf(row) }), err
}

func (c *Catalog) loadCodes(ctx context.Context, keys []string) (map[string]*int64, error) {
	rows, err := c.db.Read.Sku.Query().Where(sku.CodeKeyIn(keys...)).Select(sku.FieldCodeKey).All(ctx)
	return database.Index(rows, func(row *ent.Sku) (string, *int64) { return row.CodeKey, &row.ID }), err
}

// List names the products with a tag, or with any. A nil onSale means both
// those on sale and off. Only an admin may list the ones off sale.
func List(ctx context.Context, tag *string, onSale *bool) (lists.Name, error) {
	shelf := lists.AnySale
	if onSale != nil {
		shelf = shelfOf(*onSale)
	}
	if shelf != lists.OnSale {
		if _, err := caller.Admin(ctx); err != nil {
			return "", err
		}
	}
	if tag == nil {
		return shelf.All(), nil
	}
	return shelf.Tagged(text.Key(*tag)), nil
}

func shelfOf(onSale bool) lists.Shelf {
	if onSale {
		return lists.OnSale
	}
	return lists.OffSale
}

// lists names every list that the product is in.
func (s *Sku) lists() []lists.Name {
	var names []lists.Name
	for _, shelf := range []lists.Shelf{lists.AnySale, shelfOf(s.OnSale)} {
		names = append(names, shelf.All())
		for _, tag := range s.Tags {
			names = append(names, shelf.Tagged(text.Key(tag)))
		}
	}
	return names
}
