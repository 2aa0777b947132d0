package cache

import (
	"maps"
	"strings"
	"sync"
	"sync/atomic"
)

// A value that is neither seen in Redis nor current in memory for so many
// renewal periods, which is an hour by default, has left the largest.
const largestPeriods = 12

// largest remembers the biggest values that Redis has been seen to hold. Every
// value that passes is compared with it, so readers share a ranking that is never modified.
type largest struct {
	mu     sync.Mutex // for those who replace it
	ranked atomic.Pointer[ranking]
}

type ranking struct {
	sizes  map[Key]size
	least  int    // what a value must exceed to get in
	period uint32 // in which it was made
}

type size struct {
	at    place
	bytes int
	seen  uint32 // a renewal period
}

// noteSize takes 0 bytes for a row that does not exist.
func (c *Cache) noteSize(at place, key Key, bytes int) {
	now := size{at, bytes, c.period.Load()}
	if r := c.largest.ranked.Load(); r != nil && r.period == now.seen {
		if known, listed := r.sizes[key]; known == now || (!listed && bytes <= r.least) {
			return
		}
	}
	now.at.text = strings.Clone(at.text) // An id may be a small part of a large request.
	c.rerank(func(sizes map[Key]size) { sizes[key] = now })
}

func (c *Cache) rerank(change func(map[Key]size)) *ranking {
	c.largest.mu.Lock()
	defer c.largest.mu.Unlock()
	r := &ranking{sizes: map[Key]size{}, period: c.period.Load()}
	if old := c.largest.ranked.Load(); old != nil {
		maps.Copy(r.sizes, old.sizes)
	}
	change(r.sizes)
	maps.DeleteFunc(r.sizes, func(_ Key, s size) bool {
		return s.bytes == 0 || (r.period-s.seen > largestPeriods && !c.holdsCurrent(s.at))
	})
	if keys := r.keys(); len(keys) >= reportedKeys {
		for _, key := range keys[reportedKeys:] {
			delete(r.sizes, key)
		}
		r.least = r.sizes[keys[reportedKeys-1]].bytes
	}
	c.largest.ranked.Store(r)
	return r
}

// keys begins with the largest value's.
func (r *ranking) keys() []Key {
	bytes := make(map[Key]int, len(r.sizes))
	for key, s := range r.sizes {
		bytes[key] = s.bytes
	}
	return highest(bytes, len(bytes))
}

func (c *Cache) holdsCurrent(at place) bool {
	found, _ := c.memory.GetEntryQuietly(at)
	entry, ok := found.Value.(cached)
	return ok && c.stamps.unchanged(entry.stamp())
}

func (c *Cache) reportLargest() (figures []KeyFigure) {
	r := c.rerank(func(map[Key]size) {})
	for _, key := range r.keys() {
		figures = append(figures, KeyFigure{r.sizes[key].at.space.shown(key), int64(r.sizes[key].bytes)})
	}
	return figures
}
