package cache

import (
	"context"
	"sync/atomic"
	"time"
)

// AllowStale returns a context whose reads would rather have an old value than
// none, and a function that reports whether any of them took one. They do so
//
//   - when the journal cannot be read, so that nothing cached can be confirmed;
//   - when a load fails, or is slow while Redis or the journal is failing, and
//     memory still holds the last value.
//
// Under any other context, and in a [TableOptions.Strict] table, those reads go
// to the database, and fail if it does. So do all reads that follow a strict
// value, since what is built on it, such as a cart's prices, must be current too.
func AllowStale(ctx context.Context) (_ context.Context, wasStale func() bool) {
	a := &allowance{}
	return context.WithValue(ctx, allowanceKey{}, a), a.used.Load
}

type allowanceKey struct{}

// allowance is nil where stale values are not allowed.
type allowance struct{ used, withdrawn atomic.Bool }

func (t *Table[K, V]) allowance(ctx context.Context) *allowance {
	if a, ok := ctx.Value(allowanceKey{}).(*allowance); ok && !t.strict && !a.withdrawn.Load() {
		return a
	}
	return nil
}

// handOut notes that a caller has been given some of the table's entries.
func (t *Table[K, V]) handOut(ctx context.Context) {
	if !t.strict {
		return
	}
	if a, ok := ctx.Value(allowanceKey{}).(*allowance); ok {
		a.withdrawn.Store(true)
	}
}

// use reports whether a stale value may be taken, and if so notes that one was.
func (a *allowance) use(ctx context.Context) bool {
	if a != nil {
		a.used.Store(true)
		RecorderOf(ctx).Spoil()
	}
	return a != nil
}

// awaitOrFallBack returns the seat's entry or, where that is allowed, the last one known.
func (t *Table[K, V]) awaitOrFallBack(ctx context.Context, id K, s seat[K, V], began time.Time) (*Entry[V], error) {
	c, waiting := t.cache, ctx
	var last *Entry[V]
	if c.remote.breaker.anyOpen() || c.stream.unconfirmed.Load() {
		if last = t.lastKnown(ctx, id); last != nil {
			var cancel context.CancelFunc
			waiting, cancel = context.WithDeadline(ctx, began.Add(c.options.RedisTimeout))
			defer cancel()
		}
	}
	err := s.wait(waiting)
	if err == nil {
		return s.entry, nil
	}
	if last == nil {
		last = t.lastKnown(ctx, id)
	}
	if last == nil || ctx.Err() != nil {
		return nil, err
	}
	t.allowance(ctx).use(ctx)
	return last, nil
}

// lastKnown returns the value that memory holds, however outdated, if the caller would take it.
func (t *Table[K, V]) lastKnown(ctx context.Context, id K) *Entry[V] {
	found, _ := t.cache.memory.GetIfPresent(t.place(id))
	if entry, ok := found.(*Entry[V]); ok && !entry.Absent() && t.allowance(ctx) != nil {
		return entry
	}
	return nil
}
