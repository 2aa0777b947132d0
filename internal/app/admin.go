package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/shop"
)

type migrateCommand struct{}

func (migrateCommand) Run(ctx context.Context, in *invocation) (err error) {
	db, err := in.openDatabase(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	applied, err := in.migrate(ctx, db, true)
	if err != nil {
		return err
	}
	if _, err := in.currency(ctx, db, false); err != nil {
		return err
	}
	_, err = fmt.Fprintf(in.stdout, "The database is up to date. Migrations applied now: %d.\n", len(applied))
	return err
}

type tokenCommand struct {
	Handle  string `arg:"" help:"The account's handle."`
	Admin   bool   `help:"Create the account as an admin. An existing account must already be one, unless --promote is given."`
	Promote bool   `help:"With --admin, make an existing account an admin, and revoke its earlier tokens and its password."`
}

func (c tokenCommand) Run(ctx context.Context, in *invocation) error {
	if c.Promote && !c.Admin {
		return errors.New("--promote requires --admin")
	}
	return in.withShop(ctx, visitor, func(ctx context.Context, s *shop.Shop) error {
		session, err := s.Accounts.Grant(ctx, accounts.Grant{Handle: c.Handle, Admin: c.Admin, Promote: c.Promote})
		if errors.Is(err, accounts.ErrNotAdmin) {
			return fmt.Errorf("handle %q: %w; choose another handle, or add --promote to make it one and revoke its tokens and its password", c.Handle, err)
		} else if err != nil {
			return err
		}
		_, err = fmt.Fprintln(in.stdout, session.Token)
		return err
	})
}
