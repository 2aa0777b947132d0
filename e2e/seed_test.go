package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSeedAddsAShopThatShowsAtOnce(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		const newest = `{ feed(first: 1) { totalCount edges { node { id author { handle } steps { text } skus { code } } } } cookbook(id: "cookbook_2100") { id } }`
		require.Equal(t, "0", guest.query(newest).text("feed.totalCount"))

		assert.Equal(t, "Added 2100 cookbooks.\n", s.larder("seed", "--cookbooks", "2100").succeeds())
		answer := guest.query(newest)
		assert.Equal(t, "2100 cookbook_2100 cookbook_2100", answer.row("feed.totalCount", "feed.edges.0.node.id", "cookbook.id"))
		assert.Regexp(t, `^seed:\d+ seed-\d{4}$`, answer.at("feed.edges.0.node").row("author.handle", "skus.0.code"))

		s.larder("seed", "--cookbooks", "1").succeeds()
		assert.Equal(t, "2101 cookbook_2101", guest.query(newest).row("feed.totalCount", "feed.edges.0.node.id"))
		assert.Equal(t, 1000, strings.Count(s.larder("export", "skus").succeeds(), "\n"), "the products are made once")

		// Seeding skips the checks that an import makes, and must still pass them.
		assert.Contains(t, s.importText("cookbooks", s.larder("export", "cookbooks").succeeds()).succeeds(), "0 updated, 2101 unchanged")
		assert.Contains(t, s.larder("seed", "--cookbooks", "0").fails(), "1 or more")
	})
}

func TestWarmPutsTheCookbooksInRedis(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s.larder("seed", "--cookbooks", "1200").succeeds()
		redis := s.keyspace()
		held := func() (counts string) {
			for _, table := range []string{"card", "cookbook", "author", "sku", "stock"} {
				names, err := redis.names(t.Context(), "*}:"+table+":*")
				require.NoError(t, err)
				counts += fmt.Sprint(" ", len(names))
			}
			return counts[1:]
		}

		assert.Contains(t, s.larder("cache", "warm", "--cookbooks", "5", "--bodies").succeeds(), "5 cookbooks")
		assert.Equal(t, "5 5 12 1000 1000", held())
		newest, err := redis.names(t.Context(), "*}:card:1200")
		require.NoError(t, err)
		assert.Len(t, newest, 1)

		assert.Contains(t, s.larder("cache", "warm").succeeds(), "1200 cookbooks")
		assert.Equal(t, "1200 5 12 1000 1000", held())
		assert.Contains(t, bareSite(t).larder("cache", "warm").fails(), "LARDER_REDIS_URL")
	})
}
