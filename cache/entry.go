package cache

import (
	"math"
	"reflect"
	"strings"
	"sync/atomic"
	"time"
)

// residentOverhead is what keeping one entry costs beside its key and value:
// the entry itself, and otter's node, table slot and frequency counters.
const residentOverhead = 192

// resident is anything kept in process memory.
type resident interface{ weight() uint32 }

// cached is an [Entry] of any type.
type cached interface {
	resident
	// takeRead reports whether a value that Redis holds was read since the last call.
	takeRead() bool
	stamp() (t tag, asOf uint64)
	lastAudit() *atomic.Uint32
}

// Entry is the outcome of reading one key: a value, or the fact that there is none.
type Entry[V any] struct {
	value   *V     // nil, or &storage
	asOf    uint64 // the stamps' clock before the read began
	expires int64  // when an absence is forgotten, in Unix nanoseconds; 0 if it is not worth remembering
	tag     tag
	bytes   uint32
	landed  atomic.Bool
	read    atomic.Bool
	audit   atomic.Uint32 // the number of the last one that looked at it

	renderings atomic.Pointer[Rendering]
	// With a large cache, most of a hit's time goes in waiting for memory, so the value is kept right here.
	storage V
}

// Value returns the value, or nil when there is none, and tells the recorder,
// which may be nil. Every read of a table ends here.
func (e *Entry[V]) Value(r *Recorder) *V {
	if r != nil {
		r.read(e.tag, e.asOf)
	}
	if !e.read.Load() { // A hot entry's cache line stays shared between cores.
		e.read.Store(true)
	}
	return e.value
}

// Absent reports whether there is no value. It does not count as a read.
func (e *Entry[V]) Absent() bool { return e.value == nil }

func (e *Entry[V]) set(value *V) {
	if value != nil {
		e.storage, e.value = *value, &e.storage
	}
}

// rememberAbsence gives an entry with no value its short life.
func (e *Entry[V]) rememberAbsence(c *Cache) {
	e.expires = time.Now().Add(c.remote.absentLifetime()).UnixNano()
}

func (e *Entry[V]) fleeting() bool { return e.value == nil && e.expires == 0 }

// InMemory reports whether the entry was given a place in process memory.
// One that was not cannot keep a [Rendering].
func (e *Entry[V]) InMemory() bool { return e.bytes > 0 }

// keep puts a settled entry in memory, if it is still current and worth its place.
func (e *Entry[V]) keep(c *Cache, at place, hash uint64) {
	if c.options.Off || !c.stamps.unchanged(e.tag, e.asOf) {
		return
	}
	// Once memory is full, a value must be asked for twice. otter would turn
	// most of the others away too, but only after the cost of taking them in.
	if e.fleeting() || (c.full.Load() && !c.offered.before(hash)) {
		// What it would have replaced is no longer the last known value.
		if _, outdated := c.memory.GetEntryQuietly(at); outdated {
			c.memory.Invalidate(at)
		}
		return
	}
	e.bytes = uint32(min(int64(residentOverhead+allocation(len(at.text))+heapBytes(reflect.ValueOf(&e.storage))), math.MaxUint32))
	at.text = strings.Clone(at.text) // An id may be a small part of a large request.
	c.memory.Set(at, e)
}

func (e *Entry[V]) usable(c *Cache, trust Trust) bool {
	if e.value == nil && (trust == Referenced || time.Now().UnixNano() > e.expires) {
		return false
	}
	return c.stamps.unchanged(e.tag, e.asOf)
}

func (e *Entry[V]) weight() uint32 {
	return uint32(min(int64(e.bytes)+int64(e.renderings.Load().weight()), math.MaxUint32))
}

func (e *Entry[V]) takeRead() bool { return e.value != nil && e.read.Swap(false) }

func (e *Entry[V]) stamp() (tag, uint64) { return e.tag, e.asOf }

func (e *Entry[V]) lastAudit() *atomic.Uint32 { return &e.audit }
