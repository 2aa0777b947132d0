package cache

import (
	"math"
	"sync/atomic"
)

// Memo keeps results in process memory, within the cache's budget, for as long
// as nothing that they were made from changes. It finds them by a hash alone,
// so keep the whole question in the value and compare it.
type Memo[V any] struct {
	cache *Cache
	space *space
}

// NewMemo declares a memo, whose name is as for a table.
func NewMemo[V any](c *Cache, name string) *Memo[V] { return &Memo[V]{c, c.declare(name, true)} }

type memoized[V any] struct {
	value   V
	derived bool
	sources sources
	bytes   uint32
}

func (m *memoized[V]) weight() uint32 { return m.bytes }

func (m *Memo[V]) place(hash uint64) place { return place{space: m.space, number: int64(hash)} }

// Get returns the value under a hash, or nil. It is as fresh as the last [Cache.CatchUp].
// It is for whole results: it does not record their sources as read.
func (m *Memo[V]) Get(hash uint64) *V {
	found, _ := m.cache.memory.GetIfPresent(m.place(hash))
	kept, ok := found.(*memoized[V])
	if !ok || (kept.derived && (m.cache.stream.unconfirmed.Load() || !kept.sources.unchanged(m.cache))) {
		return nil
	}
	if kept.derived {
		m.cache.heat.sample(kept.sources.tags)
	}
	return &kept.value
}

// Put keeps a value that depends on nothing in the database. Bytes is all the memory that it holds on to.
func (m *Memo[V]) Put(hash uint64, value V, bytes int) {
	m.put(hash, &memoized[V]{value: value}, bytes)
}

// Derive keeps the result of a span, unless it is spoiled or this is the first
// time that the hash is offered: what is asked only once should cost no memory
// and no copy. The caller sees to it that a result which varies has a hash of its own.
func (m *Memo[V]) Derive(hash uint64, span Span, result func() (value V, bytes int)) {
	if span.recorder != nil {
		m.cache.heat.sample(span.recorder.tags[span.tags:])
	}
	if !span.keepable() || !m.cache.offered.before(hash) {
		return
	}
	value, bytes := result()
	kept := &memoized[V]{value: value, derived: true}
	kept.sources.take(span)
	m.put(hash, kept, bytes+kept.sources.bytes())
}

func (m *Memo[V]) put(hash uint64, kept *memoized[V], bytes int) {
	if m.cache.outsized(bytes) {
		return
	}
	kept.bytes = uint32(min(int64(bytes)+2*residentOverhead, math.MaxUint32))
	m.cache.memory.Set(m.place(hash), kept)
}

// sightings remembers recent hashes, forgetting one when another takes its place.
type sightings []atomic.Uint32

func newSightings(memoryBytes int64) sightings {
	return make(sightings, min(max(memoryBytes/256/4, 1<<10), 1<<22))
}

func (s sightings) bytes() int64 { return 4 * int64(len(s)) }

// before notes a hash, and reports whether it had been seen. Each has two
// places, so that two questions which take turns cannot shut each other out.
func (s sightings) before(hash uint64) bool {
	mark, at := uint32(hash>>32)|1, hash%uint64(len(s)-1)
	if s[at].Load() == mark || s[at+1].Load() == mark {
		return true
	}
	s[at+1].Store(s[at].Swap(mark))
	return false
}
