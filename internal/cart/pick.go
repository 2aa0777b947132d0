package cart

import (
	"context"
	"slices"

	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/shares"
	"github.com/larder/larder/internal/text"
)

// The limits of a cart, and of a reservation.
const (
	MaxLines    = 100
	MaxQuantity = 999
)

// NewLine is the API's LineInput. Its JSON is a stored format: see receipt.Request.
type NewLine struct {
	SkuID      string  `json:"SkuID"`
	Quantity   int     `json:"Quantity"`
	CookbookID *string `json:"CookbookID"`
	ShareCode  *string `json:"ShareCode"`
}

// Pick is a new line with what it names looked up.
type Pick struct {
	// Sku is nil if there is no such product that the caller may see.
	Sku      *catalog.Sku
	Quantity int
	// ReferrerID is the account that led the buyer here, or 0.
	ReferrerID int64

	noCookbook, noShare bool
}

// Check reports whether the pick can be bought, stock aside, or tells the form why not.
func (p Pick) Check(form *text.Form, path string) bool {
	switch {
	case p.Quantity < 1 || p.Quantity > MaxQuantity:
		form.Range(path+"quantity", p.Quantity, 1, MaxQuantity)
	case p.Sku == nil:
		form.Refuse(fault.NotFound, path+"skuId", "names no product")
	case !p.Sku.OnSale:
		form.Refuse(fault.Closed, path+"skuId", "names a product that is off sale")
	case p.noCookbook:
		form.Refuse(fault.NotFound, path+"cookbookId", "names no cookbook")
	case p.noShare:
		form.Refuse(fault.NotFound, path+"shareCode", "names no share")
	default:
		return true
	}
	return false
}

// LookUp finds, in the cache, each line's product and referrer. A line has no referrer
// if its cookbook is deleted or does not recommend the product, or if the referrer would be buyerID.
func (c *Carts) LookUp(ctx context.Context, buyerID int64, lines []NewLine) ([]Pick, error) {
	var skuIDs, cookbookIDs []int64
	var codes []string
	for _, line := range lines {
		skuIDs = append(skuIDs, ids.Sku.Parse(line.SkuID))
		if line.CookbookID != nil {
			cookbookIDs = append(cookbookIDs, ids.Cookbook.Parse(*line.CookbookID))
		}
		if line.ShareCode != nil {
			codes = append(codes, shares.Code(*line.ShareCode))
		}
	}
	skus, err := c.catalog.Skus.GetMany(ctx, skuIDs)
	if err != nil {
		return nil, err
	}
	cards, err := c.cookbooks.Cards.GetMany(ctx, cookbookIDs)
	if err != nil {
		return nil, err
	}
	recommendedSkuIDs, err := c.cookbooks.LoadRecommendedSkuIDs(ctx, cards)
	if err != nil {
		return nil, err
	}
	links, err := c.shares.ByCode.GetMany(ctx, codes)
	if err != nil {
		return nil, err
	}

	picks := make([]Pick, len(lines))
	for i, line := range lines {
		pick := Pick{Quantity: line.Quantity}
		if sku := skus[i]; sku != nil && sku.IsVisible(ctx) {
			pick.Sku = sku
		}
		if line.ShareCode != nil {
			if pick.noShare = links[0] == nil; !pick.noShare {
				pick.ReferrerID = links[0].AccountID
			}
			links = links[1:]
		}
		if line.CookbookID != nil { // It comes second because it wins.
			pick.ReferrerID, pick.noCookbook = 0, cookbookIDs[0] == 0 // Only a malformed id is an error.
			if slices.Contains(recommendedSkuIDs[cookbookIDs[0]], skuIDs[i]) {
				pick.ReferrerID = cards[0].AuthorID
			}
			cards, cookbookIDs = cards[1:], cookbookIDs[1:]
		}
		if pick.ReferrerID == buyerID {
			pick.ReferrerID = 0
		}
		picks[i] = pick
	}
	return picks, nil
}
