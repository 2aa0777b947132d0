// Package batch lets concurrent callers share one trip to the database.
package batch

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
)

// Queue runs one batch at a time, made of the calls that arrived during the one
// before. A lone call waits for nobody, and the busier the queue, the larger its batches.
type Queue[T any] struct {
	limit int
	run   func(context.Context, []T) error

	mu      sync.Mutex
	waiting []*batch[T]
	running bool
}

type batch[T any] struct {
	ctx   context.Context
	items []T
	done  chan struct{}
	err   error
}

// NewQueue returns a queue that gives run up to limit items at once. Run's
// context has the values of the batch's first caller, and never ends.
func NewQueue[T any](limit int, run func(context.Context, []T) error) *Queue[T] {
	return &Queue[T]{limit: limit, run: run}
}

// Do adds the item to a batch that has not begun, and returns that batch's
// error. Once the item is queued, the end of ctx changes nothing.
func (q *Queue[T]) Do(ctx context.Context, item T) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	b := q.join(ctx, item)
	<-b.done
	return b.err
}

// Len returns the number of items whose batch has not begun.
func (q *Queue[T]) Len() (itemCount int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, b := range q.waiting {
		itemCount += len(b.items)
	}
	return itemCount
}

func (q *Queue[T]) join(ctx context.Context, item T) *batch[T] {
	q.mu.Lock()
	defer q.mu.Unlock()
	if n := len(q.waiting); n == 0 || len(q.waiting[n-1].items) == q.limit {
		q.waiting = append(q.waiting, &batch[T]{ctx: context.WithoutCancel(ctx), done: make(chan struct{})})
	}
	b := q.waiting[len(q.waiting)-1]
	b.items = append(b.items, item)
	if !q.running {
		q.running = true
		go q.drain()
	}
	return b
}

func (q *Queue[T]) drain() {
	for b := q.next(); b != nil; b = q.next() {
		b.err = q.runSafely(b)
		close(b.done)
	}
}

func (q *Queue[T]) next() *batch[T] {
	runtime.Gosched() // Lets the callers that are ready to run join.
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.waiting, q.running = nil, false
		return nil
	}
	b := q.waiting[0]
	q.waiting = q.waiting[1:]
	return b
}

func (q *Queue[T]) runSafely(b *batch[T]) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // No caller's stack is here to recover it.
			err = fmt.Errorf("a batch panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return q.run(b.ctx, b.items)
}
