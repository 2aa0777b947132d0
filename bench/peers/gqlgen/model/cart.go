package model

import (
	"fmt"
	"slices"
)

type Viewer struct {
	ID       string `json:"id"`
	AuthorID string `json:"authorId"`
}

type Cart struct {
	Lines         []CartLine
	TotalQuantity int
	Total         Money
}

// CartLine is stored without the fields that Price fills in.
type CartLine struct {
	SkuID        string `json:"skuId"`
	Quantity     int    `json:"quantity"`
	Selected     bool   `json:"selected"`
	Sku          *Sku
	FreeQuantity int
	Status       string
	Subtotal     Money
}

// Price works out a cart by Larder's rules. It leaves stored alone, since requests in one batch share it.
func Price(stored []CartLine, skus []*Sku) *Cart {
	cart, total := &Cart{Lines: slices.Clone(stored)}, 0
	for i, sku := range skus {
		line := &cart.Lines[i]
		subtotal := sku.Cents * line.Quantity
		line.Sku, line.Status, line.Subtotal = sku, "AVAILABLE", money(subtotal)
		if sku.Promotion != nil {
			line.FreeQuantity = line.Quantity / sku.Promotion.Buy * sku.Promotion.Free
		}
		switch {
		case !sku.OnSale:
			line.Status = "OFF_SALE"
		case line.Quantity+line.FreeQuantity > sku.Stock.Available:
			line.Status = "NOT_ENOUGH_STOCK"
		case line.Selected:
			total += subtotal
		}
		cart.TotalQuantity += line.Quantity
	}
	cart.Total = money(total)
	return cart
}

func money(cents int) Money {
	return Money{Amount: fmt.Sprintf("%d.%02d", cents/100, cents%100), Currency: "CNY"}
}
