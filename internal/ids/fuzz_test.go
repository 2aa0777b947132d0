package ids_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/ids"
)

// FuzzParse checks that an id is either malformed or the one spelling of its object.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"sku_7", "cookbook_9223372036854775807", "sku_9223372036854775808", "", "_", "_7", "sku_0", "sku_07", "sku_+7", "sku_-7", "sku_7_0", "sku_７"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, id string) {
		kind, number := ids.Parse(id)
		if number == 0 {
			require.Empty(t, kind)
			return
		}
		require.Positive(t, number)
		require.Equal(t, id, kind.Format(number))
		require.Equal(t, kind == ids.Sku, ids.Sku.Parse(id) == number)
	})
}
