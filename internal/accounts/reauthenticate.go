package accounts

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/caller"
)

// Reauthenticate returns who with its current rights, or UNAUTHENTICATED if its token has been
// revoked since [Accounts.Authenticate]. It never adds rights, and returns a guest unchanged.
func (a *Accounts) Reauthenticate(ctx context.Context, who caller.Caller) (caller.Caller, error) {
	if who.IsGuest() {
		return who, nil
	}
	token, err := a.tokens.Get(ctx, who.TokenHash)
	if err != nil {
		return who, err
	} else if token == nil {
		return who, errBadToken
	}
	entries, err := a.Authors.Entries(ctx, []int64{who.AccountID}, cache.Referenced)
	if err != nil {
		return who, err
	}
	author := entries[0].Value(cache.RecorderOf(ctx))
	if author == nil || author.Deleted {
		return who, errBadToken
	}
	who.IsAdmin = who.IsAdmin && author.IsAdmin
	return who, nil
}
