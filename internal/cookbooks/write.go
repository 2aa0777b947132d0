package cookbooks

import (
	"cmp"
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// Draft is the API's CreateCookbookInput. Its JSON is a stored format: see [receipt.Request].
type Draft struct {
	Title          string        `json:"Title"`
	Summary        string        `json:"Summary"`
	Category       string        `json:"Category"`
	CoverURL       *string       `json:"CoverURL"`
	VideoURL       *string       `json:"VideoURL"`
	ImageURLs      []string      `json:"ImageURLs"`
	Foods          []column.Food `json:"Foods"`
	Steps          []column.Step `json:"Steps"`
	SkuIDs         []string      `json:"SkuIDs"`
	IdempotencyKey *string       `json:"IdempotencyKey"`
}

// Edit is the API's UpdateCookbookInput.
type Edit struct {
	ID      string
	Version *int
	Fields
	SkuIDs graphql.Omittable[[]string]
}

func pinsOf(skuIDs []string) graphql.Omittable[[]int64] {
	if skuIDs == nil {
		return graphql.OmittableOf[[]int64](nil)
	}
	return graphql.OmittableOf(ids.Sku.ParseAll(skuIDs))
}

// Create publishes a cookbook by the caller, and returns its id.
func (s *Cookbooks) Create(ctx context.Context, d Draft) (int64, error) {
	c, err := caller.SignedIn(ctx)
	if err != nil {
		return 0, err
	}
	fields := Fields{
		Title: graphql.OmittableOf(&d.Title), Summary: graphql.OmittableOf(&d.Summary), Category: graphql.OmittableOf(&d.Category),
		CoverURL: graphql.OmittableOf(d.CoverURL), VideoURL: graphql.OmittableOf(d.VideoURL), ImageURLs: graphql.OmittableOf(d.ImageURLs),
		Foods: graphql.OmittableOf(d.Foods), Steps: graphql.OmittableOf(d.Steps), pins: pinsOf(d.SkuIDs),
	}
	missing, err := missingProducts(ctx, s.db.Read, c, fields)
	if err != nil {
		return 0, err
	}
	form := text.Input()
	draft := fields.revise(nil, missing, form)
	receipt.CheckKey(form, d.IdempotencyKey)
	// A retry returns its first result even if the caller can no longer see a pinned product, so NOT_FOUND waits for the key lookup.
	userErrors, _ := fault.Split(form.Err())
	if slices.ContainsFunc(userErrors, func(e fault.Refusal) bool { return e.Code != fault.NotFound }) {
		return 0, userErrors
	}

	request := receipt.Request{Key: d.IdempotencyKey, AccountID: c.AccountID, Operation: "createCookbook", Input: d}
	return worker.Result(ctx, s.outbox, func(ctx context.Context, tx *worker.Tx) (int64, error) {
		if _, err := accounts.Lock(ctx, tx, c.AccountID); err != nil {
			return 0, err
		}
		created := *draft
		id, err := receipt.Once(ctx, tx, request, func() (int64, error) {
			if len(userErrors) > 0 {
				return 0, userErrors
			}
			created.AuthorID, created.CreatedAt = c.AccountID, clock.Now(ctx)
			err := s.store(ctx, tx, []revision{{new: &created}})
			tx.About(created.NodeID())
			return created.ID, err
		})
		if id != created.ID { // The key was used before.
			err = cmp.Or(s.saw(ctx, tx, id), err)
		}
		return id, err
	})
}

// saw makes tx finish the invalidation of any write to the cookbook that has stalled.
func (s *Cookbooks) saw(ctx context.Context, tx *worker.Tx, id int64) error {
	return tx.Follows(ctx, ids.Cookbook.Format(id))
}

// lock returns the whole cookbook, or NOT_FOUND for the field.
func (s *Cookbooks) lock(ctx context.Context, tx *worker.Tx, id int64, field string) (*Cookbook, error) {
	row, err := tx.Cookbook.Query().Where(cookbook.ID(id), database.ForUpdate).Only(ctx)
	if ent.MaskNotFound(err) != nil {
		return nil, err
	}
	if err := s.saw(ctx, tx, id); err != nil {
		return nil, err
	}
	if row == nil {
		return nil, fault.Refuse(fault.NotFound, field, "There is no such cookbook.")
	}
	_, c := wholeOf(row)
	return c, nil
}

// Update lets its author change a cookbook, and returns its id.
func (s *Cookbooks) Update(ctx context.Context, e Edit) (int64, error) {
	c, err := caller.SignedIn(ctx)
	if err != nil {
		return 0, err
	}
	if skuIDs, given := e.SkuIDs.ValueOK(); given {
		e.pins = pinsOf(skuIDs)
	}
	missing, err := missingProducts(ctx, s.db.Read, c, e.Fields)
	if err != nil {
		return 0, err
	}
	return worker.Result(ctx, s.outbox, func(ctx context.Context, tx *worker.Tx) (int64, error) {
		old, err := s.lock(ctx, tx, ids.Cookbook.Parse(e.ID), "input.id")
		if err != nil {
			return 0, err
		}
		if old.AuthorID != c.AccountID {
			return 0, fault.New(fault.Forbidden, "Only its author may change a cookbook.")
		}
		tx.Saw(s.keysOf(old.ID)...)
		if e.Version != nil && *e.Version != old.Version {
			return 0, fault.Refuse(fault.Conflict, "input.version", "The cookbook is now at version %d.", old.Version)
		}
		form := text.Input()
		revised := e.revise(old, missing, form)
		if err := form.Err(); err != nil {
			return 0, err
		}
		return old.ID, s.store(ctx, tx, []revision{{old, revised}})
	})
}

// Delete lets its author or an admin remove a cookbook.
func (s *Cookbooks) Delete(ctx context.Context, nodeID string) error {
	c, err := caller.SignedIn(ctx)
	if err != nil {
		return err
	}
	return s.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		old, err := s.lock(ctx, tx, ids.Cookbook.Parse(nodeID), "id")
		if err != nil {
			return err
		}
		if old.AuthorID != c.AccountID && !c.IsAdmin {
			return fault.New(fault.Forbidden, "Only its author or an admin may delete a cookbook.")
		}
		return s.store(ctx, tx, []revision{{old: old}})
	})
}

// EraseAuthor removes all of a locked account's cookbooks.
func (s *Cookbooks) EraseAuthor(ctx context.Context, tx *worker.Tx, authorID int64) error {
	rows, err := tx.Cookbook.Query().Where(cookbook.AuthorID(authorID), database.ForUpdate).
		Select(cookbook.FieldAuthorID, cookbook.FieldCategory, cookbook.FieldCreatedAt).All(ctx)
	if err != nil {
		return err
	}
	revisions := make([]revision, len(rows))
	for i, row := range rows {
		_, revisions[i].old = cardOf(row)
	}
	return s.store(ctx, tx, revisions)
}
