package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/ids"
)

type (
	author struct{}
	viewer root
)

func (query) Author(ctx context.Context, id string) (*accounts.Author, error) {
	found, err := loaders.From(ctx).Authors.Load(ctx, ids.Author.Parse(id), cache.Asked)
	return unlessDeleted(found), err
}

func (query) AuthorByHandle(ctx context.Context, handle string) (*accounts.Author, error) {
	l := loaders.From(ctx)
	for _, key := range accounts.HandleKeys(handle) {
		id, err := l.Handles.Load(ctx, key, cache.Asked)
		if err != nil {
			return nil, err
		} else if id == nil {
			continue
		}
		found, err := l.Authors.Load(ctx, *id, cache.Referenced)
		if err != nil || (found != nil && accounts.MatchesHandle(found.Handle, handle)) {
			return unlessDeleted(found), err
		}
	}
	return nil, nil
}

// authors is the accounts that can be looked up, with nil for the rest.
func authors(ctx context.Context, accountIDs []int64, trust cache.Trust) ([]*accounts.Author, error) {
	found, err := loaders.From(ctx).Authors.LoadMany(ctx, accountIDs, trust)
	for i, a := range found {
		found[i] = unlessDeleted(a)
	}
	return found, err
}

func unlessDeleted(a *accounts.Author) *accounts.Author {
	if a == nil || a.Deleted {
		return nil
	}
	return a
}

func (query) Viewer(ctx context.Context) (*model.Viewer, error) {
	return viewerOf(caller.From(ctx).AccountID), nil
}

func viewerOf(accountID int64) *model.Viewer {
	if accountID == 0 {
		return nil
	}
	return &model.Viewer{AccountID: accountID}
}

func (viewer) Author(ctx context.Context, v *model.Viewer) (*accounts.Author, error) {
	return loaders.From(ctx).Authors.Load(ctx, v.AccountID, cache.Referenced)
}

func (r viewer) IsAdmin(ctx context.Context, v *model.Viewer) (bool, error) {
	account, err := r.Author(ctx, v)
	return account != nil && account.IsAdmin, err
}

func (m mutation) Register(ctx context.Context, input accounts.Registration) (*model.Payload, error) {
	return signedIn(m.shop.Accounts.Register(ctx, input))
}

func (m mutation) SignIn(ctx context.Context, input accounts.Credentials) (*model.Payload, error) {
	return signedIn(m.shop.Accounts.SignIn(ctx, input))
}

func (m mutation) SignInAs(ctx context.Context, handle string, name *string) (*model.Payload, error) {
	return signedIn(m.shop.Accounts.SignInAs(ctx, handle, name))
}

func signedIn(s accounts.Session, err error) (*model.Payload, error) {
	return outcome(model.Payload{Subject: s.AccountID, Token: &s.Token}, err)
}

func (m mutation) SignOut(ctx context.Context) (*model.Payload, error) {
	return outcome(model.Payload{}, m.shop.Accounts.SignOut(ctx))
}

func (m mutation) ChangePassword(ctx context.Context, input accounts.PasswordChange) (*model.Payload, error) {
	return outcome(model.Payload{}, m.shop.Accounts.ChangePassword(ctx, input))
}

func (m mutation) UpdateProfile(ctx context.Context, input accounts.Profile) (*model.Payload, error) {
	return wrote(m.shop.Accounts.UpdateProfile(ctx, input))
}

func (m mutation) DeleteAccount(ctx context.Context, id string) (*model.Payload, error) {
	return outcome(model.Payload{DeletedID: &id}, m.shop.Accounts.Delete(ctx, id))
}

func (payload) Viewer(_ context.Context, p *model.Payload) (*model.Viewer, error) {
	return viewerOf(p.Subject), nil
}

func (payload) Author(ctx context.Context, p *model.Payload) (*accounts.Author, error) {
	return loaders.From(ctx).Authors.Load(ctx, p.Subject, cache.Referenced)
}
