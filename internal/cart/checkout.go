package cart

import (
	"context"
	"maps"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/cart"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/worker"
)

// TakeOut removes what accounts have paid for from their carts. It goes by
// product and quantity alone: units beyond those paid for stay, and a line that
// was removed and added again since the reservation is taken out like any other.
func (c *Carts) TakeOut(ctx context.Context, tx *worker.Tx, paid map[int64][]column.ReservationLine) error {
	if len(paid) == 0 {
		return nil
	}
	accountIDs := slices.Sorted(maps.Keys(paid))
	if _, err := accounts.LockAll(ctx, tx.Client, accountIDs...); err != nil {
		return err
	}
	rows, err := tx.Cart.Query().Where(cart.IDIn(accountIDs...)).All(ctx)
	if err != nil || len(rows) == 0 {
		return err
	}
	return tx.Cart.MapCreateBulk(rows, func(create *ent.CartCreate, i int) {
		contents := Contents(rows[i].Lines)
		for _, bought := range paid[rows[i].ID] {
			if line := contents.find(bought.SkuID); line != nil {
				if line.Quantity -= bought.Quantity; line.Quantity <= 0 {
					contents.remove(bought.SkuID)
				}
			}
		}
		tx.Changed(c.Contents.Key(rows[i].ID))
		create.SetID(rows[i].ID).SetLines(contents)
	}).OnConflictColumns(cart.FieldID).UpdateNewValues().Exec(ctx)
}
