package accounts

import (
	"context"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// Registration is the API's RegisterInput.
type Registration struct{ Handle, Password, Name string }

// Register creates an account and signs it in.
func (a *Accounts) Register(ctx context.Context, in Registration) (Session, error) {
	form := text.Input()
	handle, name := checkHandle(form, in.Handle), form.Required("name", in.Name, maxName)
	if isExternal(handle) { // Or a stranger could register "wx:123" first, and share its owner's account.
		form.Refuse(fault.Invalid, "handle", "must not have a colon, which is kept for accounts that sign in through an app's own login")
	}
	checkPassword(form, "password", in.Password)
	if err := form.Err(); err != nil {
		return Session{}, err
	}
	hash, err := a.passwords.hash(ctx, in.Password)
	if err != nil {
		return Session{}, err
	}
	return worker.Result(ctx, a.outbox, func(ctx context.Context, tx *worker.Tx) (Session, error) {
		row, unusedKey, err := a.lockByHandle(ctx, tx, handle)
		switch {
		case err != nil:
			return Session{}, err
		case row != nil:
			return Session{}, fault.Refuse(fault.Taken, "input.handle", "This handle is taken.")
		}
		row = newRow(ctx, handle, unusedKey, name)
		row.PasswordHash = hash
		if err := a.create(ctx, tx, row); err != nil {
			return Session{}, err
		}
		return a.issue(ctx, tx, row.ID)
	})
}

// Credentials is the API's SignInInput.
type Credentials struct{ Handle, Password string }

// SignIn issues a token for the right password.
func (a *Accounts) SignIn(ctx context.Context, in Credentials) (Session, error) {
	wrong := fault.Refuse(fault.WrongCredentials, "", "The handle or the password is wrong.")
	proof, err := a.verify(ctx, hasHandle(in.Handle), in.Password, wrong)
	if err != nil {
		return Session{}, err
	}
	return worker.Result(ctx, a.outbox, func(ctx context.Context, tx *worker.Tx) (Session, error) {
		row, err := proof.lock(ctx, tx)
		if err != nil {
			return Session{}, err
		}
		return a.issue(ctx, tx, row.ID)
	})
}

// proof is a password that was right a moment ago. Checking one is too slow to do under a lock.
type proof struct {
	row   *ent.Account
	wrong error
}

func (a *Accounts) verify(ctx context.Context, which predicate.Account, password string, wrong error) (proof, error) {
	row, err := a.db.Read.Account.Query().Where(which).Only(ctx)
	if ent.IsNotFound(err) {
		row = &ent.Account{}
	} else if err != nil {
		return proof{}, err
	}
	right, err := a.passwords.matches(ctx, password, row.PasswordHash)
	if err == nil && !right {
		err = wrong
	}
	return proof{row, wrong}, err
}

// lock locks the account, unless its password has changed since the proof.
func (p proof) lock(ctx context.Context, tx *worker.Tx) (*ent.Account, error) {
	row, err := tx.Account.Query().Where(account.ID(p.row.ID), database.ForUpdate).Only(ctx)
	if err == nil && row.PasswordHash != p.row.PasswordHash {
		err = p.wrong
	}
	return row, err
}

// PasswordChange is the API's ChangePasswordInput.
type PasswordChange struct{ CurrentPassword, NewPassword string }

// ChangePassword also revokes the caller's other tokens.
func (a *Accounts) ChangePassword(ctx context.Context, in PasswordChange) error {
	c, err := caller.SignedIn(ctx)
	if err != nil {
		return err
	}
	form := text.Input()
	checkPassword(form, "newPassword", in.NewPassword)
	if err := form.Err(); err != nil {
		return err
	}
	wrong := fault.Refuse(fault.WrongCredentials, "input.currentPassword", "The current password is wrong.")
	proof, err := a.verify(ctx, account.ID(c.AccountID), in.CurrentPassword, wrong)
	if err != nil {
		return err
	}
	hash, err := a.passwords.hash(ctx, in.NewPassword)
	if err != nil {
		return err
	}
	return a.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		row, err := proof.lock(ctx, tx)
		if err != nil {
			return err
		}
		return a.setPassword(ctx, tx, row, hash, c.TokenHash)
	})
}

// setPassword replaces a locked account's password, and revokes all of its tokens but one.
func (a *Accounts) setPassword(ctx context.Context, tx *worker.Tx, row *ent.Account, passwordHash, keptTokenHash string) error {
	row.PasswordHash = passwordHash
	if err := a.update(ctx, tx, row); err != nil {
		return err
	}
	if err := tx.Follows(ctx, ids.Author.Format(row.ID)); err != nil {
		return err
	}
	return a.revokeOthers(ctx, tx, row.ID, keptTokenHash)
}
