package cart

import (
	"fmt"

	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/stock"
)

// Status says whether a line can be bought.
type Status string

// The statuses.
const (
	Available      Status = "AVAILABLE"
	NotEnoughStock Status = "NOT_ENOUGH_STOCK"
	OffSale        Status = "OFF_SALE"
)

// Cart is a cart at today's prices and stock.
type Cart struct {
	AccountID int64
	Lines     []*Line
	// TotalQuantity counts the paid units of all lines.
	TotalQuantity int
	// Total is for the lines that are selected and available.
	Total *money.Money
}

// NodeID is the id in the API.
func (c *Cart) NodeID() string { return ids.Cart.Format(c.AccountID) }

// Line is one product in a priced cart.
type Line struct {
	ID           string
	Sku          *catalog.Sku
	Quantity     int
	FreeQuantity int
	Selected     bool
	Status       Status
	Subtotal     *money.Money
	Referrer     *accounts.Author
}

// SkuIDs returns each line's product.
func (c Contents) SkuIDs() []int64 {
	skuIDs := make([]int64, len(c))
	for i, line := range c {
		skuIDs[i] = line.SkuID
	}
	return skuIDs
}

// ReferrerIDs returns each line's referrer, or 0.
func (c Contents) ReferrerIDs() []int64 {
	accountIDs := make([]int64, len(c))
	for i, line := range c {
		accountIDs[i] = line.ReferrerID
	}
	return accountIDs
}

// Price works out a cart from its contents, and each line's product, stock and referrer.
func (c Contents) Price(accountID int64, currency money.Currency, skus []*catalog.Sku, levels []*stock.Level, referrers []*accounts.Author) *Cart {
	priced, total := &Cart{AccountID: accountID}, money.Amount(0)
	for i, stored := range c {
		sku := skus[i]
		if sku == nil || levels[i] == nil { // A product is gone only if its row was deleted by hand.
			continue
		}
		subtotal := sku.Price * money.Amount(stored.Quantity)
		line := &Line{
			ID: fmt.Sprintf("cartline_%d_%d", accountID, sku.ID), Sku: sku, Quantity: stored.Quantity,
			FreeQuantity: sku.FreeUnits(stored.Quantity), Selected: stored.Selected, Status: Available, Subtotal: currency.Money(subtotal),
		}
		switch {
		case !sku.OnSale:
			line.Status = OffSale
		case line.Quantity+line.FreeQuantity > levels[i].Available:
			line.Status = NotEnoughStock
		case line.Selected:
			total += subtotal
		}
		if referrer := referrers[i]; referrer != nil && !referrer.Deleted && referrer.ID != accountID {
			line.Referrer = referrer
		}
		priced.Lines = append(priced.Lines, line)
		priced.TotalQuantity += line.Quantity
	}
	priced.Total = currency.Money(total)
	return priced
}
