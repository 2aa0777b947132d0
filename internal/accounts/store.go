package accounts

import (
	"cmp"
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

// Lock locks the caller's account until tx ends. That puts one account's
// writes in order, and keeps them from outliving its deletion.
func Lock(ctx context.Context, tx *worker.Tx, id int64) (*ent.Account, error) {
	row, err := tx.Account.Query().Where(account.ID(id), database.ForUpdate).Only(ctx)
	if ent.IsNotFound(err) || (err == nil && row.Deleted) {
		return nil, errBadToken
	}
	return row, err
}

// LockAll locks those of some accounts that are not deleted, in id order, and returns their ids.
func LockAll(ctx context.Context, tx *ent.Client, accountIDs ...int64) ([]int64, error) {
	return tx.Account.Query().Where(account.IDIn(accountIDs...), account.Deleted(false), database.ForUpdate).Order(account.ByID()).IDs(ctx)
}

// lockByHandle returns the account with handle or, if there is none, nil and the handle_key for a new one.
// It locks the keys one at a time, so the owner of the first cannot be deleted while the second is being inserted.
func (a *Accounts) lockByHandle(ctx context.Context, tx *worker.Tx, handle string) (_ *ent.Account, unusedKey string, _ error) {
	for _, key := range HandleKeys(handle) {
		switch row, err := tx.Account.Query().Where(account.HandleKey(key), database.ForUpdate).Only(ctx); {
		case ent.IsNotFound(err):
			unusedKey = cmp.Or(unusedKey, key)
		case err != nil:
			return nil, "", err
		case MatchesHandle(row.Handle, handle):
			tx.Saw(a.keysOf(row)...)
			return row, "", nil
		}
	}
	return nil, unusedKey, nil
}

func (a *Accounts) keysOf(row *ent.Account) []cache.Key {
	return []cache.Key{a.Authors.Key(row.ID), a.Handles.Key(row.HandleKey)}
}

func newRow(ctx context.Context, handle, handleKey, name string) *ent.Account {
	return &ent.Account{Handle: handle, HandleKey: handleKey, Name: name, CreatedAt: clock.Now(ctx)}
}

// create inserts rows, which either all have ids or are all given them.
func (a *Accounts) create(ctx context.Context, tx *worker.Tx, rows ...*ent.Account) error {
	if len(rows) == 0 {
		return nil
	}
	created, err := tx.Account.MapCreateBulk(rows, func(c *ent.AccountCreate, i int) {
		if fill(c.Mutation(), rows[i]); rows[i].ID != 0 {
			c.SetID(rows[i].ID)
		}
	}).Save(ctx)
	for i, row := range created {
		rows[i].ID = row.ID
		tx.Changed(a.keysOf(row)...)
	}
	return err
}

// update writes a locked row back.
func (a *Accounts) update(ctx context.Context, tx *worker.Tx, row *ent.Account) error {
	tx.Changed(a.Authors.Key(row.ID))
	update := tx.Account.Update().Where(account.ID(row.ID))
	fill(update.Mutation(), row)
	return update.Exec(ctx)
}

func fill(m *ent.AccountMutation, row *ent.Account) {
	m.SetHandle(row.Handle)
	m.SetHandleKey(row.HandleKey)
	m.SetName(row.Name)
	m.SetBio(row.Bio)
	m.SetAvatarURL(row.AvatarURL)
	m.SetPasswordHash(row.PasswordHash)
	m.SetIsAdmin(row.IsAdmin)
	m.SetDeleted(row.Deleted)
	m.SetCreatedAt(row.CreatedAt)
}
