package cache_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/larder/larder/cache"
)

var errDatabaseDown = errors.New("the database is down")

// fakeJournal is a [cache.Journal] in memory.
type fakeJournal struct {
	down atomic.Bool
	// afterSeal, if set, stops the next Seal before it returns.
	afterSeal atomic.Pointer[gate]

	mu      sync.Mutex
	pending []cache.Key
	batches [][]cache.Key
	pruned  int64
}

func (j *fakeJournal) add(keys ...cache.Key) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending = append(j.pending, keys...)
}

// seal makes a batch as another server's sweep would.
func (j *fakeJournal) seal() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.pending) > 0 {
		j.batches, j.pending = append(j.batches, j.pending), nil
	}
	return int64(len(j.batches))
}

// prune forgets the keys of every batch so far.
func (j *fakeJournal) prune() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pruned = int64(len(j.batches))
}

// rewind is a restore of the database to when it had so many batches.
func (j *fakeJournal) rewind(batches int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.batches, j.pending = j.batches[:batches], nil
}

func (j *fakeJournal) Seal(context.Context) (int64, error) {
	if j.down.Load() {
		return 0, errDatabaseDown
	}
	newest := j.seal()
	if g := j.afterSeal.Swap(nil); g != nil {
		g.pass()
	}
	return newest, nil
}

func (j *fakeJournal) Keys(_ context.Context, after, through int64, limit int) ([]cache.Key, int64, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if after < j.pruned {
		return []cache.Key{cache.All}, through, nil
	}
	last := min(through, after+int64(limit))
	return slices.Concat(j.batches[after:last]...), last, nil
}
