// Package shares is the short codes in shared links, which say what was shared and by whom.
package shares

import (
	"context"
	"crypto/rand"
	"strings"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/ent/group"
	"github.com/larder/larder/ent/share"
	"github.com/larder/larder/ent/sku"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/worker"
)

const (
	codeLength = 12 // 60 random bits
	alphabet   = "abcdefghijklmnopqrstuvwxyz234567"
)

// Share is one account's link to one thing.
type Share struct {
	Code      string
	AccountID int64
	// TargetID is the API's id of a cookbook, a product or a group.
	TargetID string
}

// Shares reads and makes shares.
type Shares struct {
	// ByCode is by [Code].
	ByCode *cache.Table[string, Share]

	outbox *worker.Outbox
}

// New declares the shares' table in c.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox) *Shares {
	load := func(ctx context.Context, codes []string) (map[string]*Share, error) {
		rows, err := db.Read.Share.Query().Where(share.IDIn(codes...)).All(ctx)
		return database.Index(rows, func(row *ent.Share) (string, *Share) { return row.ID, &Share{row.ID, row.AccountID, row.Target} }), err
	}
	return &Shares{cache.NewTable(c, cache.TableOptions[string, Share]{
		Name: "share", Load: load, Scan: database.Scan[string](db, share.Table, share.FieldID), Secret: true,
	}), outbox}
}

// Code returns text if it could be a code, and otherwise "", which names nothing.
func Code(text string) string {
	if len(text) != codeLength || strings.Trim(text, alphabet) != "" {
		return ""
	}
	return text
}

// Create returns the code of the caller's share of a target, which it makes if there is none.
func (s *Shares) Create(ctx context.Context, targetID string) (string, error) {
	who, err := caller.SignedIn(ctx)
	if err != nil {
		return "", err
	}
	return worker.Result(ctx, s.outbox, func(ctx context.Context, tx *worker.Tx) (string, error) {
		if _, err := accounts.Lock(ctx, tx, who.AccountID); err != nil {
			return "", err
		}
		if found, err := isVisibleTarget(ctx, tx, who, targetID); err != nil {
			return "", err
		} else if !found {
			return "", fault.Refuse(fault.NotFound, "targetId", "There is no such cookbook, product or group.")
		}
		code, err := tx.Share.Query().Where(share.AccountID(who.AccountID), share.Target(targetID)).OnlyID(ctx)
		if !ent.IsNotFound(err) {
			tx.Saw(s.ByCode.Key(code))
			return code, err
		}
		code = strings.ToLower(rand.Text()[:codeLength])
		tx.Changed(s.ByCode.Key(code))
		return code, tx.Share.Create().SetID(code).SetAccountID(who.AccountID).SetTarget(targetID).Exec(ctx)
	})
}

func isVisibleTarget(ctx context.Context, tx *worker.Tx, who caller.Caller, targetID string) (bool, error) {
	switch kind, id := ids.Parse(targetID); kind {
	case ids.Cookbook:
		return tx.Cookbook.Query().Where(cookbook.ID(id)).Exist(ctx)
	case ids.Sku:
		return tx.Sku.Query().Where(sku.ID(id), catalog.VisibleTo(who)).Exist(ctx)
	case ids.Group:
		return tx.Group.Query().Where(group.ID(id)).Exist(ctx)
	default:
		return false, nil
	}
}
