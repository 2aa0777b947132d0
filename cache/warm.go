package cache

import (
	"context"
	"errors"
	"time"
)

const (
	warmAttempts = 8
	warmPause    = 20 * time.Millisecond // doubled after each attempt
)

// ErrNotKept means that Redis does not hold what was just stored in it.
var ErrNotKept = errors.New("cache: Redis does not keep the values; it is full or failing")

// Warm sees to it that Redis holds the values with these ids, those that exist.
// It fills them as a read would, so it is safe beside writes.
func (t *Table[K, V]) Warm(ctx context.Context, ids []K) error {
	for attempt := range warmAttempts {
		all := make([]int, len(ids))
		for i := range all {
			all[i] = i
		}
		var keys []Key
		var entries []*Entry[V]
		for i, s := range t.board(ctx, ids, all, Referenced, false) {
			if err := s.wait(ctx); err != nil {
				return err
			}
			if !s.entry.Absent() {
				keys, entries = append(keys, t.Key(ids[i])), append(entries, s.entry)
			}
		}
		missing, err := t.notKept(ctx, keys, entries, attempt > 0)
		if ids = t.IDs(missing); err != nil || len(ids) == 0 {
			return err
		}
		if !sleep(ctx, warmPause<<attempt) {
			return ctx.Err()
		}
	}
	return ErrNotKept
}

// notKept returns the keys that Redis lacks, since a fill hides Redis's failures.
// A key that is written all the time may never be there, and can be excused.
func (t *Table[K, V]) notKept(ctx context.Context, keys []Key, entries []*Entry[V], excuseWritten bool) (missing []Key, err error) {
	found := t.cache.remote.read(ctx, keys)
	if excuseWritten {
		_, err = t.cache.CatchUp(ctx)
	}
	for i, h := range found {
		_, stored := h.open(valueKind)
		if written := t.cache.stamps.slot(entries[i].tag).Load() > entries[i].asOf; !stored && (!excuseWritten || !written) {
			missing = append(missing, keys[i])
		}
	}
	return missing, err
}
