package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var freshReads = flag.Int64("fresh.reads", 5000, "how many read requests TestFresh checks on each kind of engines")

const (
	freshReaders = 6
	minWrites    = 9 // by each writer, however few the reads
	// The archive is longer than a list's head, and larger than the servers' memory.
	archive, archivedBytes = 150, 16 << 10
)

// history is a series of writes that one goroutine makes, numbered from 1.
type history struct {
	write               func(server client, n int) error
	begun, acknowledged atomic.Int64
}

// fact is a part of an answer, and what it must be after the nth write of a history.
type fact struct {
	path    string
	history *history
	after   func(n int) any
}

type probe struct {
	query string
	facts []fact
}

// check reads once. Each fact must be as some write left it, from the last one
// acknowledged before the read began to the last one begun before it ended.
func (p probe) check(server client, variables obj) error {
	floors := make([]int64, len(p.facts))
	for i, f := range p.facts {
		floors[i] = f.history.acknowledged.Load()
	}
	data, err := server.try(p.query, variables)
	if err != nil {
		return err
	}
	for i, f := range p.facts {
		var allowed []string
		for n := floors[i]; n <= f.history.begun.Load(); n++ {
			allowed = append(allowed, fmt.Sprint(f.after(int(n))))
		}
		if seen := data.text(f.path); !slices.Contains(allowed, seen) {
			return fmt.Errorf("%s is %s after write %d was acknowledged; it must be one of %v", f.path, seen, floors[i], allowed)
		}
	}
	return nil
}

// freshShop returns what to write to a shop and how to check it.
func freshShop(s site, server client) ([]*history, []probe) {
	s.load("authors", 1, func(int) obj { return obj{"handle": "lister", "name": "Lister"} })
	s.load("cookbooks", archive, func(id int) obj {
		return obj{"authorId": 1, "title": fmt.Sprint("old ", id), "category": "stream", "createdAt": second(id),
			"steps": []obj{{"text": strings.Repeat("x", archivedBytes)}}}
	})
	admin := s.admin(server)
	cook, lister := admin.user("cook"), admin.user("lister")
	cook.do(updateProfile, obj{"name": "0"})
	sku := admin.product("SOY", 0, obj{"price": 0, "tags": []string{"soy"}})
	book := cook.publish(obj{"title": "0", "steps": []obj{{"text": "0"}}, "foods": []obj{{"name": "Soy", "tag": "soy"}}})

	series := func(who client, operation string, input func(n int) obj) *history {
		return &history{write: func(server client, n int) error {
			_, err := who.via(server).try(operation, input(n))
			return err
		}}
	}
	text := series(cook, updateCookbook, func(n int) obj {
		return obj{"id": book, "title": fmt.Sprint(n), "steps": []obj{{"text": fmt.Sprint(n)}}}
	})
	name := series(cook, updateProfile, func(n int) obj { return obj{"name": fmt.Sprint(n)} })
	price := series(admin, saveSku, func(n int) obj { return obj{"code": "SOY", "price": n} })
	stock := series(admin, adjustStock, func(int) obj { return adjustment(sku, 1) })
	itself, yuan := func(n int) any { return n }, func(n int) any { return fmt.Sprint(n, ".00") }

	// The lists get two new cookbooks, lose the second of them, and so on.
	var newestID string
	list := &history{write: func(server client, n int) error {
		if n%3 == 0 {
			_, err := lister.via(server).try(deleteCookbook, obj{"id": newestID})
			return err
		}
		data, err := lister.via(server).try(createCookbook, obj{"title": fmt.Sprint(n), "category": "stream"})
		newestID = data.text("cookbook.id")
		return err
	}}
	size := func(n int) int { return archive + n/3 + n%3 }
	count := func(n int) any { return size(n) }
	titleBelow := func(newer int) func(int) any {
		return func(n int) any {
			switch position := size(n) - newer; {
			case newer == 0 && n%3 == 2:
				return n
			case position <= archive:
				return fmt.Sprint("old ", position)
			default:
				return 3*(position-archive) - 2
			}
		}
	}
	newestInFeed := func(n int) any {
		if n == 0 {
			return "cook"
		}
		return "lister"
	}

	const card = "title author { name } skus { price { amount } stock { available } }"
	inCard := func(path string) []fact {
		return []fact{
			{path + ".title", text, itself}, {path + ".author.name", name, itself},
			{path + ".skus.0.price.amount", price, yuan}, {path + ".skus.0.stock.available", stock, itself},
		}
	}
	return []*history{text, name, price, stock, list}, []probe{
		{fmt.Sprintf(`{ cookbook(id: %q) { %s steps { text } } }`, book, card), append(inCard("cookbook"), fact{"cookbook.steps.0.text", text, itself})},
		{`{ cookbooks(category: "breakfast") { nodes { ` + card + ` } } }`, inCard("cookbooks.nodes.0")},
		{fmt.Sprintf(`{ cookbook(id: %q) { author { name } } }`, book), []fact{{"cookbook.author.name", name, itself}}},
		{fmt.Sprintf(`{ stock(skuId: %q) { available } }`, sku), []fact{{"stock.available", stock, itself}}},
		{`{ skuByCode(code: "soy") { price { amount } } }`, []fact{{"skuByCode.price.amount", price, yuan}}},
		{`{ feed(first: 3) { totalCount nodes { author { handle } } } categories { cookbookCount } }`, []fact{
			{"feed.totalCount", list, func(n int) any { return size(n) + 1 }},
			{"feed.nodes.0.author.handle", list, newestInFeed}, {"categories.0.cookbookCount", list, count},
		}},
		{`{ author(id: "author_1") { cookbooks(first: 3) { totalCount nodes { title } } } }`, []fact{
			{"author.cookbooks.totalCount", list, count}, {"author.cookbooks.nodes.0.title", list, titleBelow(0)},
		}},
		{`{ cookbookPage(category: "stream", number: 25, size: 5) { totalCount nodes { title } } }`, []fact{
			{"cookbookPage.totalCount", list, count}, {"cookbookPage.nodes.0.title", list, titleBelow(120)},
		}},
		{fmt.Sprintf(`query($old: ID!) { old: cookbook(id: $old) { steps { imageUrl } } cookbook(id: %q) { %s } }`, book, card), inCard("cookbook")},
	}
}

// evict deletes some of the site's keys, leases and the change stream among them, for a moment.
func evict(ctx context.Context, k keyspace, evicted *atomic.Int64) error {
	names, err := k.names(ctx, "*")
	for round := 0; round < 20 && err == nil; round++ {
		pipe := k.Pipeline()
		for _, name := range names {
			if rand.N(40) == 0 {
				pipe.Del(ctx, name)
			}
		}
		var deletes []redis.Cmder
		deletes, err = pipe.Exec(ctx)
		for _, del := range deletes {
			evicted.Add(del.(*redis.IntCmd).Val())
		}
		time.Sleep(10 * time.Millisecond)
	}
	return err
}

func TestFresh(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s = s.withBroker().with("LARDER_MEMORY=1MiB")
		servers := []client{s.serve(), s.serve()}
		histories, probes := freshShop(s, servers[0])
		keys := s.keyspace()

		var reads, facts, writes, evicted atomic.Int64
		read := func(p probe, server client) error {
			var variables obj // Mostly none, so that the same bytes arrive again and again.
			if strings.Contains(p.query, "$old") {
				variables = obj{"old": fmt.Sprint("cookbook_", 1+rand.N(archive))}
			}
			reads.Add(1)
			facts.Add(int64(len(p.facts)))
			return p.check(server, variables)
		}
		group, ctx := errgroup.WithContext(t.Context())
		repeat := func(step func() error) {
			group.Go(func() (err error) {
				behind := func(h *history) bool { return h.acknowledged.Load() < minWrites }
				for err == nil && ctx.Err() == nil && (reads.Load() < *freshReads || slices.ContainsFunc(histories, behind)) {
					err = step()
				}
				return err
			})
		}

		began := time.Now()
		for _, h := range histories {
			affected := slices.DeleteFunc(slices.Clone(probes), func(p probe) bool {
				return !slices.ContainsFunc(p.facts, func(f fact) bool { return f.history == h })
			})
			repeat(func() error {
				time.Sleep(rand.N(60 * time.Millisecond)) // Lets the caches fill, so that there is something to outdate.
				n, side := h.begun.Add(1), rand.N(2)
				if err := h.write(servers[side], int(n)); err != nil {
					return err
				}
				h.acknowledged.Store(n)
				writes.Add(1)
				p := affected[rand.N(len(affected))] // The likeliest moment for a stale answer is now.
				return errors.Join(read(p, servers[1-side]), read(p, servers[side]))
			})
		}
		for range freshReaders {
			repeat(func() error { return read(probes[rand.N(len(probes))], servers[rand.N(2)]) })
		}
		repeat(func() error { return evict(ctx, keys, &evicted) })
		require.NoError(t, group.Wait())
		t.Logf("%d reads with %d facts, none stale, beside %d writes and %d evictions, in %s",
			reads.Load(), facts.Load(), writes.Load(), evicted.Load(), time.Since(began).Round(time.Millisecond))
	})
}
