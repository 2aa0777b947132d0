package cart

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// Addition is the API's AddToCartInput. Its JSON is a stored format: see [receipt.Request].
type Addition struct {
	Lines           []NewLine `json:"Lines"`
	SkipUnavailable bool      `json:"SkipUnavailable"`
	IdempotencyKey  *string   `json:"IdempotencyKey"`
}

// Add adds to the caller's cart: all of the lines or none, unless asked to
// skip those that it cannot add, in which case it says which they were.
func (c *Carts) Add(ctx context.Context, in Addition) (skipped fault.Refusals, err error) {
	who, err := caller.SignedIn(ctx)
	if err != nil {
		return nil, err
	}
	form := text.Input()
	if len(in.Lines) > MaxLines {
		form.Refuse(fault.LimitReached, "lines", "must have at most %d items", MaxLines)
	}
	if receipt.CheckKey(form, in.IdempotencyKey); form.Err() != nil {
		return nil, form.Err()
	}
	// A cart promises nothing about a product, so the cache's word is enough and no lock is needed.
	picks, err := c.LookUp(ctx, who.AccountID, in.Lines)
	if err != nil {
		return nil, err
	}

	request := receipt.Request{Key: in.IdempotencyKey, AccountID: who.AccountID, Operation: "addToCart", Input: in}
	err = c.edit(ctx, func(ctx context.Context, tx *worker.Tx, contents *Contents) (err error) {
		skipped, err = receipt.Once(ctx, tx, request, func() (fault.Refusals, error) {
			form := text.Input()
			for i, pick := range picks {
				contents.add(form, fmt.Sprint("lines.", i, "."), pick)
			}
			if in.SkipUnavailable {
				return fault.Split(form.Err())
			}
			return nil, form.Err()
		})
		return err
	})
	return skipped, err
}

// add puts the line at the top, selected, or tells the form why not.
func (c *Contents) add(form *text.Form, path string, pick Pick) {
	if !pick.Check(form, path) {
		return
	}
	line := column.CartLine{SkuID: pick.Sku.ID}
	if existing := c.find(line.SkuID); existing != nil {
		line = *existing
	}
	switch {
	case line.Quantity+pick.Quantity > MaxQuantity:
		form.Refuse(fault.LimitReached, path+"quantity", "would take the line past %d units", MaxQuantity)
	case line.Quantity == 0 && len(*c) >= MaxLines:
		form.Refuse(fault.LimitReached, path+"skuId", "would take the cart past %d lines", MaxLines)
	default:
		line.Quantity, line.Selected, line.ReferrerID = line.Quantity+pick.Quantity, true, cmp.Or(pick.ReferrerID, line.ReferrerID)
		c.remove(line.SkuID)
		*c = slices.Insert(*c, 0, line)
	}
}
