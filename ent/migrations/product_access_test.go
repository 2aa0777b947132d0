package migrations_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/testkit"
)

// insertSku omits the columns of migration 0004, as the first release does.
func insertSku(t *testing.T, db *database.DB, code string, isOnSale bool, version, soldUnits int) {
	execute(t, db, fmt.Sprintf(`INSERT INTO skus (code, code_key, title, description, image_urls, video_url, tags, price, promotion_buy, promotion_free,
		on_sale, version, created_at) VALUES ('%s', '%[1]s', '', '', '[]', '', '[]', 1, 0, 0, %t, %d, 0)`, code, isOnSale, version))
	execute(t, db, fmt.Sprintf(`INSERT INTO stocks (sku_id, available, reserved, sold) SELECT id, 1, 0, %d FROM skus WHERE code = '%s'`, soldUnits, code))
}

func TestWasOnSaleIsBackfilledAndDefaulted(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		db := migrated(t, e)
		if e.Embedded() {
			execute(t, db, "DROP TRIGGER skus_inserted_on_sale")
			execute(t, db, "DROP TRIGGER skus_updated_on_sale")
		}
		execute(t, db, "ALTER TABLE skus DROP COLUMN was_on_sale")
		execute(t, db, "ALTER TABLE skus DROP COLUMN purchase_limit")
		execute(t, db, "DELETE FROM migrations WHERE version >= 4")
		insertSku(t, db, "draft", false, 1, 0)
		insertSku(t, db, "on sale", true, 1, 0)
		insertSku(t, db, "updated", false, 2, 0)
		insertSku(t, db, "sold", false, 1, 1)

		s := e.Shop(t) // It migrates.
		insertSku(t, db, "new draft", false, 1, 0)
		insertSku(t, db, "new and withdrawn", true, 1, 0)
		insertSku(t, db, "new and launched", false, 1, 0)
		execute(t, db, "UPDATE skus SET version = 2 WHERE code = 'new draft'")
		execute(t, db, "UPDATE skus SET on_sale = 0 WHERE code = 'new and withdrawn'")
		execute(t, db, "UPDATE skus SET on_sale = 1 WHERE code = 'new and launched'")

		products, err := s.Catalog.Skus.GetMany(t.Context(), db.Read.Sku.Query().Order(sku.ByID()).IDsX(t.Context()))
		require.NoError(t, err)
		var visibleCodes []string
		for _, product := range products {
			require.Nil(t, product.PurchaseLimit)
			if product.IsVisible(t.Context()) {
				visibleCodes = append(visibleCodes, product.Code)
			}
		}
		require.Equal(t, []string{"on sale", "updated", "sold", "new and withdrawn", "new and launched"}, visibleCodes)
	})
}
