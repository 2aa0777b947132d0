package cache

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// TableOptions configures a [Table].
type TableOptions[K ID, V any] struct {
	// Name starts the table's keys. It is unique in its cache and has no colon.
	Name string
	// Load reads rows from the primary database, and leaves out those that do
	// not exist. Concurrent callers share one call, so it gets a context of its
	// own and must not use a transaction that was opened before it was called.
	Load func(ctx context.Context, ids []K) (map[K]*V, error)
	// MaxBatch is the most ids that Load is given. The default, and the
	// highest allowed, is 2,000.
	MaxBatch int
	// Scan lists up to limit of the ids that exist, in ascending order, from the
	// first that is greater than after. With it, a flood of lookups of ids that
	// do not exist is answered by a Bloom filter. Every insert must then
	// invalidate its key, even one that nobody can have asked for.
	Scan func(ctx context.Context, after K, limit int) ([]K, error)
	// Strict values are never served stale, whatever [AllowStale] says.
	Strict bool
	// Secret ids are kept out of [Report] and of logs.
	Secret bool
	// NoAudit is for values that Load is not expected to give again.
	NoAudit bool
}

const maxBatch = 2000 // Scripts unpack their keys, and Lua's stack holds 8,000.

// Table caches the values of one kind.
type Table[K ID, V any] struct {
	cache    *Cache
	space    *space
	codec    codec[V]
	load     func(context.Context, []K) (map[K]*V, error)
	scan     func(context.Context, K, int) ([]K, error)
	maxBatch int
	strict   bool
	flood    flood

	// inRedis is whether the last flight found everything there, as the next then probably will.
	inRedis    atomic.Bool
	boarding   sync.Mutex
	flights    map[ticket[K]]seat[K, V]
	departing  map[route]*flight[K, V] // still taking ids
	directTurn chan struct{}
}

// Trust says where an id came from, which decides whether a cached "there is
// no such row" is believed.
type Trust bool

const (
	// Asked is an id from outside, which may well name nothing.
	Asked Trust = false
	// Referenced is an id that was read from a list or another value. Its row
	// was committed, but the writer may not have removed the absent mark yet.
	Referenced Trust = true
)

// NewTable declares a table. It panics on invalid options, which are a mistake
// in the program.
func NewTable[K ID, V any](c *Cache, o TableOptions[K, V]) *Table[K, V] {
	o.MaxBatch = cmp.Or(o.MaxBatch, maxBatch)
	if o.Load == nil || o.MaxBatch < 1 || o.MaxBatch > maxBatch {
		panic(fmt.Sprintf("cache: table %q needs a Load function and a MaxBatch up to %d", o.Name, maxBatch))
	}
	_, numbered := any(*new(K)).(int64)
	t := &Table[K, V]{
		cache: c, space: c.declare(o.Name, numbered), codec: newCodec[V](), load: o.Load, scan: o.Scan, maxBatch: o.MaxBatch,
		strict: o.Strict, flights: map[ticket[K]]seat[K, V]{}, departing: map[route]*flight[K, V]{}, directTurn: make(chan struct{}, 1),
	}
	if t.space.secret = o.Secret; !o.NoAudit {
		t.space.differs = t.differs
	}
	return t
}

// Get returns the value with this id, or nil when there is none.
func (t *Table[K, V]) Get(ctx context.Context, id K) (*V, error) {
	entries, err := t.Entries(ctx, []K{id}, Asked)
	if err != nil {
		return nil, err
	}
	return t.take(entries[0], RecorderOf(ctx)), nil
}

// GetMany returns the values in the order of their ids, with nil where there
// is none. Those that are not in memory cost one visit to Redis together, and
// those that are not there either, one load.
func (t *Table[K, V]) GetMany(ctx context.Context, ids []K) ([]*V, error) {
	entries, err := t.Entries(ctx, ids, Asked)
	if err != nil {
		return nil, err
	}
	values, recorder := make([]*V, len(entries)), RecorderOf(ctx)
	for i, entry := range entries {
		values[i] = t.take(entry, recorder)
	}
	return values, nil
}

// take counts the read, unless it is counted with the rest of some recorded work.
func (t *Table[K, V]) take(entry *Entry[V], recorder *Recorder) *V {
	if recorder == nil {
		t.cache.heat.sample([]tag{entry.tag})
	}
	return entry.Value(recorder)
}

// Entries is [Table.GetMany] for callers that read ahead of need, as a
// dataloader does: an entry counts as read only when its value is taken.
func (t *Table[K, V]) Entries(ctx context.Context, ids []K, trust Trust) (_ []*Entry[V], err error) {
	if len(ids) > 0 && !t.cache.isCaughtUp(ctx) {
		if ctx, err = t.cache.CatchUp(ctx); err != nil {
			return nil, err
		}
	}
	entries := t.Peek(ctx, ids, trust)
	var missing []int
	for i, entry := range entries {
		if entry == nil {
			missing = append(missing, i)
		}
	}
	if len(missing) == 0 {
		return entries, nil
	}
	t.space.tally.memoryMisses.Add(int64(len(missing)))
	ctx, miss := t.space.startStep(ctx, "miss", len(missing))
	defer func() { miss.end(err) }()
	direct := t.cache.options.Off || (t.cache.stream.unconfirmed.Load() && !t.allowance(ctx).use(ctx))
	began, absent := time.Now(), false
	for n, s := range t.board(ctx, ids, missing, trust, direct) {
		entry, err := t.awaitOrFallBack(ctx, ids[missing[n]], s, began)
		if err != nil {
			return nil, err
		}
		entries[missing[n]], absent = entry, absent || entry.Absent()
	}
	if t.handOut(ctx); absent {
		t.flood.delay(ctx)
	}
	return entries, nil
}

// Peek is [Table.Entries] for process memory alone: it never waits, and gives
// nil for what is not there. Unless ctx has caught up, nothing is. Only
// its hits are counted, since a caller goes on to read the rest.
func (t *Table[K, V]) Peek(ctx context.Context, ids []K, trust Trust) []*Entry[V] {
	entries := make([]*Entry[V], len(ids))
	if !t.cache.isCaughtUp(ctx) || (t.cache.stream.unconfirmed.Load() && !t.allowance(ctx).use(ctx)) {
		return entries
	}
	for i, id := range ids {
		found, _ := t.cache.memory.GetIfPresent(t.place(id))
		entries[i], _ = found.(*Entry[V])
	}
	// In short loops, the processor waits for all these entries' memory at once.
	for i, entry := range entries {
		if entry != nil && !entry.usable(t.cache, trust) {
			entries[i] = nil
		}
	}
	for _, entry := range entries {
		if entry != nil {
			entry.renderings.Load().warm()
		}
	}
	t.handOut(ctx)
	if f := t.flood.filter.Load(); f != nil && trust == Asked {
		t.ruleOut(f, ids, entries)
	}
	t.countHits(ctx, entries)
	return entries
}

func (t *Table[K, V]) countHits(ctx context.Context, entries []*Entry[V]) {
	hits := 0
	for _, entry := range entries {
		if entry != nil {
			hits++
		}
	}
	if hits > 0 {
		t.space.tally.memoryHits.Add(int64(hits))
		t.space.traceMemory(ctx, hits)
	}
}

// Refill reads those of the keys that are this table's, which leaves their
// values in Redis for the next reader.
func (t *Table[K, V]) Refill(ctx context.Context, keys []Key) error {
	_, err := t.Entries(ctx, t.IDs(keys), Asked)
	return err
}
