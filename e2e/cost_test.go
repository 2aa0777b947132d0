package e2e

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/server"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/resolvers"
)

// meter is a server inside the test, where its work can be counted exactly. It has no worker.
type meter struct {
	client
	shop  *shop.Shop
	trips *tripCounter
}

type cost struct{ statements, trips int64 }

func newMeter(t *testing.T, e testkit.Engines, namespace string) meter {
	e.Namespace = namespace
	trips := &tripCounter{}
	s := e.Shop(t, func(o *cache.Options) {
		o.Redis.AddHook(trips)
		testkit.Patient(o) // A timeout or a sweep would change the counts.
	})
	require.NoError(t, s.Cache.Sweep(t.Context()))
	web := httptest.NewServer(server.Public(server.Options{Executor: graph.NewExecutor(s, resolvers.New(s)), Cache: s.Cache, Ready: s.DB.Ping}))
	t.Cleanup(web.Close)
	return meter{client{t: t, http: web.Client(), origin: web.URL}, s, trips}
}

func (m meter) measure(query string) (doc, cost) {
	statements, trips := m.shop.DB.Reads(), m.trips.Load()
	data := m.do(query, nil)
	return data, cost{m.shop.DB.Reads() - statements, m.trips.Load() - trips}
}

// tripCounter leaves out what is sent once for each connection or script.
type tripCounter struct{ atomic.Int64 }

func (c *tripCounter) count(first redis.Cmder) {
	if !slices.Contains([]string{"hello", "auth", "client", "command", "cluster", "eval"}, first.Name()) {
		c.Add(1)
	}
}

func (*tripCounter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *tripCounter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		c.count(command)
		return next(ctx, command)
	}
}

func (c *tripCounter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		c.count(commands[0])
		return next(ctx, commands)
	}
}

func numberedAuthor(id int) obj {
	return obj{"handle": fmt.Sprint("cook", id), "name": fmt.Sprint("Cook ", id)}
}

func TestPageCostDoesNotGrowWithItsSize(t *testing.T) {
	const authors, products, tags = 120, 200, 50
	const skus = "skus { price { amount } stock { available } }"
	everywhere(t, func(t *testing.T, s site) {
		s.load("authors", authors, numberedAuthor)
		s.load("skus", products, func(id int) obj {
			return obj{"code": fmt.Sprint("P", id), "title": "Product", "price": id, "stock": id, "tags": []string{fmt.Sprint("tag", id%tags)}}
		})
		s.load("cookbooks", 3*authors, func(id int) obj {
			book := draft(obj{"authorId": 1 + id%authors, "createdAt": second(id), "foods": []obj{{"name": "Food", "tag": fmt.Sprint("tag", id%tags)}}})
			if id%7 < 3 {
				book["skuIds"] = []int{1 + id%products, 1 + (id+77)%products}
			}
			return book
		})

		for name, selection := range map[string]string{
			"cards":        "totalCount nodes { title author { name } " + skus + " }",
			"whole":        "edges { cursor node { foods { name } author { name } " + skus + " } }",
			"nested":       "nodes { author { cookbooks { nodes { " + skus + " } } } }",
			"nested edges": "edges { node { author { cookbooks { edges { node { " + skus + " } } } } } }",
		} {
			t.Run(name, func(t *testing.T) {
				costs := map[int]cost{}
				for _, size := range []int{20, 100} {
					query, namespace := fmt.Sprintf("{ feed(first: %d) { %s } }", size, selection), s.engines.Namespace+rand.Text()
					first, another := newMeter(t, s.engines, namespace), newMeter(t, s.engines, namespace)
					data, cold := first.measure(query)
					require.Len(t, append(data.each("feed.nodes"), data.each("feed.edges")...), size)
					require.Regexp(t, `"available":[1-9]`, data.text("feed"))
					require.NotRegexp(t, `null|\[\]`, data.text("feed"))

					fromMemory, warm := first.measure(query)
					fromRedis, shared := another.measure(query)
					assert.Equal(t, data, fromMemory)
					assert.Equal(t, data, fromRedis)
					assert.Equal(t, cost{statements: 0, trips: 1}, warm, "from memory")
					assert.Zero(t, shared.statements, "from Redis")
					assert.LessOrEqual(t, cold.statements, int64(8))
					costs[size] = cold
					t.Logf("first %d: cold %+v, from Redis %+v, from memory %+v", size, cold, shared, warm)
				}
				assert.Equal(t, costs[20], costs[100])
			})
		}
	})
}

// oneConnection sends all of a shop's SQL through one connection. The function
// that it returns counts the statements so far, and the rows that MySQL has examined for them.
func oneConnection(t *testing.T, e testkit.Engines, s *shop.Shop) func() (statements, rows int) {
	driver, source := "mysql", e.MySQLDSN+"?interpolateParams=true&clientFoundRows=true"
	if e.Embedded() {
		driver, source = "sqlite", filepath.Join(e.DataDir, "larder.db")
	}
	db, err := sql.Open(driver, source)
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	var sent atomic.Int64
	counting := ent.NewClient(ent.Driver(dialect.Debug(entsql.OpenDB(s.DB.Dialect, db), func(...any) { sent.Add(1) })))
	read, write := s.DB.Read, s.DB.Write
	s.DB.Read, s.DB.Write = counting, counting
	t.Cleanup(func() {
		s.DB.Read, s.DB.Write = read, write
		require.NoError(t, db.Close())
	})
	return func() (statements, rows int) {
		for _, counter := range []string{"first", "last", "key", "next", "prev", "rnd", "rnd_next"} {
			var count int
			if !e.Embedded() {
				require.NoError(t, db.QueryRowContext(t.Context(), "SHOW SESSION STATUS LIKE ?", "Handler_read_"+counter).Scan(new(string), &count))
			}
			rows += count
		}
		return int(sent.Load()), rows
	}
}

func TestPublishingCostDoesNotGrowWithTheAuthor(t *testing.T) {
	sizes := []int{10, 1200, 10_000}
	if raceDetector { // It makes SQLite too slow for that many.
		sizes[2] = 2400
	}
	everywhere(t, func(t *testing.T, s site) {
		var owners []int
		for i, size := range sizes {
			owners = append(owners, slices.Repeat([]int{i + 1}, size)...)
		}
		s.load("authors", len(sizes), numberedAuthor)
		s.load("cookbooks", len(owners), func(id int) obj {
			return obj{"authorId": owners[id-1], "title": "Old", "category": fmt.Sprint("category ", owners[id-1]), "createdAt": second(id)}
		})
		m := newMeter(t, s.engines, s.engines.Namespace)
		counts := oneConnection(t, s.engines, m.shop)

		type work struct{ statements, rows, trips int }
		var costs []work
		for i, size := range sizes {
			session, err := m.shop.Accounts.Grant(t.Context(), accounts.Grant{Handle: fmt.Sprint("cook", i+1)})
			require.NoError(t, err)
			cook, book := m.as(session.Token), obj{"category": fmt.Sprint("category ", i+1)}
			cook.publish(book) // Caches the token.

			statements, rows := counts()
			trips := m.trips.Load()
			cook.publish(book)
			statementsAfter, rowsAfter := counts()
			costs = append(costs, work{statementsAfter - statements, rowsAfter - rows, int(m.trips.Load() - trips)})
			t.Logf("an author and a category with %d cookbooks: %+v", size, costs[i])
		}

		few, many, most := costs[0], costs[1], costs[2]
		assert.Equal(t, few.statements, many.statements)
		assert.Equal(t, few.statements, most.statements)
		assert.LessOrEqual(t, most.rows, few.rows+2)
		assert.Equal(t, few.trips, most.trips)
	})
}
