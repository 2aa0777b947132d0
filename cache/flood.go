package cache

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// So many lookups of absent ids within the window, not counting those that memory answers, are a flood.
	floodLookups = 200
	floodWindow  = 10 * time.Second
	floodCheck   = 100 * time.Millisecond
	idsPerScan   = 10_000
	// Every catch-up that brings a change waits for the filter's lock, so a scan takes it for few ids at a time.
	idsPerAdd = 250
	// Past so many ids, a scan rests for as long as it works, which leaves the processors to requests.
	hastyIDs = 500_000
	// While the filter is being built, lookups that find nothing are held back for this long.
	floodDelay = 250 * time.Millisecond
)

var errFilterLapsed = errors.New("it missed changes, or outgrew its quarter of the memory budget")

// flood notices when a table is asked for many ids that do not exist.
type flood struct {
	on     atomic.Bool
	filter atomic.Pointer[filter]

	mu      sync.Mutex
	began   time.Time // the window
	lookups int
	until   time.Time // when it is over, unless more come
}

// count reports whether these lookups start a flood.
func (f *flood) count(lookups int, memory time.Duration) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := time.Now()
	if now.Sub(f.began) > floodWindow {
		f.began, f.lookups = now, 0
	}
	if f.lookups += lookups; f.lookups < floodLookups {
		return false
	}
	f.lookups, f.until = 0, now.Add(memory)
	return !f.on.Swap(true)
}

// over ends a flood that has stopped.
func (f *flood) over() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.on.Store(time.Now().Before(f.until))
	return !f.on.Load()
}

// delay slows a flood down until its filter is ready. Reads of rows that exist never come here.
func (f *flood) delay(ctx context.Context) {
	if building := f.filter.Load(); building != nil && !building.whole.Load() {
		select {
		case <-building.scanned:
		case <-time.After(floodDelay):
		case <-ctx.Done():
		}
	}
}

func (t *Table[K, V]) noteAbsent(lookups int) {
	if c := t.cache; lookups > 0 && !c.options.Off && t.flood.count(lookups, c.options.AbsentLifetime) {
		c.tasks.spawn(func() { t.weatherFlood(c.tasks.life) })
	}
}

// ruleOut settles, as absent, those of the missing entries that the filter excludes.
func (t *Table[K, V]) ruleOut(f *filter, ids []K, entries []*Entry[V]) {
	asOf, ruledOut := t.cache.stamps.now.Load(), 0 // A row that arrives from here on outdates the entry.
	for i, id := range ids {
		if entries[i] != nil || id == lowest[K]() {
			continue
		}
		if hash := t.Key(id).hash(); f.excludes(hash) {
			entries[i] = &Entry[V]{tag: tagOf(hash), asOf: asOf}
			if !f.asked.before(hash) { // One dead link is no flood.
				ruledOut++
			}
		}
	}
	t.noteAbsent(ruledOut)
}

// lowest is where a scan starts, and so the one id that it cannot find.
func lowest[K ID]() K {
	id, _ := any(int64(math.MinInt64)).(K)
	return id
}

// weatherFlood keeps a filter in front of the table until the flood is over.
func (t *Table[K, V]) weatherFlood(ctx context.Context) {
	name, pause := strings.TrimSuffix(t.space.prefix, ":"), floodCheck
	for {
		if t.scan != nil {
			if err := t.keepFilter(ctx, name); err == nil {
				pause = floodCheck
			} else if pause = min(4*pause, time.Minute); ctx.Err() == nil {
				t.cache.options.Logger.Warn("cannot build a Bloom filter", "table", name, "error", err)
			}
		}
		if t.flood.over() || !sleep(ctx, pause) {
			return
		}
	}
}

// keepFilter builds a filter, and returns when it has lapsed or is no longer needed.
func (t *Table[K, V]) keepFilter(ctx context.Context, name string) error {
	c := t.cache
	f := &filter{cache: c, scanned: make(chan struct{}), asked: newSightings(0)}
	c.filters.enrol(f, name)
	defer c.filters.release(f)
	defer c.stamps.feed(f)() // Before the scan, or a row that it has passed could be created unheard.
	defer f.whole.Store(false)
	t.flood.filter.Store(f)
	defer t.flood.filter.Store(nil)

	err := t.scanInto(ctx, f)
	f.whole.Store(err == nil)
	close(f.scanned)
	if err != nil {
		return err
	}
	c.options.Logger.Info("answering a flood of absent ids from a Bloom filter", "table", name)
	for !f.lapsed() && t.flood.goesOn() && ctx.Err() == nil {
		sleep(ctx, floodCheck)
	}
	return nil
}

func (f *flood) goesOn() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return time.Now().Before(f.until)
}

func (t *Table[K, V]) scanInto(ctx context.Context, f *filter) error {
	for after, scanned := lowest[K](), 0; !f.lapsed(); {
		var ids []K
		began := time.Now()
		err := t.cache.Load(ctx, func(ctx context.Context) (err error) {
			ids, err = t.scan(ctx, after, idsPerScan)
			return err
		})
		if err != nil || len(ids) == 0 {
			return err
		}
		hashes := make([]uint64, len(ids))
		for i, id := range ids {
			hashes[i] = t.Key(id).hash()
		}
		for some := range slices.Chunk(hashes, idsPerAdd) {
			f.add(some)
			runtime.Gosched()
		}
		if after, scanned = ids[len(ids)-1], scanned+len(ids); scanned > hastyIDs && !sleep(ctx, time.Since(began)) {
			return ctx.Err()
		}
	}
	return errFilterLapsed
}
