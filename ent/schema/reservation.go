package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/larder/larder/ent/column"
)

// Ledger has one row. Every change to a reservation or a group is made under
// its lock and takes its numbers from it, so numbers commit in order.
type Ledger struct{ ent.Schema }

// Fields of the ledger.
func (Ledger) Fields() []ent.Field {
	return []ent.Field{field.Int64("id"), field.Int64("last_reservation"), field.Int64("last_group"), field.Int64("last_change")}
}

// Reservation is units set aside for a buyer.
type Reservation struct{ ent.Schema }

// Fields of a reservation.
func (Reservation) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.Int64("buyer_id"),
		field.String("status").MaxLen(16),
		field.JSON("lines", []column.ReservationLine{}),
		field.Int64("group_id").Comment("Zero unless it is for a seat in a group."),
		field.Bool("from_cart"),
		field.Bool("extended"),
		field.String("key_hash").MaxLen(32).Comment("A reservation is its own receipt."),
		field.String("input_hash").MaxLen(32),
		field.Int64("last_change"),
		instant("created_at"),
		instant("updated_at"),
		instant("expires_at"),
	}
}

// Indexes of reservations: for retries, a buyer's list, a buyer's holds, expiry and polling.
func (Reservation) Indexes() []ent.Index {
	return []ent.Index{
		index.Fields("key_hash").Unique(),
		index.Fields("buyer_id", "created_at"),
		index.Fields("buyer_id", "status", "expires_at"),
		index.Fields("status", "expires_at"),
		index.Fields("last_change"),
	}
}

// Announcement is one transaction's changes to reservations, until the broker has them.
type Announcement struct{ ent.Schema }

// Fields of an announcement.
func (Announcement) Fields() []ent.Field {
	return []ent.Field{field.Int64("id"), field.JSON("changes", []column.ReservationChange{}), instant("created_at")}
}
