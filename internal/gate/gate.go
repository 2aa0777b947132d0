// Package gate bounds how much work of one kind goes on at once, and sheds what would queue for too long.
package gate

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/larder/larder/internal/fault"
)

// ErrBusy is the answer to work that was shed before it began.
var ErrBusy = &fault.Error{Code: fault.Unavailable, Message: "The server is too busy. Try again shortly.", RetryAfter: time.Second}

// Gate lets a number of callers in, and a number more wait a while.
type Gate struct {
	inside   chan struct{}
	waiting  atomic.Int64
	queue    int64
	patience time.Duration
}

// New returns an empty gate.
func New(room, queue int, patience time.Duration) *Gate {
	return &Gate{inside: make(chan struct{}, room), queue: int64(queue), patience: patience}
}

// Enter must be followed by Leave, unless it fails.
func (g *Gate) Enter(ctx context.Context) error {
	select {
	case g.inside <- struct{}{}:
		return nil
	default:
	}
	defer g.waiting.Add(-1)
	if g.waiting.Add(1) > g.queue {
		return ErrBusy
	}
	select {
	case g.inside <- struct{}{}:
		return nil
	case <-time.After(g.patience):
		return ErrBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Leave makes room for the next caller.
func (g *Gate) Leave() { <-g.inside }
