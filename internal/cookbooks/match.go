package cookbooks

import (
	"context"
	"slices"

	"github.com/larder/larder/internal/lists"
)

// maxMatched is the most products that a cookbook gets by tag.
const maxMatched = 20

// ProductLists names the lists that a cookbook's products are matched from, in the order of its foods.
func (c *Cookbook) ProductLists() []string {
	names := make([]string, len(c.TagKeys))
	for i, key := range c.TagKeys {
		names[i] = string(lists.OnSale.Tagged(key))
	}
	return names
}

// Products returns the ids of the products that a cookbook recommends, given
// the heads of its [Cookbook.ProductLists]. Matching happens here, when it is
// read, so it follows the catalog with no work on a product's write. The tags
// take turns, newest product first, so that a common one crowds out no other.
func (c *Cookbook) Products(heads []*lists.Slice) []int64 {
	if c.Pinned {
		return c.SkuIDs
	}
	turns, chosen := 0, map[int64]bool{}
	for more := true; more && len(chosen) < maxMatched; turns++ {
		more = false
		for _, head := range heads {
			if head != nil && turns < len(head.Items) && len(chosen) < maxMatched {
				chosen[head.Items[turns].ID], more = true, true
			}
		}
	}
	var skuIDs []int64
	for _, head := range heads {
		for i := 0; head != nil && i < len(head.Items); i++ {
			if id := head.Items[i].ID; chosen[id] && !slices.Contains(skuIDs, id) {
				skuIDs = append(skuIDs, id)
			}
		}
	}
	return skuIDs
}

// LoadRecommendedSkuIDs returns [Cookbook.Products] for each of the cards that is not nil, by cookbook id.
func (s *Cookbooks) LoadRecommendedSkuIDs(ctx context.Context, cards []*Cookbook) (map[int64][]int64, error) {
	var distinctCards []*Cookbook
	var listNames []string
	skuIDs := map[int64][]int64{}
	for _, card := range cards {
		if card != nil && !slices.Contains(distinctCards, card) {
			distinctCards, listNames = append(distinctCards, card), append(listNames, card.ProductLists()...)
		}
	}
	heads, err := s.lists.Heads.GetMany(ctx, listNames)
	if err != nil {
		return nil, err
	}
	for _, card := range distinctCards {
		skuIDs[card.ID], heads = card.Products(heads[:len(card.TagKeys)]), heads[len(card.TagKeys):]
	}
	return skuIDs, nil
}
