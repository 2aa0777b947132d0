package ids_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/ids"
)

func TestEachObjectHasOneSpelling(t *testing.T) {
	require.Equal(t, "sku_42", ids.Sku.Format(42))
	for _, number := range []int64{1, 10, math.MaxInt64} {
		require.Equal(t, number, ids.Sku.Parse(ids.Sku.Format(number)))
	}
	for _, id := range []string{
		"", "7", "_7", "sku", "sku_", "sku_0", "sku_007", "sku_+7", "sku_-7", "sku_7 ", "sku_7_0", "sku_７", "SKU_7", "stock_7", "sku_9223372036854775808",
	} {
		require.Zero(t, ids.Sku.Parse(id), id)
	}
}
