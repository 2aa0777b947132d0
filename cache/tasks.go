package cache

import (
	"context"
	"sync"
	"time"
)

// tasks is a cache's goroutines.
type tasks struct {
	// life is the context of work that belongs to no single caller.
	life     context.Context
	stop     context.CancelFunc
	starting sync.RWMutex // keeps spawn and close apart
	running  sync.WaitGroup
}

func newTasks() *tasks {
	t := &tasks{}
	t.life, t.stop = context.WithCancel(context.Background())
	return t
}

// spawn runs f in a goroutine that close waits for, unless it is too late.
func (t *tasks) spawn(f func()) bool {
	t.starting.RLock()
	defer t.starting.RUnlock()
	if t.life.Err() != nil {
		return false
	}
	t.running.Go(f)
	return true
}

// every does some work again and again, with a pause before each time.
func (t *tasks) every(pause time.Duration, work func(context.Context)) {
	t.spawn(func() {
		for sleep(t.life, pause) {
			work(t.life)
		}
	})
}

func (t *tasks) close() {
	t.starting.Lock()
	t.stop()
	t.starting.Unlock()
	t.running.Wait()
}

// sleep reports whether ctx outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
