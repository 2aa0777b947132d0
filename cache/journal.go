package cache

import (
	"context"
	"sync"
)

// Journal is the database's own record of the keys that committed writes have
// changed, in batches with ascending numbers above 0. Each write adds to it in
// its transaction. It is what lets the cache heal: an invalidation can be lost
// to a crash, or forgotten by Redis, but not by the journal.
//
// If no number is given out again after the database is restored from a backup,
// the cache heals from that too.
//
// It should have connections that loads and writes cannot use up.
type Journal interface {
	// Seal sees to it that every write committed before the call is in a batch,
	// and returns the newest batch's number, or 0. A batch never changes afterwards.
	Seal(ctx context.Context) (newest int64, err error)
	// Keys returns the keys of at most limit batches, from the one that follows
	// after up to through, and the number of the last. If it cannot tell what
	// followed after, which was pruned or lost in a restore, it returns [All].
	Keys(ctx context.Context, after, through int64, limit int) (keys []Key, last int64, err error)
}

const maxUnswept = 100_000

// unswept is the keys that this process has invalidated and has not yet swept.
// A database that fails may come back without those writes, and so with nothing
// in its journal to say that the cache is ahead of it.
type unswept struct {
	mu   sync.Mutex
	keys []Key
}

func (u *unswept) add(keys []Key) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.keys = append(u.keys, keys...); len(u.keys) > maxUnswept {
		u.keys = []Key{All}
	}
}

func (u *unswept) take() (keys []Key) {
	u.mu.Lock()
	defer u.mu.Unlock()
	keys, u.keys = u.keys, nil
	return keys
}
