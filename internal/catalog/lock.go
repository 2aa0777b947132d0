package catalog

import (
	"context"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

// LockTerms locks products, in id order, so that their terms hold until tx
// ends. It reads only their titles, prices, promotions, purchase limits and whether they are on sale.
func LockTerms(ctx context.Context, tx *worker.Tx, skuIDs []int64) (map[int64]*Sku, error) {
	rows, err := tx.Sku.Query().Where(sku.IDIn(skuIDs...), database.ForUpdate).Order(sku.ByID()).
		Select(sku.FieldTitle, sku.FieldPrice, sku.FieldPromotionBuy, sku.FieldPromotionFree, sku.FieldOnSale, sku.FieldPurchaseLimit).All(ctx)
	return database.Index(rows, func(row *ent.Sku) (int64, *Sku) { return row.ID, skuOf(row) }), err
}
