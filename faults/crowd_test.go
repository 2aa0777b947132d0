//go:build linux

package faults

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/ids"
)

const (
	crowdReaders, crowdWriters = 32, 8
	// Zipf's own is 1, but math/rand needs more than that.
	zipfExponent = 1.01
)

// crowd is the browse load. The popularity of feed pages, cookbooks, authors and products follows Zipf's law over all
// that the shop has.
type crowd struct {
	*shop
	screens
	category category
	owners   []string // tokens of the authors of the newest cookbooks

	mu      sync.Mutex
	current *outcomes
}

// outcomes are those of the requests that ended in one period.
type outcomes struct {
	began         time.Time
	length        time.Duration
	reads, writes timings
	stale, failed int
	firstFailure  error
}

// screens is the benchmark's operations, as a JSON string.
type screens string

func loadScreens(s *site) screens {
	document, err := os.ReadFile(filepath.Join(repository, "bench", "operations.graphql"))
	require.NoError(s.t, err)
	return screens(fmt.Sprintf("%q", strings.Join(strings.Fields(string(document)), " ")))
}

func (s screens) request(operation, variables string, args ...any) []byte {
	body := fmt.Appendf(nil, `{"query":%s,"operationName":"%s","variables":{`, s, operation)
	return append(fmt.Appendf(body, variables, args...), "}}"...)
}

func (s screens) feedAfter(cursor string) []byte { return s.request("Feed", `"after":%q`, cursor) }

// zipf draws from 0, the likeliest, to count-1.
func zipf(random *rand.Rand, count int) func() int {
	z := rand.NewZipf(random, zipfExponent, 1, uint64(count-1))
	return func() int { return int(z.Uint64()) }
}

func newCrowd(s *shop) *crowd {
	const editedCookbooks = 10
	c := &crowd{shop: s, screens: loadScreens(s.site), category: s.largestCategory(), current: new(outcomes)}
	for age := range editedCookbooks {
		var it struct{ Author struct{ Handle string } }
		_, err := s.admin().ask(&it, "{ it: cookbook(id: %q) { author { handle } } }", cookbookID(s.cookbooks-age))
		require.NoError(s.t, err)
		token, err := s.admin().signInAs(it.Author.Handle)
		require.NoError(s.t, err)
		c.owners = append(c.owners, token)
	}
	return c
}

// drawFeedPages returns the cursors of pages to read in turn. The first page's is empty.
func (c *crowd) drawFeedPages(random *rand.Rand) []string {
	const draws = 200_000
	page, above := zipf(random, c.cookbooks/pageSize), make([]int, draws)
	for i := range above {
		above[i] = c.cookbooks + 1 - page()*pageSize
	}
	cursors := c.cursors(slices.DeleteFunc(slices.Clone(above), func(id int) bool { return id > c.cookbooks }))
	pages := make([]string, draws)
	for i, id := range above {
		pages[i] = cursors[id]
	}
	return pages
}

// start sends reads at a rate, or with 0 as fast as they are answered, and writes. It returns a function that stops
// the load and waits for its last requests.
func (c *crowd) start(readsPerSecond int) (stop func()) {
	c.loads++ // Each load asks for other things than the last, which has cached its own.
	source := func(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed+c.loads<<32, uint64(stream))) }
	pages := c.drawFeedPages(source(0))
	ctx, cancel := context.WithCancel(c.t.Context())
	var requests sync.WaitGroup
	c.period()
	for i := range crowdReaders {
		requests.Go(func() {
			var conn connection
			defer conn.close()
			next := c.reader(source(1+i), pages[i*len(pages)/crowdReaders:(i+1)*len(pages)/crowdReaders])
			for range turns(ctx, i, crowdReaders, readsPerSecond) {
				body, began := next(), time.Now()
				stale, err := conn.post(c.servers[c.route(i%shopServers)], body)
				c.note(read, began, stale, err)
			}
		})
	}
	for i := range crowdWriters {
		requests.Go(func() {
			send := c.writer(source(1 + crowdReaders + i))
			for range turns(ctx, i, crowdWriters, *writeRate) {
				began := time.Now()
				c.note(write, began, false, send(c.guest(c.route(i%shopServers))))
			}
		})
	}
	stop = func() {
		cancel()
		requests.Wait()
	}
	c.t.Cleanup(stop)
	return stop
}

// turns paces one of several clients that share a rate, or with 0 does not. A client that is late loses its turn.
func turns(ctx context.Context, client, clients, perSecond int) func(yield func() bool) {
	return func(yield func() bool) {
		var ticks <-chan time.Time
		if perSecond > 0 {
			gap := time.Second / time.Duration(perSecond)
			time.Sleep(time.Duration(client) * gap)
			ticks = time.Tick(time.Duration(clients) * gap)
		}
		for ctx.Err() == nil && yield() {
			if ticks != nil {
				select {
				case <-ticks:
				case <-ctx.Done():
				}
			}
		}
	}
}

func (c *crowd) reader(random *rand.Rand, pages []string) func() []byte {
	age, author := zipf(random, c.cookbooks), zipf(random, c.cookbooks/cookbooksPerAuthor)
	turn := 0
	return func() []byte {
		switch kind := random.IntN(5); {
		case kind < 2:
			if turn++; pages[turn%len(pages)] == "" {
				return c.request("Feed", "")
			}
			return c.feedAfter(pages[turn%len(pages)])
		case kind < 4:
			return c.request("CookbookDetail", `"id":%q`, cookbookID(c.cookbooks-age()))
		default:
			return c.request("AuthorPage", `"id":%q,"page":1`, ids.Author.Format(int64(1+author())))
		}
	}
}

// writer publishes, edits the most read cookbooks and changes stock, in equal shares.
func (c *crowd) writer(random *rand.Rand) func(client) error {
	product := zipf(random, seededProducts)
	return func(through client) (err error) {
		age, unique := random.IntN(len(c.owners)), fmt.Sprint(random.Uint64(), c.suffix)
		switch owner := through.as(c.owners[age]); random.IntN(3) {
		case 0:
			err = publish(owner, c.category)
		case 1:
			_, err = owner.mutate("", "updateCookbook(input: {id: %q, title: %q})", cookbookID(c.cookbooks-age), unique)
		default:
			_, err = through.as(c.adminToken).mutate("", "adjustStock(input: {skuId: %q, delta: 1, idempotencyKey: %q})",
				ids.Sku.Format(int64(1+product())), unique)
		}
		return err
	}
}

func (c *crowd) note(kind action, began time.Time, stale bool, err error) {
	took := time.Since(began)
	c.mu.Lock()
	defer c.mu.Unlock()
	o := c.current
	if kind == read {
		o.reads = append(o.reads, took)
	} else {
		o.writes = append(o.writes, took)
	}
	if stale {
		o.stale++
	}
	if err != nil {
		o.failed, o.firstFailure = o.failed+1, cmp.Or(o.firstFailure, err)
	}
}

// period returns the outcomes since it was last called.
func (c *crowd) period() *outcomes {
	c.mu.Lock()
	defer c.mu.Unlock()
	ended, now := c.current, time.Now()
	ended.length, c.current = now.Sub(ended.began), &outcomes{began: now}
	return ended
}

var outcomesHead = row{"Period", "Length", "Reads a second", "p50", "p99", "Slowest", "Writes a second", "Writes' p99", "Marked stale", "Failed"}

func (o *outcomes) row(period string) row {
	rate := func(t timings) int { return int(math.Round(float64(len(t)) / o.length.Seconds())) }
	return row{period, o.length, rate(o.reads), o.reads.percentile(50), o.reads.percentile(99), o.reads.percentile(100),
		rate(o.writes), o.writes.percentile(99), o.stale, o.failed}
}

// expectNoFailures lets the drills go on.
func (o *outcomes) expectNoFailures(t *testing.T, period string) {
	if o.failed > 0 {
		t.Errorf("%s: %d requests failed, the first with: %v", period, o.failed, o.firstFailure)
	}
}
