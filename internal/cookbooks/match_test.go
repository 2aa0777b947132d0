package cookbooks_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/lists"
)

func TestProductsAreMatchedByTag(t *testing.T) {
	run := func(from, to int64) (skuIDs []int64) {
		for id := from; id <= to; id++ {
			skuIDs = append(skuIDs, id)
		}
		return skuIDs
	}
	for name, c := range map[string]struct {
		byTag [][]int64
		want  []int64
	}{
		"in the order of the foods":    {[][]int64{{5, 4}, nil, {9}}, []int64{5, 4, 9}},
		"each product once":            {[][]int64{{1, 2}, {2, 1, 3}}, []int64{1, 2, 3}},
		"a common tag crowds out none": {[][]int64{run(1, 100), {500}}, append(run(1, 19), 500)},
		"common tags share evenly":     {[][]int64{run(1, 100), run(201, 300)}, append(run(1, 10), run(201, 210)...)},
		"nothing to match":             {},
	} {
		heads := make([]*lists.Slice, len(c.byTag))
		for i, skuIDs := range c.byTag {
			if skuIDs != nil {
				heads[i] = &lists.Slice{Size: len(skuIDs)}
			}
			for _, id := range skuIDs {
				heads[i].Items = append(heads[i].Items, lists.Item{ID: id})
			}
		}
		require.Equal(t, c.want, new(cookbooks.Cookbook).Products(heads), name)
		require.Equal(t, []int64{7, 3}, (&cookbooks.Cookbook{Pinned: true, SkuIDs: []int64{7, 3}}).Products(heads), name)
	}
}
