package cache

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
)

// auditor finds changes that nobody invalidated, such as a row edited by hand.
// It takes turns among the values that are being read.
type auditor struct {
	audited, repaired atomic.Int64

	mu    sync.Mutex
	queue []sighting
}

// offer replaces the queue, unless nothing has been read.
func (a *auditor) offer(read []sighting) {
	read = slices.DeleteFunc(read, func(s sighting) bool { return s.at.space.differs == nil })
	if len(read) == 0 {
		return
	}
	// Ties are left in no order, or keys that are written often would always be first.
	rand.Shuffle(len(read), func(i, j int) { read[i], read[j] = read[j], read[i] })
	slices.SortStableFunc(read, func(a, b sighting) int { return cmp.Compare(a.entry.lastAudit().Load(), b.entry.lastAudit().Load()) })
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queue = slices.Clone(read[:min(len(read), maxAuditQueue)])
}

// A queue lasts until the next census, and no longer once reads stop.
const maxAuditQueue = 40

// next returns an entry that has not been outdated since it was read.
func (a *auditor) next(stamps *stamps) (s sighting, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for len(a.queue) > 0 && !ok {
		s, a.queue[0], a.queue = a.queue[0], sighting{}, a.queue[1:]
		ok = stamps.unchanged(s.entry.stamp())
	}
	return s, ok
}

func (c *Cache) audit(ctx context.Context) {
	s, ok := c.auditor.next(c.stamps)
	if !ok {
		return
	}
	s.entry.lastAudit().Store(uint32(c.auditor.audited.Add(1)))
	if differs, err := s.at.space.differs(ctx, s.at, s.entry); err != nil || !differs {
		return // Reads report a database that fails.
	}
	// A write explains the difference, if there was one.
	if c.sweeper != nil && c.Sweep(ctx) != nil {
		return
	}
	if _, err := c.CatchUp(ctx); err != nil || !c.stamps.unchanged(s.entry.stamp()) {
		return
	}
	if key := s.at.key(); c.Invalidate(ctx, key) == nil {
		c.auditor.repaired.Add(1)
		c.options.Logger.Warn("repaired a cached value that differed from the database", "key", s.at.space.shown(key))
	}
}

func (t *Table[K, V]) differs(ctx context.Context, at place, entry cached) (differs bool, err error) {
	defer func() {
		if cause := recover(); cause != nil { // No caller's stack is here to recover it.
			err = fmt.Errorf("cache: a load panicked: %v", cause)
		}
	}()
	ids := t.IDs([]Key{at.key()})
	err = t.cache.Load(ctx, func(ctx context.Context) error {
		rows, err := t.load(ctx, ids)
		differs = !t.codec.same(rows[ids[0]], entry.(*Entry[V]).value)
		return err
	})
	return differs, err
}
