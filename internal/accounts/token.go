package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/ent/token"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/worker"
)

const (
	tokenLifetime = 30 * 24 * time.Hour
	useInterval   = 24 * time.Hour // how often a token's use is recorded
)

var errBadToken = fault.New(fault.Unauthenticated, "The token is unknown, revoked or expired. Sign in again.")

// Session is a new token, which is shown this once, and its account.
type Session struct {
	Token     string
	AccountID int64
}

// storedToken is what a token's hash stands for.
type storedToken struct {
	AccountID int64
	UsedAt    clock.Instant
}

// hashToken needs no salt or stretching: a token has 130 random bits.
func hashToken(bearer string) string {
	sum := sha256.Sum256([]byte(bearer))
	return hex.EncodeToString(sum[:])
}

func (a *Accounts) loadTokens(ctx context.Context, hashes []string) (map[string]*storedToken, error) {
	rows, err := a.db.Read.Token.Query().Where(token.IDIn(hashes...)).All(ctx)
	return database.Index(rows, func(row *ent.Token) (string, *storedToken) { return row.ID, &storedToken{row.AccountID, row.UsedAt} }), err
}

func (a *Accounts) issue(ctx context.Context, tx *worker.Tx, accountID int64) (Session, error) {
	s := Session{"larder_" + rand.Text(), accountID}
	hash := hashToken(s.Token)
	tx.Changed(a.tokens.Key(hash)) // Nobody can have asked for it yet, but a Bloom filter must hear of it.
	return s, tx.Token.Create().SetID(hash).SetAccountID(accountID).SetUsedAt(clock.Now(ctx)).Exec(ctx)
}

// Authenticate returns whom a bearer token stands for, or UNAUTHENTICATED.
func (a *Accounts) Authenticate(ctx context.Context, bearer string) (caller.Caller, error) {
	hash, now := hashToken(bearer), clock.Now(ctx)
	s, err := a.tokens.Get(ctx, hash)
	if err != nil {
		return caller.Caller{}, err
	}
	if s == nil || now > s.UsedAt.Add(tokenLifetime) {
		return caller.Caller{}, errBadToken
	}
	entries, err := a.Authors.Entries(ctx, []int64{s.AccountID}, cache.Referenced)
	if err != nil {
		return caller.Caller{}, err
	}
	author := entries[0].Value(cache.RecorderOf(ctx))
	if author == nil || author.Deleted {
		return caller.Caller{}, errBadToken
	}
	if now > s.UsedAt.Add(useInterval) {
		_ = a.recordUse(ctx, hash, now) // The next request tries again, and this one need not fail for it.
	}
	return caller.Caller{AccountID: author.ID, IsAdmin: author.IsAdmin, TokenHash: hash}, nil
}

func (a *Accounts) recordUse(ctx context.Context, hash string, now clock.Instant) error {
	return a.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		tx.Changed(a.tokens.Key(hash))
		return tx.Token.Update().Where(token.ID(hash), token.UsedAtLT(now.Add(-useInterval))).SetUsedAt(now).Exec(ctx)
	})
}

// SignOut revokes the caller's token.
func (a *Accounts) SignOut(ctx context.Context) error {
	c, err := caller.SignedIn(ctx)
	if err != nil {
		return err
	}
	return a.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		tx.Changed(a.tokens.Key(c.TokenHash))
		tx.RecordRevoked(c.TokenHash)
		_, err := tx.Token.Delete().Where(token.ID(c.TokenHash)).Exec(ctx)
		return err
	})
}

// revokeOthers revokes all of a locked account's tokens but one.
func (a *Accounts) revokeOthers(ctx context.Context, tx *worker.Tx, accountID int64, keptHash string) error {
	return a.revokeWhere(ctx, tx, token.And(token.AccountID(accountID), token.IDNEQ(keptHash)))
}

// RevokeTokens revokes those of the tokens with these hashes that exist.
func (a *Accounts) RevokeTokens(ctx context.Context, hashes []string) error {
	return a.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error { return a.revokeWhere(ctx, tx, token.IDIn(hashes...)) })
}

func (a *Accounts) revokeWhere(ctx context.Context, tx *worker.Tx, which predicate.Token) error {
	hashes, err := tx.Token.Query().Where(which).IDs(ctx)
	if err != nil || len(hashes) == 0 {
		return err
	}
	for _, hash := range hashes {
		tx.Changed(a.tokens.Key(hash))
	}
	tx.RecordRevoked(hashes...)
	_, err = tx.Token.Delete().Where(which).Exec(ctx)
	return err
}

// Pruning is the job that deletes expired tokens. A cached one is refused by its age.
func (a *Accounts) Pruning() worker.Job {
	return worker.Job{Name: "prune-tokens", Every: time.Hour, Run: func(ctx context.Context) error {
		table, expired := a.db.Write.Token, token.UsedAtLT(clock.Now(ctx).Add(-tokenLifetime-useInterval))
		return worker.DeleteInBatches(
			func(limit int) ([]string, error) { return table.Query().Where(expired).Limit(limit).IDs(ctx) },
			func(hashes []string) (int, error) { return table.Delete().Where(token.IDIn(hashes...)).Exec(ctx) })
	}}
}
