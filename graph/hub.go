package graph

import (
	"context"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/ratelimit"
)

// hub is what a server's subscriptions share. Nothing is pushed to a
// subscriber: each wakes at a change and fetches the latest answer, so one that
// is slow holds up nobody and has no queue.
type hub struct {
	// clock orders changes, arrivals and executions.
	clock atomic.Uint64
	// The subscriptions, and the memory of their views.
	open, bytes atomic.Int64
	changes     pool[cache.Key, signal]
	pulse       pool[struct{}, signal]
	views       pool[viewKey, view]
	callers     pool[ratelimit.Key, atomic.Int64]
}

// pool has a value for each key that is in use.
type pool[K comparable, V any] struct {
	mu      sync.Mutex
	members map[K]*member[V]
}

type member[V any] struct {
	value V
	users int
	stop  func()
}

// join calls start, if there is one, for a key's first user, and what that returns when the last has left.
func (p *pool[K, V]) join(key K, start func(*V) (stop func())) (value *V, leave func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.members[key]
	if m == nil {
		if m = new(member[V]); start != nil {
			m.stop = start(&m.value)
		}
		if p.members == nil {
			p.members = map[K]*member[V]{}
		}
		p.members[key] = m
	}
	m.users++
	return &m.value, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if m.users--; m.users == 0 {
			if delete(p.members, key); m.stop != nil {
				m.stop()
			}
		}
	}
}

// signal is the latest of a series of events.
type signal struct{ atomic.Pointer[event] }

type event struct {
	at uint64
	// caughtUp has caught up with the cache since the event.
	caughtUp context.Context
	// over closes when there is a later event.
	over chan struct{}
}

// follow returns how to start a signal from a series of caught-up contexts.
func (h *hub) follow(series func(context.Context) iter.Seq[context.Context]) func(*signal) func() {
	return func(s *signal) func() {
		ctx, stop := context.WithCancel(context.Background())
		s.Store(&event{over: make(chan struct{})})
		go func() {
			for caughtUp := range series(ctx) {
				close(s.Swap(&event{h.clock.Add(1), caughtUp, make(chan struct{})}).over)
			}
		}()
		return stop
	}
}

// pulses catches up at intervals.
func pulses(ctx context.Context, c *cache.Cache, interval time.Duration) iter.Seq[context.Context] {
	return func(yield func(context.Context) bool) {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if caughtUp, err := c.CatchUp(ctx); err != nil || !yield(caughtUp) {
				return
			}
		}
	}
}
