package accounts

import (
	"context"
	"errors"

	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// SignInAs lets an admin get a token for any handle. The name is used only for a new account.
func (a *Accounts) SignInAs(ctx context.Context, handle string, name *string) (Session, error) {
	if _, err := caller.Admin(ctx); err != nil {
		return Session{}, err
	}
	return a.Grant(ctx, Grant{Handle: handle, Name: name})
}

// Grant is an operator's order for a token.
type Grant struct {
	Handle string
	// Name is for a new account, and defaults to the handle.
	Name *string
	// Admin makes a new account an admin, and gives [ErrNotAdmin] for an existing one that is not. False demotes nobody.
	Admin bool
	// Promote makes the account an admin, and revokes its earlier tokens and its password.
	Promote bool
	// Password, if there is one, replaces the account's.
	Password string
}

// ErrNotAdmin means that [Grant.Admin] named an account that anyone may have registered.
var ErrNotAdmin = errors.New("the account exists and is not an admin")

// Grant issues a token without authentication, and creates the account if there is none.
func (a *Accounts) Grant(ctx context.Context, g Grant) (Session, error) {
	form := &text.Form{}
	handle := checkHandle(form, g.Handle)
	name := handle
	if g.Name != nil {
		name = form.Required("name", *g.Name, maxName)
	}
	hash, err := "", form.Err()
	if err == nil && g.Password != "" {
		hash, err = a.passwords.hash(ctx, g.Password)
	}
	if err != nil {
		return Session{}, err
	}
	return worker.Result(ctx, a.outbox, func(ctx context.Context, tx *worker.Tx) (Session, error) {
		row, unusedKey, err := a.lockByHandle(ctx, tx, handle)
		switch {
		case err != nil:
		case row == nil:
			row = newRow(ctx, handle, unusedKey, name)
			row.IsAdmin, row.PasswordHash = g.Admin || g.Promote, hash
			err = a.create(ctx, tx, row)
		case g.Promote:
			row.IsAdmin = true
			err = a.setPassword(ctx, tx, row, hash, "")
		case g.Admin && !row.IsAdmin:
			err = ErrNotAdmin
		case hash != "":
			row.PasswordHash = hash
			err = a.update(ctx, tx, row)
		}
		if err != nil {
			return Session{}, err
		}
		return a.issue(ctx, tx, row.ID)
	})
}

// LockOut removes the password and revokes the tokens of the account with a
// handle, if there is one. [Accounts.Grant] lets it in again.
func (a *Accounts) LockOut(ctx context.Context, handle string) error {
	return a.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		row, _, err := a.lockByHandle(ctx, tx, handle)
		if err != nil || row == nil {
			return err
		}
		return a.setPassword(ctx, tx, row, "", "")
	})
}
