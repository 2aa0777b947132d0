package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/money"
)

// GroupBuy is an offer of a lower price to each group that fills its seats in time.
type GroupBuy struct{ ent.Schema }

// Fields of a group buy.
func (GroupBuy) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.Int64("sku_id"),
		field.Int64("price").GoType(money.Amount(0)),
		field.Int("seats"),
		field.Int("group_seconds"),
		field.Bool("ended").Comment("By an admin, which holds whatever a server's clock says."),
		instant("starts_at"),
		instant("ends_at"),
	}
}

// Indexes of group buys.
func (GroupBuy) Indexes() []ent.Index { return []ent.Index{index.Fields("sku_id")} }

// Group is the buyers who take up a group buy together.
type Group struct{ ent.Schema }

// Fields of a group.
func (Group) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.Int64("group_buy_id"),
		field.String("status").MaxLen(16),
		field.JSON("seats", []column.Seat{}),
		field.Int("free_seats"),
		instant("expires_at"),
	}
}

// Indexes of groups: for those that can be joined, and for those whose time is up.
func (Group) Indexes() []ent.Index {
	return []ent.Index{index.Fields("group_buy_id", "status", "free_seats"), index.Fields("status", "expires_at")}
}
