package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// List is the count and version of a list whose items are rows of another table.
type List struct{ ent.Schema }

// Fields of a list.
func (List) Fields() []ent.Field {
	return []ent.Field{
		field.String("id").StorageKey("name"),
		field.String("kind").MaxLen(32),
		field.String("label").Comment("The name as people first spelt it."),
		field.Int("size"),
		field.Int64("version").Comment("Grows with every change but the arrival of a newest item."),
		instant("newest_at"),
		field.Int64("newest_id"),
	}
}

// Indexes of lists.
func (List) Indexes() []ent.Index { return []ent.Index{index.Fields("kind", "size")} }

// Checkpoint says how many items of a list are older than some place in it,
// so that a numbered page is found without counting from the start.
type Checkpoint struct{ ent.Schema }

// Fields of a checkpoint.
func (Checkpoint) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.String("list"),
		instant("item_at"),
		field.Int64("item_id"),
		field.Int("older"),
	}
}

// Indexes of checkpoints.
func (Checkpoint) Indexes() []ent.Index {
	return []ent.Index{index.Fields("list", "item_at", "item_id"), index.Fields("list", "older")}
}
