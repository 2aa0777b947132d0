// Package cart is each account's shopping cart. A cart holds no stock and no
// prices: both are read when it is shown.
package cart

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/cart"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/shares"
	"github.com/larder/larder/worker"
)

// Contents is what is stored of a cart, most recently added first.
type Contents []column.CartLine

// Carts reads and changes carts.
type Carts struct {
	// Contents is by account id.
	Contents *cache.Table[int64, Contents]

	outbox    *worker.Outbox
	catalog   *catalog.Catalog
	cookbooks *cookbooks.Cookbooks
	shares    *shares.Shares
}

// New declares the carts' table in c.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox, products *catalog.Catalog, books *cookbooks.Cookbooks, links *shares.Shares) *Carts {
	load := func(ctx context.Context, accountIDs []int64) (map[int64]*Contents, error) {
		return Read(ctx, db.Read, accountIDs)
	}
	return &Carts{cache.NewTable(c, cache.TableOptions[int64, Contents]{Name: "cart", Load: load, Strict: true}), outbox, products, books, links}
}

// Read returns some accounts' carts from the database. Only real accounts ask,
// so an empty cart is a value and not a short-lived absence.
func Read(ctx context.Context, client *ent.Client, accountIDs []int64) (map[int64]*Contents, error) {
	carts := database.Index(accountIDs, func(id int64) (int64, *Contents) { return id, &Contents{} })
	rows, err := client.Cart.Query().Where(cart.IDIn(accountIDs...)).All(ctx)
	for _, row := range rows {
		*carts[row.ID] = row.Lines
	}
	return carts, err
}

// Erase removes a locked account's cart.
func (c *Carts) Erase(ctx context.Context, tx *worker.Tx, accountID int64) error {
	tx.Changed(c.Contents.Key(accountID))
	return ent.MaskNotFound(tx.Cart.DeleteOneID(accountID).Exec(ctx))
}
