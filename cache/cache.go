package cache

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/semaphore"
)

// Cache is what the tables of one database share: memory, Redis and the change
// stream. It is safe for concurrent use.
type Cache struct {
	options Options
	tasks   *tasks
	remote  *remote
	memory  *otter.Cache[place, resident]
	stamps  *stamps
	stream  *stream
	sweeper *sweeper // nil without a journal
	shield  *semaphore.Weighted
	offered sightings
	full    atomic.Bool   // whether memory has ever had to evict
	spaces  sync.Map      // by name
	period  atomic.Uint32 // counts renewals, as a coarse clock

	filters filters
	heat    heat
	largest largest
	auditor auditor

	externalBytes int64 // under the filters' lock
}

// ErrClosed is returned by reads that outlive their cache.
var ErrClosed = errors.New("cache: closed")

// New returns a running cache. It does not wait for Redis or the database.
func New(o Options) (*Cache, error) {
	if err := o.complete(); err != nil {
		return nil, err
	}
	c := &Cache{
		options: o,
		tasks:   newTasks(),
		stamps:  newStamps(o.MemoryBytes),
		offered: newSightings(o.MemoryBytes),
		shield:  semaphore.NewWeighted(int64(o.MaxLoads)),
	}
	var err error
	c.memory, err = otter.New(&otter.Options[place, resident]{
		MaximumWeight: c.roomBeside(0),
		Weigher:       func(_ place, r resident) uint32 { return r.weight() },
		OnAtomicDeletion: func(e otter.DeletionEvent[place, resident]) {
			if e.WasEvicted() && !c.full.Load() {
				c.full.Store(true)
			}
		},
	})
	if err != nil {
		return nil, err
	}
	c.remote = newRemote(o, c.tasks)
	if o.Journal != nil && !o.Off {
		c.sweeper = &sweeper{journal: o.Journal, remote: c.remote, stamps: c.stamps, rounds: newRounds()}
		c.tasks.spawn(func() { c.sweeper.run(c.tasks.life) })
	}
	c.stream = &stream{remote: c.remote, stamps: c.stamps, sweeper: c.sweeper, rounds: newRounds()}
	c.tasks.spawn(func() { c.stream.follow(c.tasks.life) })
	c.tasks.every(max(o.Lifetime/renewalsPerLifetime, 10*time.Millisecond), c.renew)
	c.tasks.every(min(censusInterval, 2*o.AuditInterval), c.takeCensus)
	c.tasks.every(o.AuditInterval, c.audit)
	return c, nil
}

// Close ends the cache's goroutines and waits for them.
func (c *Cache) Close() {
	c.tasks.close()
	c.memory.StopAllGoroutines()
}

// roomBeside is what is left of the budget for values, after the fixed tables and so many other bytes.
func (c *Cache) roomBeside(bytes int64) uint64 {
	return uint64(max(1, c.options.MemoryBytes-c.stamps.bytes()-c.offered.bytes()-bytes))
}

// IsOff reports [Options.Off].
func (c *Cache) IsOff() bool { return c.options.Off }

// outsized reports whether something that can be made again would push too much else out of memory.
func (c *Cache) outsized(bytes int) bool { return int64(bytes) > c.options.MemoryBytes/8 }

// declare reserves the name of a table or memo.
func (c *Cache) declare(name string, numbered bool) *space {
	s := &space{prefix: name + ":", numbered: numbered, tally: new(tally)}
	if _, taken := c.spaces.LoadOrStore(name, s); taken || name == "" || strings.Contains(name, ":") {
		panic(fmt.Sprintf("cache: the name %q is empty, has a colon or is declared twice", name))
	}
	return s
}

// caughtUp marks a context that has been through CatchUp.
type caughtUp struct{ cache *Cache }

// CatchUp learns of every invalidation that returned before this call, in any
// process. Reads under the returned context rely on that and make no round
// trip of their own, so call it once for each request and do not keep the
// context for longer. A read under any other context catches up for itself.
//
// When Redis does not answer, CatchUp reads the journal instead or, if there is
// none, drops process memory. It fails only when ctx ends or the cache is closed.
func (c *Cache) CatchUp(ctx context.Context) (context.Context, error) {
	if c.options.Off {
		return ctx, nil
	}
	select {
	case <-c.stream.rounds.join().done: // Closing ends this wait too; a third case would be one more lock for all to share.
		if c.tasks.life.Err() != nil {
			return ctx, ErrClosed
		}
		return context.WithValue(ctx, caughtUp{c}, true), nil
	case <-ctx.Done():
		return ctx, ctx.Err()
	}
}

func (c *Cache) isCaughtUp(ctx context.Context) bool { return ctx.Value(caughtUp{c}) != nil }

// Invalidate removes keys from Redis and from the memory of every process.
// Call it after the commit, and acknowledge the write after it returns.
//
// After an error, other processes may go on serving the old values until their
// next sweep of the journal or, if there is none, until the call is repeated.
func (c *Cache) Invalidate(ctx context.Context, keys ...Key) error {
	if len(keys) == 0 || c.options.Off {
		return nil
	}
	if c.sweeper != nil {
		c.sweeper.unswept.add(keys)
	}
	// Whatever Redis says, this process must not serve what it knows is old.
	defer c.stamps.touch(hashesOf(keys))
	return c.remote.invalidate(ctx, keys)
}

const watchInterval = 50 * time.Millisecond

// Watch yields a context that has caught up, at once and then whenever the key
// may have changed, until ctx ends. Changes that come close together are seen as one.
func (c *Cache) Watch(ctx context.Context, key Key) iter.Seq[context.Context] {
	return func(yield func(context.Context) bool) {
		for first, asOf := true, uint64(0); ; first = false {
			caught, err := c.CatchUp(ctx)
			if err != nil {
				return
			}
			if first || c.options.Off || !c.stamps.unchanged(tagOf(key.hash()), asOf) {
				if asOf = c.stamps.now.Load(); !yield(caught) {
					return
				}
			}
			// All watchers wake together, and so share one catch-up.
			if !sleep(ctx, time.Until(time.Now().Truncate(watchInterval).Add(watchInterval))) {
				return
			}
		}
	}
}

// Load runs a database read that has no key under the limits that cached
// loads have: [Options.MaxLoads] and [Options.LoadTimeout].
func (c *Cache) Load(ctx context.Context, read func(context.Context) error) error {
	RecorderOf(ctx).Spoil()
	ctx, cancel := context.WithTimeout(ctx, c.options.LoadTimeout)
	defer cancel()
	if err := c.shield.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.shield.Release(1)
	return read(ctx)
}
