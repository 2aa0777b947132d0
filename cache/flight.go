package cache

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
)

// flight is one trip to Redis, and on to the database, for the ids of all the
// callers who missed at about the same moment. It runs under the cache's
// context, so a caller that leaves fails no other.
type flight[K ID, V any] struct {
	table *Table[K, V]
	route
	loads []load[K, V]
	// Once it has departed, its loads and its step are fixed.
	departed bool
	step     step

	settled []load[K, V] // and not yet landed
	// Entries land as soon as their leg is done, so that nobody waits for a slower id of somebody else's.
	legs  [legs]chan struct{}
	flown leg
	err   error // of the entries that have not landed when the last leg is done
}

// route says which misses may share a flight.
type route struct {
	trust Trust
	// A direct flight goes straight to the database. It is for when invalidations
	// cannot be heard, so its callers join nothing that has departed.
	direct bool
}

type leg int

const (
	fromRedis leg = iota
	fromOwnLoad
	fromOthersLoads
	legs
)

// load is one id of a flight.
type load[K ID, V any] struct {
	id    K
	key   Key
	entry *Entry[V]
}

// ticket says which misses may share a seat.
type ticket[K ID] struct {
	id    K
	trust Trust
}

// seat is an entry that its flight will settle.
type seat[K ID, V any] struct {
	flight *flight[K, V]
	entry  *Entry[V]
}

// board finds a seat for each missing id. An entry is stamped and registered
// before its flight looks at Redis, so an invalidation that it could have missed
// always outdates it.
func (t *Table[K, V]) board(ctx context.Context, ids []K, missing []int, trust Trust, direct bool) []seat[K, V] {
	stamps, seats := t.cache.stamps, make([]seat[K, V], len(missing))
	var started []*flight[K, V]

	t.boarding.Lock()
	f := t.departing[route{trust, direct}]
	if f != nil && len(f.loads)+len(missing) > t.maxBatch {
		f = nil
	}
	for n, i := range missing {
		s, flying := t.flights[ticket[K]{ids[i], trust}]
		// A flight that has not departed has read nothing yet, however old its stamp.
		if !flying || (s.flight != f && (direct || !stamps.unchanged(s.entry.tag, s.entry.asOf))) {
			if f == nil || len(f.loads) == t.maxBatch {
				f = t.newFlight(route{trust, direct}, min(len(missing)-n, t.maxBatch))
				started = append(started, f)
			}
			key := t.Key(ids[i])
			s = seat[K, V]{f, &Entry[V]{tag: tagOf(key.hash()), asOf: stamps.now.Load()}}
			f.loads = append(f.loads, load[K, V]{ids[i], key, s.entry})
			t.flights[ticket[K]{ids[i], trust}] = s
		}
		seats[n] = s
	}
	t.traceSeats(ctx, seats)
	t.boarding.Unlock()

	for _, f := range started {
		if !t.cache.tasks.spawn(f.fly) {
			f.depart()
			f.finish(ErrClosed)
		}
	}
	return seats
}

func (t *Table[K, V]) newFlight(r route, size int) *flight[K, V] {
	f := &flight[K, V]{table: t, route: r, loads: make([]load[K, V], 0, size)}
	for i := range f.legs {
		f.legs[i] = make(chan struct{})
	}
	if !t.cache.options.Off {
		t.departing[r] = f
	}
	return f
}

// depart takes no more ids.
func (f *flight[K, V]) depart() {
	f.table.boarding.Lock()
	defer f.table.boarding.Unlock()
	if f.departed = true; f.table.departing[f.route] == f {
		delete(f.table.departing, f.route)
	}
}

func (f *flight[K, V]) fly() {
	t := f.table
	ctx, cancel := context.WithTimeout(t.cache.tasks.life, t.cache.options.LoadTimeout)
	defer cancel()
	if f.direct && !t.cache.options.Off { // They go one at a time, and gather callers while they wait.
		select {
		case t.directTurn <- struct{}{}:
			defer func() { <-t.directTurn }()
		case <-ctx.Done():
		}
	}
	runtime.Gosched() // Lets the callers that are ready to run board.
	f.depart()
	f.settled = make([]load[K, V], 0, len(f.loads))
	var err error
	defer func() {
		if cause := recover(); cause != nil { // No caller's stack is here to recover it.
			err = fmt.Errorf("cache: loading %s panicked: %v\n%s", t.space.shown(f.loads[0].key), cause, debug.Stack())
		}
		f.finish(err)
	}()
	err = f.fill(f.step.within(ctx))
}

// land keeps the entries that are settled, and wakes their waiters together.
func (f *flight[K, V]) land(done leg) {
	t, absent := f.table, 0
	for _, l := range f.settled {
		if l.entry.keep(t.cache, t.place(l.id), l.key.hash()); l.entry.Absent() {
			absent++
		}
	}
	t.noteAbsent(absent)
	f.vacate(f.settled)
	for _, l := range f.settled {
		l.entry.landed.Store(true)
	}
	for f.settled = f.settled[:0]; f.flown <= done; f.flown++ {
		close(f.legs[f.flown])
	}
}

// finish fails whatever is not settled. A failure is not kept.
func (f *flight[K, V]) finish(err error) {
	if f.err = err; err != nil {
		f.vacate(f.loads)
	}
	f.step.count(keysAttribute, len(f.loads))
	f.step.end(err)
	f.land(legs - 1)
}

func (f *flight[K, V]) vacate(loads []load[K, V]) {
	t := f.table
	t.boarding.Lock()
	defer t.boarding.Unlock()
	for _, l := range loads {
		if place := (ticket[K]{l.id, f.trust}); t.flights[place].flight == f {
			delete(t.flights, place)
		}
	}
}

func (s seat[K, V]) wait(ctx context.Context) error {
	for _, done := range &s.flight.legs {
		if s.entry.landed.Load() {
			return nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if s.entry.landed.Load() {
		return nil
	}
	return s.flight.err
}
