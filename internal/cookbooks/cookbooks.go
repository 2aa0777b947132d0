// Package cookbooks is recipes and food posts, and the products that they recommend.
package cookbooks

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/text"
	"github.com/larder/larder/worker"
)

// Cookbook is a recipe or food post.
type Cookbook struct {
	ID int64
	// Body is nil in a card.
	Body     *Body
	AuthorID int64
	Title    string
	Summary  string
	Category string
	CoverURL *string
	VideoURL *string
	// When Pinned, its products are SkuIDs. Otherwise they are matched by TagKeys.
	Pinned    bool
	SkuIDs    []int64
	TagKeys   []string
	Version   int
	CreatedAt clock.Instant
	UpdatedAt clock.Instant
}

// Body is the long part of a cookbook, which a feed does not need.
type Body struct {
	ImageURLs []string
	Foods     []column.Food
	Steps     []column.Step
}

// NodeID is the id in the API.
func (c *Cookbook) NodeID() string { return ids.Cookbook.Format(c.ID) }

// ImageURLs needs a whole cookbook.
func (c *Cookbook) ImageURLs() []string { return c.Body.ImageURLs }

// Foods needs a whole cookbook.
func (c *Cookbook) Foods() []column.Food { return c.Body.Foods }

// Steps needs a whole cookbook.
func (c *Cookbook) Steps() []column.Step { return c.Body.Steps }

var cardColumns = []string{
	cookbook.FieldAuthorID, cookbook.FieldTitle, cookbook.FieldSummary, cookbook.FieldCategory, cookbook.FieldCoverURL,
	cookbook.FieldVideoURL, cookbook.FieldPinned, cookbook.FieldSkuIds, cookbook.FieldTagKeys, cookbook.FieldVersion,
	cookbook.FieldCreatedAt, cookbook.FieldUpdatedAt,
}

func cardOf(row *ent.Cookbook) (int64, *Cookbook) {
	return row.ID, &Cookbook{
		ID: row.ID, AuthorID: row.AuthorID, Title: row.Title, Summary: row.Summary, Category: row.Category,
		CoverURL: text.Optional(row.CoverURL), VideoURL: text.Optional(row.VideoURL),
		Pinned: row.Pinned, SkuIDs: row.SkuIds, TagKeys: row.TagKeys,
		Version: row.Version, CreatedAt: row.CreatedAt, UpdatedAt: row.UpdatedAt,
	}
}

func wholeOf(row *ent.Cookbook) (int64, *Cookbook) {
	id, c := cardOf(row)
	c.Body = &Body{row.ImageUrls, row.Foods, row.Steps}
	return id, c
}

// Cookbooks reads and changes cookbooks.
type Cookbooks struct {
	// Cards has cookbooks without their bodies.
	Cards *cache.Table[int64, Cookbook]
	// Whole has them with their bodies. It repeats the card, so that no reader
	// pairs one version's title with another's steps.
	Whole *cache.Table[int64, Cookbook]
	// Erasers remove what is kept elsewhere about cookbooks, in the transaction that deletes them.
	Erasers []func(ctx context.Context, tx *worker.Tx, cookbookIDs []int64) error

	db     *database.DB
	outbox *worker.Outbox
	lists  *lists.Lists
}

// New declares the cookbooks' tables in c.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox, l *lists.Lists) *Cookbooks {
	s := &Cookbooks{db: db, outbox: outbox, lists: l}
	scan := database.Scan[int64](db, cookbook.Table, cookbook.FieldID)
	s.Cards = cache.NewTable(c, cache.TableOptions[int64, Cookbook]{
		Name: "card", Load: s.loadCards, Scan: scan,
	})
	s.Whole = cache.NewTable(c, cache.TableOptions[int64, Cookbook]{
		Name: "cookbook", Load: s.loadWhole, MaxBatch: lists.MaxPage, Scan: scan,
	})
	return s
}

func (s *Cookbooks) loadCards(ctx context.Context, cookbookIDs []int64) (map[int64]*Cookbook, error) {
	rows, err := s.db.Read.Cookbook.Query().Where(cookbook.IDIn(cookbookIDs...)).Select(cardColumns...).All(ctx)
	return database.Index(rows, cardOf), err
}

func (s *Cookbooks) loadWhole(ctx context.Context, cookbookIDs []int64) (map[int64]*Cookbook, error) {
	rows, err := s.db.Read.Cookbook.Query().Where(cookbook.IDIn(cookbookIDs...)).All(ctx)
	return database.Index(rows, wholeOf), err
}
