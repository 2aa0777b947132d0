package catalog

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

const (
	maxTitle       = 200
	maxDescription = 20_000
	maxTags        = 20
	maxPromotion   = 999
)

// Fields is what a merchant says of a product. What is left out keeps its value.
type Fields struct {
	Code          string                            `json:"code"`
	Title         graphql.Omittable[*string]        `json:"title"`
	Description   graphql.Omittable[*string]        `json:"description"`
	ImageURLs     graphql.Omittable[[]string]       `json:"imageUrls"`
	VideoURL      graphql.Omittable[*string]        `json:"videoUrl"`
	Tags          graphql.Omittable[[]string]       `json:"tags"`
	Price         graphql.Omittable[*money.Decimal] `json:"price"`
	Promotion     graphql.Omittable[*Promotion]     `json:"promotion"`
	OnSale        graphql.Omittable[*bool]          `json:"onSale"`
	PurchaseLimit graphql.Omittable[*int]           `json:"purchaseLimit"`
}

// Edit is the API's SaveSkuInput.
type Edit struct {
	Fields
	Version *int
}

// revise returns what the fields make of a product, which is nil for a new one.
func (c *Catalog) revise(ctx context.Context, old *Sku, f Fields, form *text.Form) *Sku {
	s := &Sku{Code: form.Name("code", f.Code), ImageURLs: []string{}, Tags: []string{}, OnSale: true, CreatedAt: clock.Now(ctx)}
	if old != nil {
		*s = *old
	}
	if title, given := text.Given(f.Title); given || old == nil {
		s.Title = form.Required("title", title, maxTitle)
	}
	if description, given := text.Given(f.Description); given {
		s.Description = form.Text("description", description, maxDescription)
	}
	if urls, given := f.ImageURLs.ValueOK(); given {
		s.ImageURLs = form.Pictures("imageUrls", urls)
	}
	if url, given := f.VideoURL.ValueOK(); given {
		s.VideoURL = text.Optional(form.URL("videoUrl", url))
	}
	if tags, given := f.Tags.ValueOK(); given {
		s.Tags = text.Distinct(text.Each(form, "tags", tags, maxTags, form.Name))
	}
	if price, given := text.Given(f.Price); given || old == nil {
		var err error
		if s.Price, err = c.Currency.ParsePrice(price); err != nil {
			form.Refuse(fault.Invalid, "price", "%v", err)
		}
	}
	if promotion, given := f.Promotion.ValueOK(); given {
		if s.Promotion = promotion; promotion != nil {
			form.Range("promotion.buy", promotion.Buy, 1, maxPromotion)
			form.Range("promotion.free", promotion.Free, 1, maxPromotion)
		}
	}
	if onSale := f.OnSale.Value(); onSale != nil {
		s.OnSale = *onSale
	} else if f.OnSale.IsSet() {
		form.Refuse(fault.Invalid, "onSale", "must be true or false")
	}
	s.WasOnSale = s.WasOnSale || s.OnSale
	if limit, given := f.PurchaseLimit.ValueOK(); given {
		if s.PurchaseLimit = limit; limit != nil {
			form.Range("purchaseLimit", *limit, 1, stock.MaxUnits)
		}
	}
	return s
}

// Save lets an admin create or update the product with a code, and returns its id.
func (c *Catalog) Save(ctx context.Context, in Edit) (int64, error) {
	if _, err := caller.Admin(ctx); err != nil {
		return 0, err
	}
	return worker.Result(ctx, c.outbox, func(ctx context.Context, tx *worker.Tx) (int64, error) {
		row, err := tx.Sku.Query().Where(sku.CodeKey(text.Key(in.Code)), database.ForUpdate).Only(ctx)
		if ent.MaskNotFound(err) != nil {
			return 0, err
		}
		var old *Sku
		if row != nil {
			old = skuOf(row)
			tx.Saw(c.keysOf(old)...)
			if err := tx.Follows(ctx, old.NodeID()); err != nil {
				return 0, err
			}
		}
		form := text.Input()
		r := revision{old: old, new: c.revise(ctx, old, in.Fields, form)}
		switch {
		case form.Err() != nil:
			return 0, form.Err()
		case in.Version != nil && old == nil:
			return 0, fault.Refuse(fault.Conflict, "input.version", "No product has this code, so there is no version to match.")
		case in.Version != nil && *in.Version != old.Version:
			return 0, fault.Refuse(fault.Conflict, "input.version", "The product is now at version %d.", old.Version)
		}
		err = c.store(ctx, tx, []revision{r})
		tx.About(r.new.NodeID())
		return r.new.ID, err
	})
}
