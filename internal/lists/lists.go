// Package lists pages through newest-first lists of ids: the feed, an author's
// or a category's cookbooks, and products by tag.
//
// A list's cached head holds its size, its version and its newest items, and is
// the only key that a write invalidates. What lies deeper is cached lazily under
// keys that carry the version, in chunks that all readers share: ranges of sort
// keys for cursors, and for numbered pages, runs counted from the oldest end. A
// new newest item moves neither, so only other changes make a new version, and
// publishing costs the same in any list.
package lists

import (
	"cmp"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent/list"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

const (
	// MaxPage is the most items that one page may have.
	MaxPage = 100
	// A head answers any first page, and knows whether another follows.
	headSize  = MaxPage + 1
	chunkSize = MaxPage
	// SQLite allows 500 SELECTs in one UNION.
	headsPerQuery = 480
)

// Item is a place in a list.
type Item struct {
	At clock.Instant
	ID int64
}

// compare orders items from the oldest.
func (a Item) compare(b Item) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID)) }

// Slice is some of a list's items, newest first, with the list's size and
// version at the same moment.
type Slice struct {
	Version int64
	Size    int
	Items   []Item
}

// isComplete reports whether a head is all that there is to read. One that is not
// full is, even if rows were deleted by hand and Size is too high.
func (s *Slice) isComplete() bool { return len(s.Items) >= s.Size || len(s.Items) < headSize }

func (s *Slice) oldest() Item { return s.Items[len(s.Items)-1] }

// sliceAfter returns those of items, which are newest first, that are older than key.
func sliceAfter(items []Item, key Item) []Item {
	index, found := slices.BinarySearchFunc(items, key, func(item, key Item) int { return key.compare(item) })
	if found {
		index++
	}
	return items[index:]
}

// chunk is a cached run of items, newest first, or a branch of the tree of key ranges.
type chunk struct {
	// A leaf has its range's items and the next headSize, so any page that starts in it is complete.
	// A branch has only its newest and its oldest item.
	Items []Item
	// FanoutBits is log2 of a branch's subrange count, and otherwise 0.
	FanoutBits int
}

// Lists reads and maintains every list.
type Lists struct {
	// Heads has each list's newest items, under its name. A list that never had an item has none.
	Heads *cache.Table[string, Slice]
	// Categories has one value, under the id 0.
	Categories *cache.Table[int64, []*Category]

	db       *database.DB
	cache    *cache.Cache
	chunks   *cache.Table[string, chunk] // by address
	register register
	locks    *worker.Locks
}

// New declares the lists' tables in c. It notes which pages are cached in
// Redis, under the namespace.
func New(db *database.DB, c *cache.Cache, client redis.UniversalClient, namespace string) *Lists {
	l := &Lists{db: db, cache: c, register: register{c, namespace + ":pages:"}, locks: worker.NewLocks(client, namespace)}
	l.Heads = cache.NewTable(c, cache.TableOptions[string, Slice]{
		Name: "head", Load: l.loadHeads, MaxBatch: headsPerQuery, Scan: database.Scan[string](db, list.Table, list.FieldID),
	})
	l.chunks = cache.NewTable(c, cache.TableOptions[string, chunk]{
		Name: "page", Load: l.loadChunks, MaxBatch: 2, NoAudit: true, // Each is a query of its own, and a page needs two at once at most.
	})
	l.Categories = cache.NewTable(c, cache.TableOptions[int64, []*Category]{Name: "categories", Load: l.loadCategories})
	return l
}
