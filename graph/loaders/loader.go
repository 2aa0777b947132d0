package loaders

import (
	"context"
	"slices"
	"time"

	"github.com/graph-gophers/dataloader/v7"

	"github.com/larder/larder/cache"
)

// Loader reads one table for one operation, which sees each value once and for
// all. The zero id names nothing.
type Loader[K cache.ID, V any] struct {
	table *cache.Table[K, V]
	// recorder hears of each value that is handed to a resolver.
	recorder *cache.Recorder
	held     map[K]held[K, V]
	// rendering is the shape in which one of the values is being rendered, if any.
	rendering cache.Shape
	// missed remembers each trip beyond process memory, failed ones too, so
	// that a table that is down costs an operation one timeout and not one for each row.
	missed dataloader.Cache[miss[K], *cache.Entry[V]]
}

type held[K cache.ID, V any] struct {
	entry *cache.Entry[V]
	trust cache.Trust
	// A value that is fetched again with others belongs to their batch as well as its first.
	first, latest *batch[K]
}

// batch is the ids that were fetched together, and what has been fetched on behalf of them all.
type batch[K cache.ID] struct {
	ids      []K
	followed []following
}

type following struct {
	relation any
	shape    cache.Shape
}

type miss[K cache.ID] struct {
	id    K
	trust cache.Trust
}

// Load returns the value with this id, or nil.
func (l *Loader[K, V]) Load(ctx context.Context, id K, trust cache.Trust) (*V, error) {
	if !l.has(id, trust) {
		if err := l.fetch(ctx, []K{id}, trust); err != nil {
			return nil, err
		}
	}
	return l.value(id, l.recorder), nil
}

// LoadMany returns the values in the order of their ids, with nil where there is none.
func (l *Loader[K, V]) LoadMany(ctx context.Context, ids []K, trust cache.Trust) ([]*V, error) {
	return l.values(ctx, ids, trust, l.recorder)
}

// lookAhead is LoadMany for values that only decide what to fetch, and so do not count as read.
func (l *Loader[K, V]) lookAhead(ctx context.Context, ids []K, trust cache.Trust) ([]*V, error) {
	return l.values(ctx, ids, trust, nil)
}

func (l *Loader[K, V]) values(ctx context.Context, ids []K, trust cache.Trust, recorder *cache.Recorder) ([]*V, error) {
	if err := l.fetch(ctx, ids, trust); err != nil {
		return nil, err
	}
	values := make([]*V, len(ids))
	for i, id := range ids {
		values[i] = l.value(id, recorder)
	}
	return values, nil
}

func (l *Loader[K, V]) value(id K, recorder *cache.Recorder) *V {
	if entry := l.held[id].entry; entry != nil {
		return entry.Value(recorder)
	}
	return nil
}

func (l *Loader[K, V]) has(id K, trust cache.Trust) bool {
	var none K
	h := l.held[id]
	return id == none || (h.entry != nil && (trust == cache.Asked || h.trust == trust || !h.entry.Absent()))
}

// fetch gets values ready for later loads, in one batch.
func (l *Loader[K, V]) fetch(ctx context.Context, ids []K, trust cache.Trust) error {
	wanted := ids
	if len(l.held) > 0 || slices.Contains(ids, *new(K)) {
		wanted = nil
		for _, id := range ids {
			if !l.has(id, trust) {
				wanted = append(wanted, id)
			}
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	if l.held == nil {
		l.held = make(map[K]held[K, V], len(ids))
	}
	b := &batch[K]{ids: ids}
	if len(wanted) < len(ids) {
		for _, id := range ids {
			h := l.held[id]
			h.latest = b
			l.held[id] = h
		}
	}
	var missing []K
	for i, entry := range l.table.Peek(ctx, wanted, trust) {
		if l.held[wanted[i]] = (held[K, V]{entry, trust, b, b}); entry == nil {
			missing = append(missing, wanted[i])
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	return l.fetchMissing(ctx, slices.Compact(missing), trust)
}

// fetchMissing uses a dataloader whose capacity is the size of its one batch,
// so that the last key sends it and nothing waits for a timer.
func (l *Loader[K, V]) fetchMissing(ctx context.Context, ids []K, trust cache.Trust) error {
	type key = miss[K]
	type entry = *cache.Entry[V]
	if l.missed == nil {
		l.missed = dataloader.NewCache[key, entry]()
	}
	size := 0
	for _, id := range ids {
		if _, tried := l.missed.Get(ctx, key{id, trust}); !tried {
			size++
		}
	}
	loader := dataloader.NewBatchedLoader(l.readBatch, dataloader.WithCache(l.missed), dataloader.WithWait[key, entry](time.Minute),
		dataloader.WithBatchCapacity[key, entry](size), dataloader.WithInputCapacity[key, entry](size))
	thunks := make([]dataloader.Thunk[entry], len(ids))
	for i, id := range ids {
		thunks[i] = loader.Load(ctx, key{id, trust})
	}
	for i, id := range ids {
		h := l.held[id]
		var err error
		if h.entry, err = thunks[i](); err != nil {
			return err
		}
		l.held[id] = h
	}
	return nil
}

func (l *Loader[K, V]) readBatch(ctx context.Context, misses []miss[K]) []*dataloader.Result[*cache.Entry[V]] {
	ids := make([]K, len(misses))
	for i, m := range misses {
		ids[i] = m.id
	}
	entries, err := l.table.Entries(ctx, ids, misses[0].trust)
	results := make([]*dataloader.Result[*cache.Entry[V]], len(ids))
	for i := range results {
		if results[i] = (&dataloader.Result[*cache.Entry[V]]{Error: err}); err == nil {
			results[i].Data = entries[i]
		}
	}
	return results
}

// Many returns values in the order of their ids, with nil where there is none.
type Many[V any] func(context.Context, []int64, cache.Trust) ([]*V, error)

// One returns the value with this id, or nil.
func One[V any](ctx context.Context, load Many[V], id int64, trust cache.Trust) (*V, error) {
	values, err := load(ctx, []int64{id}, trust)
	if err != nil {
		return nil, err
	}
	return values[0], nil
}
