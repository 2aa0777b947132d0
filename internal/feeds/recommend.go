package feeds

import (
	"context"
	"slices"
	"strconv"

	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/worker"
)

const maxRecommendations = 500

// Recommendations is an outside recommender's ranking for one account, best first.
type Recommendations struct {
	AuthorID    string
	CookbookIDs []string
}

// Recommend replaces an account's recommendations.
func (f *Feeds) Recommend(ctx context.Context, r Recommendations) error {
	if _, err := caller.Admin(ctx); err != nil {
		return err
	}
	if len(r.CookbookIDs) > maxRecommendations {
		return fault.Refuse(fault.Invalid, "input.cookbookIds", "An account can have at most %d recommendations.", maxRecommendations)
	}
	cookbookIDs := ids.Cookbook.ParseAll(r.CookbookIDs)
	return f.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		accountIDs, err := accounts.LockAll(ctx, tx.Client, ids.Author.Parse(r.AuthorID))
		if err != nil {
			return err
		}
		existing, err := tx.Cookbook.Query().Where(cookbook.IDIn(cookbookIDs...)).IDs(ctx)
		if err != nil {
			return err
		}
		var refusals fault.Refusals
		if len(accountIDs) == 0 {
			refusals.Add(fault.NotFound, "input.authorId", "There is no such account.")
		}
		for i, id := range cookbookIDs {
			if !slices.Contains(existing, id) {
				refusals.Add(fault.NotFound, "input.cookbookIds."+strconv.Itoa(i), "There is no such cookbook.")
			}
		}
		if len(refusals) > 0 {
			return refusals
		}
		return f.setLead(ctx, tx, accountIDs[0], novel(cookbookIDs, nil))
	})
}
