package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Share is a link that an account has handed out.
type Share struct{ ent.Schema }

// Fields of a share.
func (Share) Fields() []ent.Field {
	return []ent.Field{
		field.String("id").StorageKey("code").MaxLen(16),
		field.Int64("account_id"),
		field.String("target").MaxLen(64).Comment("An id of the API, such as cookbook_42."),
	}
}

// Indexes of shares.
func (Share) Indexes() []ent.Index { return []ent.Index{index.Fields("account_id", "target").Unique()} }
