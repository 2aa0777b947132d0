package feeds

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	flushInterval = 2 * time.Second
	// A shutdown begins no further batch after this long.
	finalFlushTimeout = 5 * time.Second
)

// Run writes this process's views and marks at intervals, and once more when ctx ends.
func (f *Feeds) Run(ctx context.Context) {
	var unranked bool
	var loops sync.WaitGroup
	loops.Go(func() { f.repeat(ctx, "marks", func() error { return f.flushMarks(ctx) }) })
	loops.Go(func() {
		f.repeat(ctx, "views", func() error {
			scored, err := f.flushViews(ctx)
			// Servers take turns, so that more of them make no more snapshots.
			if unranked = unranked || scored; unranked && err == nil && f.locks.Elect(ctx, "rank", flushInterval*3/4) {
				err = f.rank(ctx)
				unranked = err != nil
			}
			return err
		})
	})
	loops.Wait()

	final, cancel := context.WithTimeout(context.WithoutCancel(ctx), finalFlushTimeout)
	defer cancel()
	err := f.Flush(final)
	if unranked && err == nil {
		err = f.rank(final)
	}
	if err != nil {
		f.logger.Warn("the last views and marks may be lost", "error", err)
	}
}

// Flush writes this process's views and marks now, and ranks by them.
func (f *Feeds) Flush(ctx context.Context) error {
	scored, err := f.flushViews(ctx)
	if scored && err == nil {
		err = f.rank(ctx)
	}
	return errors.Join(err, f.flushMarks(ctx))
}

// repeat logs the first of a run of failures.
func (f *Feeds) repeat(ctx context.Context, what string, flush func() error) {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := flush()
		if err != nil && !failing && ctx.Err() == nil {
			f.logger.Warn("cannot write a buffer, and will try again", "buffer", what, "error", err)
		}
		failing = err != nil
	}
}
