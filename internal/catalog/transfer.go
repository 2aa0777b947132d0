package catalog

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/internal/transfer"
	"github.com/larder/larder/worker"
)

// line is a product in a file.
type line struct {
	ID *int64 `json:"id"`
	Fields
	// Stock counts for a new product only, so that importing again undoes no sale.
	Stock     int            `json:"stock"`
	CreatedAt *clock.Instant `json:"createdAt"`
	// WasOnSale marks a product that is off sale as once on sale. False changes nothing, so an old file hides no product.
	WasOnSale bool `json:"wasOnSale,omitzero"`
}

// Format imports and exports products.
func (c *Catalog) Format() transfer.Format {
	return transfer.Kind[line]{
		ID:      func(l *line) *int64 { return l.ID },
		Claims:  func(l *line) []transfer.Claim { return []transfer.Claim{{What: "code", Value: text.Key(l.Code)}} },
		Plan:    c.planImport,
		Page:    c.exportPage,
		Columns: c.columns,
	}
}

func (c *Catalog) planImport(ctx context.Context, client *ent.Client, lines []transfer.Line[line]) (plan transfer.Plan, err error) {
	var skuIDs []int64
	var keys []string
	for _, l := range lines {
		if keys = append(keys, text.Key(l.Value.Code)); l.Value.ID != nil {
			skuIDs = append(skuIDs, *l.Value.ID)
		}
	}
	// Locking by code would not go in id order, and so could deadlock with a reservation.
	named, err := client.Sku.Query().Where(sku.CodeKeyIn(keys...)).IDs(ctx)
	if err != nil {
		return plan, err
	}
	rows, err := client.Sku.Query().Where(sku.IDIn(append(skuIDs, named...)...), database.ForUpdate).Order(sku.ByID()).All(ctx)
	if err != nil {
		return plan, err
	}
	known := transfer.Named[Sku]{What: "code"}
	for _, row := range rows {
		known.Add(row.ID, row.CodeKey, skuOf(row))
	}

	revisions := make([]revision, len(lines))
	for i := range lines {
		l, form := &lines[i].Value, &text.Form{}
		old, err := transfer.Match(&known, &lines[i], l.ID, keys[i])
		if err != nil {
			return plan, err
		}
		if old == nil && keys[i] != "" && (!l.Title.IsSet() || !l.Price.IsSet()) {
			return plan, lines[i].Refuse("no product has the code %q, and a new one needs both a title and a price", l.Code)
		}
		r := revision{old, c.revise(ctx, old, l.Fields, form), form.Range("stock", l.Stock, 0, stock.MaxUnits)}
		if err := form.Err(); err != nil {
			return plan, lines[i].Refuse("%v", err)
		}
		if l.ID != nil {
			r.new.ID = *l.ID
		}
		if l.CreatedAt != nil {
			r.new.CreatedAt = *l.CreatedAt
		}
		r.new.WasOnSale = r.new.WasOnSale || l.WasOnSale
		revisions[i] = r
		plan.Count(old != nil, r.changes())
	}
	plan.Write = func(ctx context.Context, tx *worker.Tx) error { return c.store(ctx, tx, revisions) }
	return plan, nil
}

func (c *Catalog) exportPage(ctx context.Context, after int64, limit int) ([]line, error) {
	rows, err := c.db.Read.Sku.Query().Where(sku.IDGT(after)).Order(sku.ByID()).Limit(limit).All(ctx)
	if err != nil {
		return nil, err
	}
	lines, skuIDs := make([]line, len(rows)), make([]int64, len(rows))
	for i, row := range rows {
		s := skuOf(row)
		skuIDs[i] = s.ID
		lines[i] = line{ID: &s.ID, CreatedAt: &s.CreatedAt, WasOnSale: s.WasOnSale && !s.OnSale, Fields: Fields{
			Code: s.Code, Title: graphql.OmittableOf(&s.Title), Description: graphql.OmittableOf(&s.Description),
			ImageURLs: graphql.OmittableOf(s.ImageURLs), VideoURL: graphql.OmittableOf(s.VideoURL), Tags: graphql.OmittableOf(s.Tags),
			Price: graphql.OmittableOf(new(c.Currency.Format(s.Price))), Promotion: graphql.OmittableOf(s.Promotion), OnSale: graphql.OmittableOf(&s.OnSale),
			PurchaseLimit: graphql.OmittableOf(s.PurchaseLimit),
		}}
	}
	levels, err := stock.Read(ctx, c.db.Read, skuIDs)
	for i, id := range skuIDs {
		if level := levels[id]; level != nil {
			lines[i].Stock = level.Available
		}
	}
	return lines, err
}
