package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// holding returns the cache keys, such as "head:feed:", that match a pattern and whose content starts with a mark.
func (k keyspace) holding(ctx context.Context, mark string, patterns ...string) (keys []string, _ error) {
	for _, pattern := range patterns {
		names, err := k.names(ctx, "{*}:"+pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			content, err := k.Get(ctx, name).Result()
			if err != nil && !errors.Is(err, redis.Nil) {
				return nil, err
			}
			if _, key, _ := strings.Cut(name, "}:"); strings.HasPrefix(content, mark) {
				keys = append(keys, key)
			}
		}
	}
	return keys, nil
}

func TestWorkerRebuildsOnlyCachedPages(t *testing.T) {
	const value, absent = "V", "A"
	everywhere(t, func(t *testing.T, s site) {
		s = s.withBroker()
		s.load("authors", 1, numberedAuthor)
		s.load("cookbooks", 450, func(id int) obj { return draft(obj{"authorId": 1, "createdAt": second(id)}) })
		guest := s.serve("--worker=false")
		cook, keys, db := s.admin(guest).user("cook1"), s.keyspace(), s.engines.Database(t)
		s.larder("worker")
		require.Eventually(t, func() bool { // Or else it would invalidate for the import after the reads below.
			waiting, err := db.Read.Outbox.Query().Exist(t.Context())
			return err == nil && !waiting
		}, patience, pollInterval)

		// Nobody reads the feed, the category, or the middle of the author's list.
		const page = `{ totalCount pageInfo { endCursor } }`
		cursor := guest.query(`{ author(id: "author_1") { cookbooks(first: 100) %s } }`, page).text("author.cookbooks.pageInfo.endCursor")
		query := fmt.Sprintf(`{ author(id: "author_1") { cookbooks(first: 50, after: %q) %s cookbookPage(number: 4, size: 100) { totalCount } } }`, cursor, page)
		guest.do(query, nil)
		cached, err := keys.holding(t.Context(), value, "head:*", "page:*")
		require.NoError(t, err)
		require.Len(t, cached, 5, "the head, the root and a leaf for the cursor, and two numbered chunks")

		awaitRebuild := func(id, mark, totalCount string, expected []string, newBranchCount int) {
			require.EventuallyWithT(t, func(c *assert.CollectT) {
				// The worker refills the whole cookbook, which nobody here reads, after the pages.
				refilled, err := keys.holding(t.Context(), mark, strings.Replace(id, "_", ":", 1))
				require.NoError(c, err)
				require.NotEmpty(c, refilled)
				pages, err := keys.holding(t.Context(), value, "head:*", "page:*")
				require.NoError(c, err)
				assert.Subset(c, pages, expected)
				assert.Len(c, pages, len(expected)+newBranchCount)
			}, patience, 5*pollInterval)
			data, spent := newMeter(t, s.engines, keys.namespace).measure(query)
			assert.Zero(t, spent.statements, "a new server finds it all in Redis")
			assert.Equal(t, totalCount, data.text("author.cookbooks.totalCount"))
		}
		awaitRebuild(cook.publish(nil), value, "451", cached, 0)

		cook.do(deleteCookbook, obj{"id": "cookbook_320"})
		var renewed []string // A delete gives the list its next version.
		for _, key := range cached {
			renewed = append(renewed, strings.Replace(key, "page:0/", "page:1/", 1))
		}
		require.NotEqual(t, cached, renewed)
		awaitRebuild("cookbook_320", absent, "450", renewed, 1) // The new cookbook is years from the rest, which now share one subrange.
	})
}
