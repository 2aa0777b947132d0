package reservations

import (
	"strconv"

	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/stock"
)

// item is a product that a buyer asks for.
type item struct {
	skuID      int64
	quantity   int
	referrerID int64
	// line is its place in the input's lines, or noLine.
	line int
}

const noLine = -1

func (it item) field(name string) string {
	if it.line == noLine {
		return ""
	}
	return "input.lines." + strconv.Itoa(it.line) + "." + name
}

func selectedIn(contents cart.Contents) (items []item) {
	for _, line := range contents {
		if line.Selected {
			items = append(items, item{line.SkuID, line.Quantity, line.ReferrerID, noLine})
		}
	}
	return items
}

// quantityOf adds up the items of one product.
func quantityOf(items []item, skuID int64) (quantity int) {
	for _, it := range items {
		if it.skuID == skuID {
			quantity += it.quantity
		}
	}
	return quantity
}

// order is what a buyer asks for, each product once for each of its referrers.
type order struct {
	items []item
	// expected is the total that the buyer saw, if they said.
	expected *money.Amount
	// offerPrice, if any, replaces the product's price and its promotion.
	offerPrice *money.Amount
}

// shelf gives the product and the stock of an order's item, from the cache or from the ledger.
type shelf func(index int) (*catalog.Sku, *stock.Level)

// quote prices the order, or says why it cannot be had. Free units and stock go
// by the sum of a product's items.
func (o order) quote(currency money.Currency, from shelf) ([]Line, error) {
	if len(o.items) == 0 {
		return nil, fault.Refuse(fault.Invalid, "", "No line of the cart is selected.")
	}
	var refusals fault.Refusals
	lines := make([]Line, len(o.items))
	for i, it := range o.items {
		sku, level := from(i)
		if sku == nil || level == nil {
			refusals.Add(fault.NotFound, it.field("skuId"), "There is no such product.")
			continue
		}
		before, sum := quantityOf(o.items[:i], it.skuID), quantityOf(o.items, it.skuID)
		free, units := sku.FreeUnits(before+it.quantity)-sku.FreeUnits(before), sum+sku.FreeUnits(sum)
		line := Line{SkuID: sku.ID, Quantity: it.quantity, FreeQuantity: free, UnitPrice: sku.Price, ReferrerID: it.referrerID}
		if o.offerPrice != nil {
			line.UnitPrice, line.FreeQuantity, units = *o.offerPrice, 0, sum
		}
		switch lines[i] = line; {
		case before > 0: // The product's first item has been checked for them all.
		case !sku.OnSale:
			refusals.Add(fault.Closed, it.field("skuId"), "%s is off sale.", sku.Title)
		case level.Available == 0:
			refusals.Add(fault.OutOfStock, it.field("quantity"), "%s is sold out.", sku.Title)
		case level.Available < units:
			refusals.Add(fault.OutOfStock, it.field("quantity"), "This takes %d units of %s, and there are %d.", units, sku.Title, level.Available)
		}
	}
	if total := costOf(lines); len(refusals) == 0 && o.expected != nil && total != *o.expected {
		refusals.Add(fault.Conflict, "input.expectedTotal", "The total is now %s.", currency.Format(total))
	}
	return lines, refusals.Err()
}
