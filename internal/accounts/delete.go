package accounts

import (
	"cmp"
	"context"
	"fmt"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/worker"
)

// Delete erases the caller's account or, for an admin, anyone's. The id is an author's or a viewer's.
func (a *Accounts) Delete(ctx context.Context, nodeID string) error {
	c, err := caller.SignedIn(ctx)
	if err != nil {
		return err
	}
	id := cmp.Or(ids.Author.Parse(nodeID), ids.Viewer.Parse(nodeID))
	return a.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		row, err := tx.Account.Query().Where(account.ID(id), database.ForUpdate).Only(ctx)
		if ent.MaskNotFound(err) != nil {
			return err
		}
		if err := tx.Follows(ctx, ids.Author.Format(id)); err != nil {
			return err
		}
		if row == nil || row.Deleted {
			return fault.Refuse(fault.NotFound, "id", "There is no such account.")
		}
		if id != c.AccountID && !c.IsAdmin {
			return fault.New(fault.Forbidden, "Only its owner or an admin may delete an account.")
		}

		tx.Changed(a.keysOf(row)...)
		// No handle has a space, so this key frees the old one and takes nobody's.
		emptied := &ent.Account{ID: id, HandleKey: fmt.Sprint("deleted ", id), Name: "Deleted account", Deleted: true, CreatedAt: row.CreatedAt}
		if err := a.update(ctx, tx, emptied); err != nil {
			return err
		}
		if err := a.revokeOthers(ctx, tx, id, ""); err != nil {
			return err
		}
		for _, erase := range a.Erasers {
			if err := erase(ctx, tx, id); err != nil {
				return err
			}
		}
		return tx.FollowsEach(ctx)
	})
}
