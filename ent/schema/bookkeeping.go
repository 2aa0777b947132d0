package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"

	"github.com/larder/larder/cache"
)

// Outbox names the cache keys that one committed transaction touched.
type Outbox struct{ ent.Schema }

// Annotations of the outbox.
func (Outbox) Annotations() []schema.Annotation { return []schema.Annotation{entsql.Table("outbox")} }

// Fields of an outbox row.
func (Outbox) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.JSON("cache_keys", []cache.Key{}),
		field.String("subject").MaxLen(64),
		field.Int64("batch").Comment("The batch that has its keys, or 0."),
		field.String("trace").MaxLen(64).Default("").Comment("The write's W3C traceparent, if it was traced."),
		instant("created_at"),
	}
}

// Indexes of the outbox.
func (Outbox) Indexes() []ent.Index {
	return []ent.Index{index.Fields("batch")}
}

// Batch is the keys of some outbox rows, under a number that gives their order.
type Batch struct{ ent.Schema }

// Annotations of batches. The name sorts last, so a dump restores this table
// last, and the cache starts afresh only when every other table is back.
func (Batch) Annotations() []schema.Annotation {
	return []schema.Annotation{entsql.Table("write_batches")}
}

// Fields of a batch.
func (Batch) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id").Comment("About when it was sealed, so that a restored database gives no number out again."),
		field.Int64("previous").Comment("The batch before it, or 0."),
		field.JSON("cache_keys", []cache.Key{}),
	}
}

// Indexes of batches.
func (Batch) Indexes() []ent.Index { return []ent.Index{index.Fields("previous").Unique()} }

// Receipt remembers what a write with an idempotency key did.
type Receipt struct{ ent.Schema }

// Fields of a receipt.
func (Receipt) Fields() []ent.Field {
	return []ent.Field{
		field.String("id").StorageKey("key_hash").MaxLen(64),
		field.String("input_hash").MaxLen(64),
		field.Text("result"),
		instant("created_at"),
	}
}

// Indexes of receipts.
func (Receipt) Indexes() []ent.Index { return []ent.Index{index.Fields("created_at")} }

// Setting is a fact about the whole shop, such as its currency.
type Setting struct{ ent.Schema }

// Fields of a setting.
func (Setting) Fields() []ent.Field {
	return []ent.Field{field.String("id").StorageKey("name").MaxLen(64), field.String("content")}
}
