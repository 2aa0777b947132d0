// Package accounts is people and their sessions: profiles, passwords, tokens and admins.
package accounts

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/ent/token"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

const (
	maxName = 100
	maxBio  = 2000
)

// Author is an account without its secrets.
type Author struct {
	ID        int64
	Handle    string
	Name      string
	Bio       string
	AvatarURL *string
	CreatedAt clock.Instant
	IsAdmin   bool
	// Deleted accounts cannot be looked up, but what refers to one still finds it, emptied.
	Deleted bool
}

// NodeID is the id in the API.
func (a *Author) NodeID() string { return ids.Author.Format(a.ID) }

func authorOf(row *ent.Account) *Author {
	return &Author{row.ID, row.Handle, row.Name, row.Bio, text.Optional(row.AvatarURL), row.CreatedAt, row.IsAdmin, row.Deleted}
}

// Accounts reads and changes accounts.
type Accounts struct {
	// Authors is by account id.
	Authors *cache.Table[int64, Author]
	// Handles has the account id for a handle_key; see [HandleKeys].
	Handles *cache.Table[string, int64]
	// Erasers remove what an account owns elsewhere, in the transaction that deletes it.
	Erasers []func(ctx context.Context, tx *worker.Tx, accountID int64) error

	db        *database.DB
	outbox    *worker.Outbox
	tokens    *cache.Table[string, storedToken] // by the token's hash
	passwords *hasher
}

// New declares the accounts' tables in c.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox) *Accounts {
	a := &Accounts{db: db, outbox: outbox, passwords: newHasher()}
	a.Authors = cache.NewTable(c, cache.TableOptions[int64, Author]{
		Name: "author", Load: a.loadAuthors, Scan: database.Scan[int64](db, account.Table, account.FieldID),
	})
	a.Handles = cache.NewTable(c, cache.TableOptions[string, int64]{
		Name: "handle", Load: a.loadHandles, Scan: database.Scan[string](db, account.Table, account.FieldHandleKey),
	})
	a.tokens = cache.NewTable(c, cache.TableOptions[string, storedToken]{
		Name: "token", Load: a.loadTokens, Scan: database.Scan[string](db, token.Table, token.FieldID), Strict: true, Secret: true,
	})
	return a
}

func (a *Accounts) loadAuthors(ctx context.Context, accountIDs []int64) (map[int64]*Author, error) {
	rows, err := a.db.Read.Account.Query().Where(account.IDIn(accountIDs...)).All(ctx)
	return database.Index(rows, func(row *ent.Account) (int64, *Author) { return row.ID, authorOf(row) }), err
}

func (a *Accounts) loadHandles(ctx context.Context, keys []string) (map[string]*int64, error) {
	rows, err := a.db.Read.Account.Query().Where(account.HandleKeyIn(keys...)).Select(account.FieldHandleKey).All(ctx)
	return database.Index(rows, func(row *ent.Account) (string, *int64) { return row.HandleKey, &row.ID }), err
}
