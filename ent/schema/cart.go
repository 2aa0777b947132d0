package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/field"

	"github.com/larder/larder/ent/column"
)

// Cart is an account's cart, under the account's id.
type Cart struct{ ent.Schema }

// Fields of a cart.
func (Cart) Fields() []ent.Field {
	return []ent.Field{field.Int64("id").StorageKey("account_id"), field.JSON("lines", []column.CartLine{})}
}
