package cookbooks

import (
	"context"
	"reflect"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

const idsPerStatement = 5000

// revision is a cookbook before and after a write. One of the two is nil when it is created or deleted.
type revision struct{ old, new *Cookbook }

func (r revision) changes() bool { return !reflect.DeepEqual(r.old, r.new) }

func (s *Cookbooks) keysOf(id int64) []cache.Key {
	return []cache.Key{s.Cards.Key(id), s.Whole.Key(id)}
}

// store writes revisions of locked or new cookbooks, and keeps their lists in step.
func (s *Cookbooks) store(ctx context.Context, tx *worker.Tx, revisions []revision) error {
	var written []revision
	var created []*Cookbook
	var deleted []int64
	for _, r := range revisions {
		switch {
		case !r.changes():
			tx.Saw(s.keysOf(r.old.ID)...)
			continue
		case r.new == nil:
			deleted = append(deleted, r.old.ID)
		case r.old == nil:
			r.new.Version, r.new.UpdatedAt = 1, r.new.CreatedAt
			created = append(created, r.new)
		default:
			r.new.Version, r.new.UpdatedAt = r.old.Version+1, max(clock.Now(ctx), r.old.UpdatedAt)
			update := tx.Cookbook.Update().Where(cookbook.ID(r.new.ID))
			fill(update.Mutation(), r.new)
			if err := update.Exec(ctx); err != nil {
				return err
			}
		}
		written = append(written, r)
	}
	if err := create(ctx, tx, created); err != nil {
		return err
	}
	for some := range slices.Chunk(deleted, idsPerStatement) {
		if _, err := tx.Cookbook.Delete().Where(cookbook.IDIn(some...)).Exec(ctx); err != nil {
			return err
		}
		for _, erase := range s.Erasers {
			if err := erase(ctx, tx, some); err != nil {
				return err
			}
		}
	}

	change := lists.Change{}
	for _, r := range written {
		if c := r.old; c != nil {
			tx.Changed(s.keysOf(c.ID)...)
			for _, name := range c.lists() {
				change.Remove(name, c.item())
			}
		}
		if c := r.new; c != nil {
			tx.Changed(s.keysOf(c.ID)...)
			for _, name := range c.lists() {
				change.Add(name, c.item())
			}
			change.Label(lists.InCategory(c.Category), c.Category)
		}
	}
	return s.lists.Apply(ctx, tx, change)
}

func (c *Cookbook) lists() [3]lists.Name {
	return [...]lists.Name{lists.Feed, lists.ByAuthor(c.AuthorID), lists.InCategory(c.Category)}
}

func (c *Cookbook) item() lists.Item { return lists.Item{At: c.CreatedAt, ID: c.ID} }

// create inserts cookbooks, which either all have ids or are all given them.
func create(ctx context.Context, tx *worker.Tx, cookbooks []*Cookbook) error {
	if len(cookbooks) == 0 {
		return nil
	}
	rows, err := tx.Cookbook.MapCreateBulk(cookbooks, func(create *ent.CookbookCreate, i int) {
		if fill(create.Mutation(), cookbooks[i]); cookbooks[i].ID != 0 {
			create.SetID(cookbooks[i].ID)
		}
	}).Save(ctx)
	for i, row := range rows {
		cookbooks[i].ID = row.ID
	}
	return err
}

func fill(m *ent.CookbookMutation, c *Cookbook) {
	m.SetAuthorID(c.AuthorID)
	m.SetTitle(c.Title)
	m.SetSummary(c.Summary)
	m.SetCategory(c.Category)
	m.SetCategoryKey(text.Key(c.Category))
	m.SetCoverURL(text.Stored(c.CoverURL))
	m.SetVideoURL(text.Stored(c.VideoURL))
	m.SetImageUrls(c.Body.ImageURLs)
	m.SetFoods(c.Body.Foods)
	m.SetSteps(c.Body.Steps)
	m.SetTagKeys(c.TagKeys)
	m.SetPinned(c.Pinned)
	m.SetSkuIds(c.SkuIDs)
	m.SetVersion(c.Version)
	m.SetCreatedAt(c.CreatedAt)
	m.SetUpdatedAt(c.UpdatedAt)
}
