package accounts

import (
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/internal/transfer"
	"github.com/larder/larder/worker"
)

// line is an account in a file. Passwords and admin rights never travel in one.
type line struct {
	ID     *int64 `json:"id"`
	Handle string `json:"handle"`
	Profile
	CreatedAt *clock.Instant `json:"createdAt"`
}

// Format imports and exports authors.
func (a *Accounts) Format() transfer.Format {
	return transfer.Kind[line]{
		ID: func(l *line) *int64 { return l.ID },
		Claims: func(l *line) []transfer.Claim {
			return []transfer.Claim{{What: "handle", Value: NormalizeHandle(l.Handle)}}
		},
		Plan: a.planImport,
		Page: a.exportPage,
	}
}

func (a *Accounts) planImport(ctx context.Context, client *ent.Client, lines []transfer.Line[line]) (plan transfer.Plan, err error) {
	var accountIDs []int64
	var keys []string
	for _, l := range lines {
		if keys = append(keys, HandleKeys(l.Value.Handle)...); l.Value.ID != nil {
			accountIDs = append(accountIDs, *l.Value.ID)
		}
	}
	// Locking by handle would not go in id order, and so could deadlock with a reservation.
	named, err := client.Account.Query().Where(account.HandleKeyIn(keys...)).IDs(ctx)
	if err != nil {
		return plan, err
	}
	rows, err := client.Account.Query().Where(account.IDIn(append(accountIDs, named...)...), database.ForUpdate).Order(account.ByID()).All(ctx)
	if err != nil {
		return plan, err
	}
	known := transfer.Named[ent.Account]{What: "handle"}
	isKeyUsed := map[string]bool{}
	for _, row := range rows {
		isKeyUsed[row.HandleKey] = true
		if isExternal(row.Handle) {
			known.Add(row.ID, row.Handle, row)
		} else {
			known.Add(row.ID, row.HandleKey, row)
		}
	}

	var created, updated, unchanged []*ent.Account
	for i := range lines {
		l, form := &lines[i].Value, &text.Form{}
		handle := checkHandle(form, l.Handle)
		if err := form.Err(); err != nil {
			return plan, lines[i].Refuse("%v", err)
		}
		row, err := transfer.Match(&known, &lines[i], l.ID, NormalizeHandle(handle))
		if err != nil {
			return plan, err
		}
		exists := row != nil
		if !exists {
			candidateKeys := HandleKeys(handle)
			key := candidateKeys[0]
			if isKeyUsed[key] {
				key = candidateKeys[len(candidateKeys)-1]
			}
			isKeyUsed[key] = true
			if row = newRow(ctx, handle, key, ""); l.ID != nil {
				row.ID = *l.ID
			}
		}
		changes := l.applyTo(row, form)
		if err := form.Err(); err != nil {
			return plan, lines[i].Refuse("%v", err)
		}
		if l.CreatedAt != nil && *l.CreatedAt != row.CreatedAt {
			row.CreatedAt, changes = *l.CreatedAt, true
		}
		switch plan.Count(exists, changes); {
		case !exists:
			created = append(created, row)
		case changes:
			updated = append(updated, row)
		default:
			unchanged = append(unchanged, row)
		}
	}
	plan.Write = func(ctx context.Context, tx *worker.Tx) error {
		for _, row := range unchanged {
			tx.Saw(a.keysOf(row)...)
		}
		for _, row := range updated {
			if err := a.update(ctx, tx, row); err != nil {
				return err
			}
		}
		return a.create(ctx, tx, created...)
	}
	return plan, nil
}

func (a *Accounts) exportPage(ctx context.Context, after int64, limit int) ([]line, error) {
	rows, err := a.db.Read.Account.Query().Where(account.IDGT(after), account.Deleted(false)).Order(account.ByID()).Limit(limit).All(ctx)
	lines := make([]line, len(rows))
	for i, row := range rows {
		profile := Profile{graphql.OmittableOf(&row.Name), graphql.OmittableOf(&row.Bio), graphql.OmittableOf(text.Optional(row.AvatarURL))}
		lines[i] = line{&row.ID, row.Handle, profile, &row.CreatedAt}
	}
	return lines, err
}
