// Package feeds is the ranked feeds, and the views that they are ranked by.
//
// A walk through a feed is fixed by the snapshots that it begins with: the
// shop's ranking, and an account's recommendations and marks of what it has
// been shown. Its cursors name them. They are rows, read through the cache, so
// any server can go on with a walk, whatever has happened to Redis.
//
// Views and marks wait in the process, and are written in batches.
package feeds

import (
	"log/slog"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent/snapshot"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/worker"
)

// Feeds reads the ranked feeds and keeps what they are made from.
type Feeds struct {
	// ViewCounts has the published count of any cookbook id. It is apart from
	// the cookbook, so that views outdate only what shows them.
	ViewCounts *cache.Table[int64, int]

	current   *cache.Table[int64, current] // by account
	snapshots *cache.Table[int64, contents]
	views     buffer // viewers' digests, by cookbook
	marks     buffer // cookbooks, by account

	verifiedMarkCounts *cache.Memo[int] // by snapshot; see reloadMarks

	db     *database.DB
	cache  *cache.Cache
	outbox *worker.Outbox
	lists  *lists.Lists
	cards  *cache.Table[int64, cookbooks.Cookbook]
	locks  *worker.Locks
	logger *slog.Logger
}

// New declares the feeds' tables in c, and has a cookbook's views deleted with it.
func New(db *database.DB, c *cache.Cache, outbox *worker.Outbox, l *lists.Lists, books *cookbooks.Cookbooks, locks *worker.Locks, logger *slog.Logger) *Feeds {
	f := &Feeds{db: db, cache: c, outbox: outbox, lists: l, cards: books.Cards, locks: locks, logger: logger}
	f.ViewCounts = cache.NewTable(c, cache.TableOptions[int64, int]{Name: "views", Load: f.loadViewCounts})
	f.current = cache.NewTable(c, cache.TableOptions[int64, current]{Name: "feed", Load: f.loadCurrent})
	f.snapshots = cache.NewTable(c, cache.TableOptions[int64, contents]{
		Name: "snapshot", Load: f.loadSnapshots, MaxBatch: rowsPerWrite,
		Scan:    database.Scan[int64](db, snapshot.Table, snapshot.FieldID),
		NoAudit: true, // Each look would read a whole ranking.
	})
	f.verifiedMarkCounts = cache.NewMemo[int](c, "mark-counts")
	books.Erasers = append(books.Erasers, f.eraseViews)
	return f
}
