package app

import (
	"cmp"
	"context"
	"fmt"

	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/money"
)

// currency returns the shop's currency. The first command that names one, or
// that could write a price, fixes it.
func (in *invocation) currency(ctx context.Context, db *database.DB, fix bool) (money.Currency, error) {
	wanted, err := money.ParseCurrency(cmp.Or(in.Currency, defaultCurrency))
	if err != nil {
		return wanted, fmt.Errorf("LARDER_CURRENCY: %w", err)
	}
	const name = "currency"
	stored, err := db.Setting(ctx, name)
	if err == nil && stored == "" && (fix || in.Currency != "") {
		stored, err = db.UpdateSetting(ctx, name, func(stored string) (string, error) { return cmp.Or(stored, wanted.Code), nil })
	}
	switch {
	case err != nil || stored == "":
		return wanted, err
	case in.Currency != "" && stored != wanted.Code:
		return wanted, fmt.Errorf("LARDER_CURRENCY is %s, but this shop's prices are stored in %s, and its currency cannot be changed", wanted.Code, stored)
	}
	return money.ParseCurrency(stored)
}
