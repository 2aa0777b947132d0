package worker

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// Job is work that one of the workers does at intervals. While Redis is down
// they all do it, and a long run may overlap the next, so it must be safe to
// run twice at once.
type Job struct {
	Name  string
	Every time.Duration
	Run   func(context.Context) error
}

// once turns a panic into an error: a worker may share its process with a server.
func (j Job) once(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the job panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return j.Run(ctx)
}

func (w *Worker) repeat(ctx context.Context, job Job) {
	ticker := time.NewTicker(job.Every)
	defer ticker.Stop()
	runs := outcomes{logger: w.Outbox.logger.With("job", job.Name)}
	w.Metrics.countRuns(job.Name, succeeded, 0)
	w.Metrics.countRuns(job.Name, failed, 0) // or the first failure would not show as an increase
	for {
		// A worker that is still on a demoted primary leaves the job to those on the new one.
		if !w.Outbox.db.IsReadOnly() && w.Locks.Elect(ctx, "job:"+job.Name, job.Every*9/10) {
			err := job.once(ctx)
			runs.note(ctx, err)
			w.Metrics.countRuns(job.Name, outcomeOf(err, succeeded), 1)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// outcomes logs when a job starts and stops failing, and not each attempt between.
type outcomes struct {
	logger  *slog.Logger
	failing atomic.Bool
}

func (o *outcomes) note(ctx context.Context, err error) {
	switch wasFailing := o.failing.Swap(err != nil); {
	case ctx.Err() != nil:
	case err != nil && !wasFailing:
		o.logger.Warn("job failed and will be retried", "error", err)
	case err == nil && wasFailing:
		o.logger.Info("job works again")
	}
}

// DeleteInBatches removes what find returns until there is no more, so that no
// statement holds many locks.
func DeleteInBatches[ID any](find func(limit int) ([]ID, error), remove func([]ID) (int, error)) error {
	const limit = 1000
	for {
		ids, err := find(limit)
		if err != nil || len(ids) == 0 {
			return err
		}
		if _, err := remove(ids); err != nil || len(ids) < limit {
			return err
		}
	}
}
