package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/larder/larder/ent/column"
)

// Cookbook is a recipe or food post.
type Cookbook struct{ ent.Schema }

// Fields of a cookbook.
func (Cookbook) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.Int64("author_id"),
		field.String("title"),
		field.Text("summary"),
		field.String("category"),
		field.String("category_key"),
		url("cover_url"),
		url("video_url"),
		field.JSON("image_urls", []string{}),
		field.JSON("foods", []column.Food{}),
		field.JSON("steps", []column.Step{}),
		field.JSON("tag_keys", []string{}).Comment("The foods' distinct tags, so that a card needs no foods."),
		field.Bool("pinned").Comment("Whether sku_ids is used in place of matching by tag."),
		field.JSON("sku_ids", []int64{}),
		field.Int("version"),
		instant("created_at"),
		instant("updated_at"),
	}
}

// Indexes of cookbooks: one for each kind of list, and the one that imports match by.
// Both engines end every index with the id.
func (Cookbook) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("created_at"),
		index.Fields("author_id", "created_at"),
		index.Fields("category_key", "created_at"),
		index.Fields("title", "author_id", "created_at"),
	}
}
