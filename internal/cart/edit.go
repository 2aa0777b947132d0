package cart

import (
	"context"
	"slices"
	"strconv"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/cart"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// edit changes the caller's cart under the account's lock, so that concurrent
// writes all count. When change fails, nothing does.
func (c *Carts) edit(ctx context.Context, change func(context.Context, *worker.Tx, *Contents) error) error {
	who, err := caller.SignedIn(ctx)
	if err != nil {
		return err
	}
	return c.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		if _, err := accounts.Lock(ctx, tx, who.AccountID); err != nil {
			return err
		}
		tx.Saw(c.Contents.Key(who.AccountID))
		row, err := tx.Cart.Get(ctx, who.AccountID)
		if ent.IsNotFound(err) {
			row = &ent.Cart{}
		} else if err != nil {
			return err
		}
		contents := Contents(slices.Clone(row.Lines))
		if err := change(ctx, tx, &contents); err != nil || slices.Equal(contents, row.Lines) {
			return err
		}
		tx.Changed(c.Contents.Key(who.AccountID))
		if row.ID == 0 {
			return tx.Cart.Create().SetID(who.AccountID).SetLines(contents).Exec(ctx)
		}
		return tx.Cart.Update().Where(cart.ID(row.ID)).SetLines(contents).Exec(ctx)
	})
}

// find returns the product's line, or nil.
func (c Contents) find(skuID int64) *column.CartLine {
	if i := slices.IndexFunc(c, func(line column.CartLine) bool { return line.SkuID == skuID }); i >= 0 {
		return &c[i]
	}
	return nil
}

func (c *Contents) remove(skuID int64) {
	*c = slices.DeleteFunc(*c, func(line column.CartLine) bool { return line.SkuID == skuID })
}

// LineUpdate is the API's UpdateCartLineInput.
type LineUpdate struct {
	SkuID    string
	Quantity *int
	Selected *bool
}

// UpdateLine sets a line's quantity, or whether it is selected. A quantity of zero removes it.
func (c *Carts) UpdateLine(ctx context.Context, in LineUpdate) error {
	return c.edit(ctx, func(_ context.Context, _ *worker.Tx, contents *Contents) error {
		form, line := text.Input(), contents.find(ids.Sku.Parse(in.SkuID))
		if in.Quantity != nil {
			form.Range("quantity", *in.Quantity, 0, MaxQuantity)
		}
		if line == nil {
			form.Refuse(fault.NotFound, "skuId", "names no product in the cart")
			return form.Err()
		}
		if in.Selected != nil {
			line.Selected = *in.Selected
		}
		if in.Quantity != nil {
			if line.Quantity = *in.Quantity; line.Quantity == 0 {
				contents.remove(line.SkuID)
			}
		}
		return form.Err()
	})
}

// Select selects or deselects lines: all of them, or none.
func (c *Carts) Select(ctx context.Context, skuIDs []string, selected bool) error {
	return c.editEach(ctx, skuIDs, func(contents *Contents, skuID int64) bool {
		line := contents.find(skuID)
		if line != nil {
			line.Selected = selected
		}
		return line != nil
	})
}

// Remove removes lines. One that is already gone is no error, so that a retry succeeds.
func (c *Carts) Remove(ctx context.Context, skuIDs []string) error {
	return c.editEach(ctx, skuIDs, func(contents *Contents, skuID int64) bool {
		contents.remove(skuID)
		return skuID != 0
	})
}

func (c *Carts) editEach(ctx context.Context, skuIDs []string, change func(contents *Contents, skuID int64) (found bool)) error {
	if len(skuIDs) > MaxLines {
		return fault.New(fault.BadUserInput, "`skuIds` must have at most %d items.", MaxLines)
	}
	return c.edit(ctx, func(_ context.Context, _ *worker.Tx, contents *Contents) error {
		form := &text.Form{}
		for i, skuID := range ids.Sku.ParseAll(skuIDs) {
			if !change(contents, skuID) {
				form.Refuse(fault.NotFound, "skuIds."+strconv.Itoa(i), "names no product in the cart")
			}
		}
		return form.Err()
	})
}
