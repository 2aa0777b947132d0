package cache

import (
	"context"
	"strings"
	"time"
)

const (
	firstPoll   = time.Millisecond
	slowestPoll = 20 * time.Millisecond
)

// fill settles every entry of the flight. A failure of Redis is never its
// error: the database is asked instead.
func (f *flight[K, V]) fill(ctx context.Context) error {
	c, loads := f.table.cache, f.loads
	if f.direct {
		return f.query(ctx, loads)
	}
	if f.table.inRedis.Load() {
		if loads = f.settleByLooking(ctx); len(loads) == 0 {
			return nil
		}
	}
	leased, waiting, unstored := f.settleOrLease(ctx, loads)
	f.table.inRedis.Store(len(leased)+len(waiting) == 0)
	f.land(fromRedis)
	began := time.Now()
	// Our own leases come first, or two flights could each wait for the other's.
	if err := f.queryAndStore(ctx, leased, unstored); err != nil {
		return err
	}
	f.land(fromOwnLoad)
	return f.query(ctx, f.await(ctx, waiting, c.options.LeaseWait-time.Since(began)))
}

// settleOrLease settles what Redis holds. The rest is under our lease, under another's, or cannot be stored.
func (f *flight[K, V]) settleOrLease(ctx context.Context, loads []load[K, V]) (leased, waiting []claim[K, V], unstored []load[K, V]) {
	defer f.visitRedis(ctx, "redis read", len(loads)).end()
	c, lease := f.table.cache, newLease()
	for i, h := range c.remote.readOrLease(ctx, keysOf(loads), f.table.codec.fingerprint, lease, f.trust == Asked) {
		switch l := loads[i]; {
		case h.content == "":
			unstored = append(unstored, l)
		case h.content == lease:
			leased = append(leased, claim[K, V]{l, h})
		case strings.HasPrefix(h.content, leaseKind):
			waiting = append(waiting, claim[K, V]{l, h})
		case !f.settleFrom(ctx, l, h):
			unstored = append(unstored, l)
			c.remote.redeem(ctx, []Key{l.key}, h.content, []string{""}) // Deletes what cannot be read, if it is still there.
		}
	}
	return leased, waiting, unstored
}

// visit is a trip to Redis. What the flight settles meanwhile are its hits.
type visit[K ID, V any] struct {
	flight  *flight[K, V]
	step    step
	settled int
}

func (f *flight[K, V]) visitRedis(ctx context.Context, name string, keys int) visit[K, V] {
	_, step := f.table.space.startStep(ctx, name, keys)
	return visit[K, V]{f, step, len(f.settled)}
}

func (v visit[K, V]) end() {
	hits := len(v.flight.settled) - v.settled
	v.flight.table.space.tally.redisHits.Add(int64(hits))
	v.step.count(hitsAttribute, hits)
	v.step.end(nil)
}

// claim is an id with the lease that was found, or put, under its key.
type claim[K ID, V any] struct {
	load[K, V]
	lease held
}

// settleByLooking reads without the lease script, which costs Redis several
// times as much and cannot be shared, and returns the loads that still need it.
func (f *flight[K, V]) settleByLooking(ctx context.Context) (left []load[K, V]) {
	defer f.visitRedis(ctx, "redis read", len(f.loads)).end()
	for i, h := range f.table.cache.remote.look(ctx, keysOf(f.loads)) {
		if !f.settleFrom(ctx, f.loads[i], h) {
			left = append(left, f.loads[i])
		}
	}
	return left
}

// settleFrom settles l with what Redis holds, if that is an answer.
func (f *flight[K, V]) settleFrom(ctx context.Context, l load[K, V], h held) bool {
	t := f.table
	if _, absent := h.open(absentKind); absent && f.trust == Asked {
		l.entry.rememberAbsence(t.cache)
		f.settled = append(f.settled, l)
		t.cache.noteSize(t.place(l.id), l.key, 0)
		return true
	}
	encoded, ok := h.open(valueKind)
	if !ok {
		return false
	}
	if encoded = t.cache.remote.assemble(ctx, l.key, encoded); !t.codec.decode(encoded, &l.entry.storage) {
		l.entry.storage = *new(V)
		return false
	}
	l.entry.value, f.settled = &l.entry.storage, append(f.settled, l)
	t.cache.noteSize(t.place(l.id), l.key, len(encoded))
	return true
}

// queryAndStore loads rows whose leases we hold, and some others with them.
// Where a write has voided the lease meanwhile, Redis keeps nothing; our callers
// still get the row, since they asked before that write was acknowledged.
func (f *flight[K, V]) queryAndStore(ctx context.Context, leased []claim[K, V], loads []load[K, V]) error {
	if len(leased) == 0 {
		return f.query(ctx, loads)
	}
	c, lease := f.table.cache, leased[0].lease.content
	keys, contents := make([]Key, len(leased)), make([]string, len(leased))
	for i, l := range leased {
		keys[i], loads = l.key, append(loads, l.load)
	}
	// Even after a panic, or when ctx is what ran out, the leases are given up.
	defer func() {
		_, store := f.table.space.startStep(ctx, "redis store", len(keys))
		c.remote.redeem(c.tasks.life, keys, lease, contents)
		store.end(nil)
	}()
	if err := f.query(ctx, loads); err != nil {
		return err
	}
	for i, l := range leased {
		switch {
		case l.entry.fleeting():
		case l.entry.Absent():
			contents[i] = l.lease.seal(absentKind, "")
			c.noteSize(f.table.place(l.id), l.key, 0)
		default:
			encoded, err := f.table.codec.encode(l.entry.value)
			if err != nil {
				f.settled = nil // A type that cannot be stored is a mistake, which must not pass for a cache that works.
				return err
			}
			c.noteSize(f.table.place(l.id), l.key, len(encoded))
			if encoded, ok := c.remote.divide(ctx, l.key, lease, encoded); ok {
				contents[i] = l.lease.seal(valueKind, encoded)
			}
		}
	}
	return nil
}

func (f *flight[K, V]) query(ctx context.Context, loads []load[K, V]) (err error) {
	if len(loads) == 0 {
		return nil
	}
	ids := make([]K, len(loads))
	for i, l := range loads {
		ids[i] = l.id
	}
	t := f.table
	if !f.direct {
		t.space.tally.redisMisses.Add(int64(len(ids)))
	}
	ctx, loading := t.space.startStep(ctx, "load", len(ids))
	defer func() { loading.end(err) }()
	return t.cache.Load(ctx, func(ctx context.Context) error {
		rows, err := t.load(ctx, ids)
		if err != nil {
			return err
		}
		t.space.tally.loaded.Add(int64(len(ids)))
		for _, l := range loads {
			// In a flood, an id must be asked for twice to take up any room.
			if l.entry.set(rows[l.id]); l.entry.Absent() && (!t.flood.on.Load() || t.cache.offered.before(l.key.hash())) {
				l.entry.rememberAbsence(t.cache)
			}
		}
		f.settled = append(f.settled, loads...)
		return nil
	})
}

// await polls until the holders' values land, and returns the ids to query
// after all: those whose lease vanished or outlasted the patience. It never
// takes a lease, so waiters cannot queue up behind one another.
//
// Only the pauses count against the patience. The stampede that keeps this
// process from running is probably doing the same to the holder.
func (f *flight[K, V]) await(ctx context.Context, waiting []claim[K, V], patience time.Duration) (left []load[K, V]) {
	if len(waiting) == 0 {
		return nil
	}
	defer f.visitRedis(ctx, "lease wait", len(waiting)).end()
	for pause := firstPoll; len(waiting) > 0; pause = min(2*pause, slowestPoll) {
		time.Sleep(min(pause, patience))
		patience -= pause
		lastLook := patience <= 0
		keys := make([]Key, len(waiting))
		for i, w := range waiting {
			keys[i] = w.key
		}
		found := f.table.cache.remote.look(ctx, keys)
		still := waiting[:0]
		for i, w := range waiting {
			switch {
			case found[i] == w.lease && !lastLook:
				still = append(still, w)
			case !f.settleFrom(ctx, w.load, found[i]):
				left = append(left, w.load)
			}
		}
		waiting = still
	}
	return left
}

func keysOf[K ID, V any](loads []load[K, V]) []Key {
	keys := make([]Key, len(loads))
	for i, l := range loads {
		keys[i] = l.key
	}
	return keys
}
