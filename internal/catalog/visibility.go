package catalog

import (
	"context"

	"entgo.io/ent/dialect/sql"

	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/caller"
)

// VisibleTo is [Sku.IsVisible] as an SQL predicate.
func VisibleTo(who caller.Caller) predicate.Sku {
	if who.IsAdmin {
		return func(*sql.Selector) {}
	}
	return sku.Or(sku.WasOnSale(true), sku.OnSale(true))
}

// IsVisible reports whether the caller may see the product. It reads the caller only
// for a product that was never on sale, so responses with any other stay in the shared cache.
func (s *Sku) IsVisible(ctx context.Context) bool { return s.WasOnSale || caller.From(ctx).IsAdmin }
