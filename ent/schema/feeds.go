package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Tally is the views of a cookbook that has had any, under the cookbook's id.
type Tally struct{ ent.Schema }

// Fields of a tally.
func (Tally) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id").StorageKey("cookbook_id"),
		field.Int("views"),
		field.Float("score").Comment("The logarithm of the views, each weighted by how late it came."),
		field.Bytes("viewers").Comment("Digests of the latest viewers, whose repeats do not count."),
		field.Int("published").Comment("The count that readers see."),
		instant("published_at"),
		field.Bool("pending").Comment("Whether published is behind views."),
	}
}

// Indexes of tallies.
func (Tally) Indexes() []ent.Index {
	return []ent.Index{index.Fields("score"), index.Fields("pending", "published_at")}
}

// Snapshot is a list of cookbooks that cursors point into: a ranking, an
// account's recommendations or what it has been shown. No item ever moves.
type Snapshot struct{ ent.Schema }

// Fields of a snapshot.
func (Snapshot) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.Int64("account_id").Comment("0 for the shop's ranking."),
		field.Int8("kind"),
		field.Bytes("cookbook_ids").Comment("As varints."),
		instant("retired_at"), // 0 while new walks begin with it.
	}
}

// Indexes of snapshots.
func (Snapshot) Indexes() []ent.Index {
	return []ent.Index{index.Fields("account_id", "retired_at"), index.Fields("retired_at")}
}
