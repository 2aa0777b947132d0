package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/larder/larder/internal/money"
)

// Sku is a product.
type Sku struct{ ent.Schema }

// Fields of a product.
func (Sku) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.String("code"),
		field.String("code_key").Unique(),
		field.String("title"),
		field.Text("description"),
		field.JSON("image_urls", []string{}),
		url("video_url"),
		field.JSON("tags", []string{}),
		field.Int64("price").GoType(money.Amount(0)),
		field.Int("promotion_buy").Comment("Zero when there is no promotion."),
		field.Int("promotion_free"),
		field.Bool("on_sale"),
		field.Int("version"),
		instant("created_at"),
		field.Bool("was_on_sale").Default(false).
			Comment("Whether on_sale has ever been true. For writers that omit it, migration 0004 derives it from on_sale."),
		field.Int("purchase_limit").Default(0).Comment("Zero when there is no limit."),
	}
}

// Listing puts a product in one list, such as that of a tag's products on sale.
type Listing struct{ ent.Schema }

// Fields of a listing.
func (Listing) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.String("list"),
		field.Int64("sku_id"),
		instant("created_at"),
	}
}

// Indexes of listings.
func (Listing) Indexes() []ent.Index {
	return []ent.Index{index.Fields("list", "created_at", "sku_id").Unique(), index.Fields("sku_id")}
}

// Stock is a product's units, under the product's id. It changes far more
// often than the product, so it has its own row, lock and cache key.
type Stock struct{ ent.Schema }

// Fields of stock.
func (Stock) Fields() []ent.Field {
	return []ent.Field{field.Int64("id").StorageKey("sku_id"), field.Int("available"), field.Int("reserved"), field.Int("sold")}
}
