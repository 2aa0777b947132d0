//go:build unix

package e2e

import (
	"crypto/rand"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

var (
	stampedeReaders = flag.Int("troubles.readers", 150, "concurrent readers of a cold key; the drill takes 2000")
	writesPerSecond = flag.Int("troubles.writes", 100, "writes a second to one key; the drill takes 500")
	absentIDs       = flag.Int("troubles.ids", 50_000, "distinct absent ids; the drill takes 1000000")
	absentNames     = flag.Int("troubles.names", 5000, "made-up tokens, and as many handles, codes and categories; the drill takes 1000000")
	hotReads        = flag.Int("troubles.reads", 3000, "reads of one cookbook; the drill takes 100000")
)

// leaseWait is how long a miss waits for another server's fill.
const leaseWait = 200 * time.Millisecond

func cookbookQueries(s tappedServer) int64 { return s.tap.filled("cookbooks").queries }

func audits(s tappedServer) int64 { return s.report().Audited }

// atOneMoment has each reader do something, all starting together.
func atOneMoment(t *testing.T, readers int, do func(reader int) error) {
	var ready sync.WaitGroup
	ready.Add(readers)
	share(t, readers, readers, func(reader int) error {
		ready.Done()
		ready.Wait()
		return do(reader)
	})
}

// stampede returns how many queries it cost each server. The audit, which
// reads a row again soon after it is first read, is not counted.
func (r *rig) stampede(id int) (queries []int64) {
	atOneMoment(r.t, *stampedeReaders, func(reader int) error { // Opens the connections.
		_, err := r.server(reader).fetch(http.MethodGet, "/healthz", nil)
		return err
	})
	atOneMoment(r.t, *stampedeReaders, func(reader int) error {
		title, _, err := r.server(reader).title(id)
		if err == nil && title != "0" {
			err = fmt.Errorf("the title is %s", title)
		}
		return err
	})
	for _, s := range r.servers {
		queries = append(queries, s.fillsBesideAudits())
	}
	return queries
}

// fillsBesideAudits waits for the audit to have nothing left to look at, when the two counts agree with each other.
func (s tappedServer) fillsBesideAudits() (fills int64) {
	until(s.t, "the audit rests", func() bool {
		audited := audits(s)
		time.Sleep(50 * time.Millisecond)
		fills = cookbookQueries(s) - audited
		return audits(s) == audited
	})
	return fills
}

func TestStampedeCostsOneQuery(t *testing.T) {
	const attempts = 20 // On a busy machine a fill can outlast the wait for it.
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(attempts, noSummary)
		r.start(3)
		for _, s := range r.servers {
			s.tap.delay.Store(int64(30 * time.Millisecond)) // So that the misses overlap.
		}
		var before int64
		for id := 1; ; id++ {
			var total int64
			for _, queries := range r.stampede(id) {
				total += queries
			}
			t.Logf("%d readers on 3 servers: %d queries", *stampedeReaders, total-before)
			require.LessOrEqual(t, total-before, int64(len(r.servers)))
			if total-before == 1 {
				return
			}
			require.Less(t, id, attempts)
			before = total
		}
	})
}

func TestStampedeOnASlowDatabaseCostsOneQueryOnEachServer(t *testing.T) {
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(1, noSummary)
		r.start(3)
		for _, s := range r.servers {
			s.tap.delay.Store(int64(600 * time.Millisecond))
		}
		queries := r.stampede(1)
		t.Logf("%d readers with every statement 600 ms late: no errors, queries by server %v", *stampedeReaders, queries)
		require.EqualValues(t, 1, slices.Max(queries))
	})
}

func TestKeyThatIsAlwaysBeingWrittenIsReadWithoutWaiting(t *testing.T) {
	onRig(t, func(t *testing.T, r *rig) {
		r.start(3)
		admin := r.admin(r.servers[0].client)
		sku := admin.product("SOY", 1, nil)
		var acknowledged atomic.Int64
		pace := time.NewTicker(time.Second / time.Duration(*writesPerSecond))
		defer pace.Stop()

		writers := gather(t, 16, func(n int) error {
			<-pace.C
			_, err := admin.via(r.server(n).client).try(adjustStock, adjustment(sku, 1))
			if err == nil {
				acknowledged.Add(1)
			}
			return err
		})
		readers := gather(t, 6, func(n int) error {
			least := 1 + acknowledged.Load()
			data, err := r.server(n).try(fmt.Sprintf(`{ stock(skuId: %q) { available } }`, sku), nil)
			if available, _ := strconv.ParseInt(data.text("stock.available"), 10, 64); err == nil && available < least {
				err = fmt.Errorf("read %d after %d was acknowledged", available, least)
			}
			return err
		})
		time.Sleep(*troubleTime)
		writes, reads := acknowledged.Load(), readers.finish(t)
		writers.finish(t)

		t.Logf("%d writes and %d fresh reads in %v; reads took %v at the median, %v at the 99th percentile",
			writes, reads, *troubleTime, readers.percentile(50), readers.percentile(99))
		require.Positive(t, writes)
		require.Less(t, readers.percentile(10), leaseWait) // The slower ones tell of the machine.
	})
}

// flood looks up things that do not exist, some in each request. Half way
// through it calls create, and in the end it checks what reached MariaDB and Redis.
func (r *rig) flood(table string, lookups, perRequest int, request func(c client, first int) error, create func()) {
	const callers, beforeFilter = 6, 2000 // A server has its filter by then.
	reached := func(s tappedServer) int64 { return s.tap.filled(table).ids }
	before, keys := r.sum(reached), r.redis.DBSize(r.t.Context()).Val()
	half := lookups / perRequest / 2
	run := func(from int) {
		share(r.t, callers, half, func(n int) error { return request(r.server(n).client, (from+n)*perRequest) })
	}
	run(0)
	for _, s := range r.servers {
		require.NotEmpty(r.t, s.report().Filters)
	}
	create()
	run(half)

	asked, marks := r.sum(reached)-before, r.redis.DBSize(r.t.Context()).Val()-keys
	r.t.Logf("%d absent lookups in %s: %d (%.3f%%) reached MariaDB, and Redis gained %d keys", lookups, table, asked, 100*float64(asked)/float64(lookups), marks)
	assert.Positive(r.t, asked)
	assert.Less(r.t, asked, int64(max(lookups/100, beforeFilter*len(r.servers))))
	assert.Less(r.t, marks, int64(beforeFilter*len(r.servers)))
}

func TestFloodOfAbsentIDs(t *testing.T) {
	const cookbooks, perRequest = 100, 100
	const nodes = `query($ids: [ID!]!) { nodes(ids: $ids) { ... on Cookbook { %s } } }`
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(cookbooks, noSummary)
		r.site = r.with("LARDER_MEMORY=16MiB")
		r.start(2)
		cook := r.cook()
		readRealOnes := func(field string) {
			ids := make([]string, cookbooks)
			for i := range ids {
				ids[i] = cookbookID(i + 1)
			}
			for _, s := range r.servers {
				require.NotContains(t, s.do(fmt.Sprintf(nodes, field), obj{"ids": ids}).text("nodes"), "null")
			}
		}
		readRealOnes("title")

		r.flood("cookbooks", *absentIDs, perRequest, func(c client, first int) error {
			ids := make([]string, perRequest)
			for i := range ids {
				ids[i] = cookbookID(int64(cookbooks+2+first+i) + int64(i%2)<<50) // Near and far in turn.
			}
			data, err := c.try(fmt.Sprintf(nodes, "title"), obj{"ids": ids})
			if err == nil && strings.Count(data.text("nodes"), "null") != perRequest {
				err = fmt.Errorf("found %s", data.text("nodes"))
			}
			return err
		}, func() {
			for _, s := range r.servers {
				require.Equal(t, "null", s.mustTitle(cookbooks+1))
			}
			require.Equal(t, cookbookID(cookbooks+1), cook.publish(nil))
			for _, s := range r.servers {
				require.Equal(t, "Congee", s.mustTitle(cookbooks+1))
			}
		})

		fetched := r.redis.mentions(`}:card:`, func() { readRealOnes("summary") })
		t.Logf("%d of %d real cookbooks had to be fetched again", fetched, 2*cookbooks)
		require.Less(t, fetched, cookbooks/10) // A write outdates a few others by chance.
	})
}

func TestFloodOfMadeUpNames(t *testing.T) {
	const perRequest = 20
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(1, noSummary)
		r.start(2)
		admin, cook := r.admin(r.servers[0].client), r.cook()
		kinds := []struct {
			table, field, absent string
			create               func(name string)
		}{
			{"accounts", "authorByHandle(handle: %s) { id }", "null", func(name string) { admin.user(name) }},
			{"skus", "skuByCode(code: %s) { id }", "null", func(name string) { admin.product(name, 1, nil) }},
			{"lists", "cookbooks(category: %s, first: 1) { totalCount }", `{"totalCount":0}`, func(name string) { cook.publish(obj{"category": name}) }},
		}
		for _, kind := range kinds {
			var declared, fields string
			for i := range perRequest {
				declared += fmt.Sprintf("$v%d: String! ", i)
				fields += fmt.Sprintf("f%d: "+kind.field, i, fmt.Sprint("$v", i))
			}
			find := func(s tappedServer) string { return s.query("{ it: "+kind.field+" }", `"Newcomer"`).text("it") }
			r.flood(kind.table, *absentNames, perRequest, func(c client, first int) error {
				names := obj{}
				for i := range perRequest {
					names[fmt.Sprint("v", i)] = fmt.Sprint("nobody", first+i)
				}
				data, err := c.try(fmt.Sprintf("query(%s) { %s }", declared, fields), names)
				if err == nil && strings.Count(data.text(""), kind.absent) != perRequest {
					err = fmt.Errorf("found %s", data.text(""))
				}
				return err
			}, func() {
				require.Equal(t, kind.absent, find(r.servers[1]))
				kind.create("Newcomer")
				for _, s := range r.servers {
					require.NotEqual(t, kind.absent, find(s))
				}
			})
		}
	})
}

func TestFloodOfMadeUpTokens(t *testing.T) {
	onRig(t, func(t *testing.T, r *rig) {
		r.start(2)
		admin := r.admin(r.servers[0].client)
		r.flood("tokens", *absentNames, 1, func(c client, _ int) error {
			if _, err := c.as("larder_"+rand.Text()).try(whoAmI, nil); !strings.HasPrefix(fmt.Sprint(err), "UNAUTHENTICATED") {
				return fmt.Errorf("a made-up token gave: %w", err)
			}
			return nil
		}, func() {
			newcomer := admin.user("newcomer")
			for _, s := range r.servers {
				require.Equal(t, "newcomer", newcomer.via(s.client).do(whoAmI, nil).text("viewer.author.handle"))
			}
		})
	})
}

func ranks(figures []cache.KeyFigure, key cache.Key) bool {
	return len(figures) > 0 && figures[0].Key == key
}

func TestHotKeyIsAbsorbedByMemoryAndReported(t *testing.T) {
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(2, noSummary)
		r.start(1)
		s := r.servers[0]
		s.mustTitle(2)
		mentions := r.redis.mentions(`}:(card|cookbook):1"`, func() {
			share(t, 16, *hotReads, func(int) error { _, _, err := s.title(1); return err })
		})
		t.Logf("%d reads of one cookbook: %d Redis commands named its key", *hotReads, mentions)
		require.Positive(t, mentions)
		require.Less(t, mentions, 10)
		until(t, "it is the hottest", func() bool { return ranks(s.report().Hottest, "card:1") })
	})
}

func TestCookbookAtTheSizeLimitIsNeverTorn(t *testing.T) {
	const steps, limit, maxRedisValue = 200, 256 << 10, 128 << 10
	const size = (limit - 100) / steps // The title and the category count too.
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(1, noSummary)
		r.start(2)
		cook := r.cook()
		var written sync.Map // the steps, by title
		var acknowledged atomic.Int64
		rewrite := func(int) error {
			title, texts, inputs := fmt.Sprint(acknowledged.Load()+1), make([]string, steps), make([]obj, steps)
			for i := range texts {
				texts[i] = randomText(size)
				inputs[i] = obj{"text": texts[i]}
			}
			written.Store(title, texts)
			_, err := cook.try(updateCookbook, obj{"id": "cookbook_1", "title": title, "steps": inputs})
			acknowledged.Add(1)
			return err
		}
		read := func(n int) error {
			least := acknowledged.Load()
			data, err := r.server(n).try(`{ cookbook(id: "cookbook_1") { title steps { text } } }`, nil)
			if err != nil {
				return err
			}
			title := data.text("cookbook.title")
			texts, _ := written.Load(title)
			if version, _ := strconv.ParseInt(title, 10, 64); version < least || !slices.Equal(texts.([]string), data.texts("cookbook.steps.text")) {
				return fmt.Errorf("version %s is torn, or older than %d", title, least)
			}
			return nil
		}
		require.NoError(t, rewrite(0))

		writer, readers := gather(t, 1, rewrite), gather(t, 4, read)
		time.Sleep(*troubleTime)
		writes, reads := writer.finish(t), readers.finish(t)

		var total, largest int
		until(t, "Redis holds it", func() bool {
			require.NoError(t, rewrite(0))
			require.NoError(t, read(1))
			total, largest = 0, 0
			for _, value := range r.redis.values("*") {
				total, largest = total+len(value), max(largest, len(value))
			}
			return total > steps*size
		})
		t.Logf("%d rewrites and %d whole reads; Redis holds %d bytes, at most %d in one value", writes, reads, total, largest)
		require.LessOrEqual(t, largest, maxRedisValue)
		require.True(t, ranks(r.servers[1].report().Largest, "cookbook:1"))
	})
}
