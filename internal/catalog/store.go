package catalog

import (
	"context"
	"reflect"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/listing"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

const listingsPerStatement = 5000

// revision is a product before and after a write. For a new one, old is nil.
type revision struct {
	old, new     *Sku
	openingStock int
}

func (r revision) changes() bool { return !reflect.DeepEqual(r.old, r.new) }

func (s *Sku) item() lists.Item { return lists.Item{At: s.CreatedAt, ID: s.ID} }

// keysOf names the product's keys, but for those of its lists.
func (c *Catalog) keysOf(s *Sku) []cache.Key {
	return []cache.Key{c.Skus.Key(s.ID), c.Codes.Key(text.Key(s.Code))}
}

// store writes revisions of locked or new products, with their listings and opening stock.
func (c *Catalog) store(ctx context.Context, tx *worker.Tx, revisions []revision) error {
	var created, relisted []revision
	for _, r := range revisions {
		if !r.changes() {
			tx.Saw(c.keysOf(r.old)...)
			continue
		}
		if r.new.Version++; r.old == nil {
			created = append(created, r)
			continue
		}
		tx.Changed(c.keysOf(r.new)...)
		update := tx.Sku.Update().Where(sku.ID(r.new.ID))
		fill(update.Mutation(), r.new)
		if err := update.Exec(ctx); err != nil {
			return err
		}
		if r.old.item() != r.new.item() || !slices.Equal(r.old.lists(), r.new.lists()) {
			relisted = append(relisted, r)
		}
	}
	if err := c.create(ctx, tx, created); err != nil {
		return err
	}
	return c.relist(ctx, tx, append(relisted, created...))
}

func (c *Catalog) create(ctx context.Context, tx *worker.Tx, revisions []revision) error {
	if len(revisions) == 0 {
		return nil
	}
	rows, err := tx.Sku.MapCreateBulk(revisions, func(create *ent.SkuCreate, i int) {
		if fill(create.Mutation(), revisions[i].new); revisions[i].new.ID != 0 {
			create.SetID(revisions[i].new.ID)
		}
	}).Save(ctx)
	if err != nil {
		return err
	}
	levels := make([]stock.Level, len(rows))
	for i, r := range revisions {
		r.new.ID = rows[i].ID
		tx.Changed(c.keysOf(r.new)...)
		levels[i] = stock.Level{SkuID: r.new.ID, Available: r.openingStock}
	}
	return c.stock.Open(ctx, tx, levels)
}

func (c *Catalog) relist(ctx context.Context, tx *worker.Tx, revisions []revision) error {
	change := lists.Change{}
	var unlisted []int64
	var listings []*ent.ListingCreate
	for _, r := range revisions {
		if r.old != nil {
			unlisted = append(unlisted, r.old.ID)
			for _, name := range r.old.lists() {
				change.Remove(name, r.old.item())
			}
		}
		for _, name := range r.new.lists() {
			change.Add(name, r.new.item())
			listings = append(listings, tx.Listing.Create().SetList(string(name)).SetSkuID(r.new.ID).SetCreatedAt(r.new.CreatedAt))
		}
	}
	if len(unlisted) > 0 {
		if _, err := tx.Listing.Delete().Where(listing.SkuIDIn(unlisted...)).Exec(ctx); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(listings, listingsPerStatement) {
		if err := tx.Listing.CreateBulk(some...).Exec(ctx); err != nil {
			return err
		}
	}
	return c.lists.Apply(ctx, tx, change)
}

func fill(m *ent.SkuMutation, s *Sku) {
	var promotion Promotion
	if s.Promotion != nil {
		promotion = *s.Promotion
	}
	var purchaseLimit int
	if s.PurchaseLimit != nil {
		purchaseLimit = *s.PurchaseLimit
	}
	m.SetCode(s.Code)
	m.SetCodeKey(text.Key(s.Code))
	m.SetTitle(s.Title)
	m.SetDescription(s.Description)
	m.SetImageUrls(s.ImageURLs)
	m.SetVideoURL(text.Stored(s.VideoURL))
	m.SetTags(s.Tags)
	m.SetPrice(s.Price)
	m.SetPromotionBuy(promotion.Buy)
	m.SetPromotionFree(promotion.Free)
	m.SetOnSale(s.OnSale)
	m.SetWasOnSale(s.WasOnSale)
	m.SetPurchaseLimit(purchaseLimit)
	m.SetVersion(s.Version)
	m.SetCreatedAt(s.CreatedAt)
}
