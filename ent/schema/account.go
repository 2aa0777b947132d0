package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/index"
)

// Account is a person. A deleted account keeps its row, emptied, so that what
// refers to it still can.
type Account struct{ ent.Schema }

// Fields of an account.
func (Account) Fields() []ent.Field {
	return []ent.Field{
		field.Int64("id"),
		field.String("handle"),
		field.String("handle_key").Unique(),
		field.String("name"),
		field.Text("bio"),
		url("avatar_url"),
		field.String("password_hash").Sensitive().Comment("Empty for an account that cannot sign in by password."),
		field.Bool("is_admin"),
		field.Bool("deleted"),
		instant("created_at"),
	}
}

// Token is a session. Only the token's SHA-256 is stored.
type Token struct{ ent.Schema }

// Fields of a token.
func (Token) Fields() []ent.Field {
	return []ent.Field{
		field.String("id").StorageKey("hash").MaxLen(64),
		field.Int64("account_id"),
		instant("used_at"),
	}
}

// Indexes of tokens.
func (Token) Indexes() []ent.Index {
	return []ent.Index{index.Fields("account_id"), index.Fields("used_at")}
}
