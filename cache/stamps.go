package cache

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// stamps records when each key last changed, on a clock that counts changes.
//
// Whatever is read from Redis or the database carries the clock's value from
// before the read began, and is usable while its key has not changed since.
// That one test, made at each use, covers values in memory and loads in flight
// alike: a load that an invalidation overtook can be neither joined nor served
// later, however the two interleave.
//
// Keys share a fixed number of slots, so a change may also outdate a few
// unrelated values. They are read again from Redis.
type stamps struct {
	now     atomic.Uint64
	floor   atomic.Uint64 // nothing read before this is usable
	changed []atomic.Uint64

	writing sync.Mutex
	filters []*filter // which hear of each change before the clock moves
}

const stampBytes = 8

// newStamps spends at most 1/128 of the memory budget, unless that is tiny.
func newStamps(memoryBytes int64) *stamps {
	slots := uint64(min(max(memoryBytes/128/stampBytes, 1<<10), 1<<24))
	return &stamps{changed: make([]atomic.Uint64, 1<<(bits.Len64(slots)-1))}
}

func (s *stamps) bytes() int64 { return int64(len(s.changed)) * stampBytes }

// tag is enough of a key's hash to pick its slot, and to tell it from nearly any other key.
type tag uint32

func tagOf(hash uint64) tag { return tag(hash >> 32) }

func (s *stamps) slot(t tag) *atomic.Uint64 { return &s.changed[int(t)&(len(s.changed)-1)] }

// unchanged reports whether something read at asOf is still usable.
func (s *stamps) unchanged(t tag, asOf uint64) bool {
	return s.slot(t).Load() <= asOf && s.floor.Load() <= asOf
}

// touch outdates the keys with these hashes.
func (s *stamps) touch(hashes []uint64) {
	if len(hashes) == 0 {
		return
	}
	if slices.Contains(hashes, All.hash()) {
		s.touchAll()
		return
	}
	s.advance(func(now uint64) {
		for _, f := range s.filters {
			f.add(hashes)
		}
		for _, hash := range hashes {
			s.slot(tagOf(hash)).Store(now)
		}
	})
}

// feed adds every later change to a filter, until stop is called.
func (s *stamps) feed(f *filter) (stop func()) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.filters, f.since = append(s.filters, f), s.now.Load()
	return func() {
		s.writing.Lock()
		defer s.writing.Unlock()
		s.filters = slices.DeleteFunc(s.filters, func(other *filter) bool { return other == f })
	}
}

// touchAll outdates everything.
func (s *stamps) touchAll() { s.advance(s.floor.Store) }

// advance moves the clock last, so that whoever sees a time also sees its marks.
func (s *stamps) advance(mark func(now uint64)) {
	s.writing.Lock()
	defer s.writing.Unlock()
	now := s.now.Load() + 1
	mark(now)
	s.now.Store(now)
}
