package accounts

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// Profile is the API's UpdateProfileInput.
type Profile struct {
	Name      graphql.Omittable[*string] `json:"name"`
	Bio       graphql.Omittable[*string] `json:"bio"`
	AvatarURL graphql.Omittable[*string] `json:"avatarUrl"`
}

// applyTo reports whether that changed the row.
func (p Profile) applyTo(row *ent.Account, form *text.Form) bool {
	before := [...]string{row.Name, row.Bio, row.AvatarURL}
	if name, given := text.Given(p.Name); given || row.Name == "" {
		row.Name = form.Required("name", name, maxName)
	}
	if bio, given := text.Given(p.Bio); given {
		row.Bio = form.Text("bio", bio, maxBio)
	}
	if url, given := p.AvatarURL.ValueOK(); given {
		row.AvatarURL = form.URL("avatarUrl", url)
	}
	return before != [...]string{row.Name, row.Bio, row.AvatarURL}
}

// UpdateProfile changes the caller's profile, and returns the account's id.
func (a *Accounts) UpdateProfile(ctx context.Context, p Profile) (int64, error) {
	c, err := caller.SignedIn(ctx)
	if err != nil {
		return 0, err
	}
	return worker.Result(ctx, a.outbox, func(ctx context.Context, tx *worker.Tx) (int64, error) {
		row, err := Lock(ctx, tx, c.AccountID)
		if err != nil {
			return 0, err
		}
		tx.Saw(a.Authors.Key(row.ID))
		form := text.Input()
		if changed := p.applyTo(row, form); !changed || form.Err() != nil {
			return row.ID, form.Err()
		}
		return row.ID, a.update(ctx, tx, row)
	})
}
