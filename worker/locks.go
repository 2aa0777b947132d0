package worker

import (
	"context"
	"errors"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
)

const (
	lockExpiry  = 5 * time.Second
	lockRetry   = 25 * time.Millisecond
	lockTries   = 40
	lockTimeout = 500 * time.Millisecond // for one round trip
)

// Locks keeps workers from doing the same work at once. That saves work and no
// more: a pause or a failover can leave two holders, and when Redis is down
// everyone goes ahead.
type Locks struct {
	redsync *redsync.Redsync
	prefix  string
}

// NewLocks returns locks whose Redis keys start with the namespace.
func NewLocks(client redis.UniversalClient, namespace string) *Locks {
	return &Locks{redsync.New(goredis.NewPool(client)), namespace + ":lock:"}
}

func (l *Locks) mutex(name string, expiry time.Duration) *redsync.Mutex {
	return l.redsync.NewMutex(l.prefix+name, redsync.WithExpiry(expiry),
		redsync.WithTries(lockTries), redsync.WithRetryDelay(lockRetry),
		redsync.WithTimeoutFactor(float64(lockTimeout)/float64(expiry)))
}

// Elect reports whether this worker has the named duty for the coming term.
// The lock is left to expire, so a winner that dies delays the duty by one term.
func (l *Locks) Elect(ctx context.Context, name string, term time.Duration) bool {
	_, taken := errors.AsType[*redsync.ErrTaken](l.mutex(name, term).TryLockContext(ctx))
	return !taken && ctx.Err() == nil
}

// InTurn runs work under the named lock, or without it after waiting a second.
// It never skips work: the holder may have started before the change that work is for.
func (l *Locks) InTurn(ctx context.Context, name string, work func() error) error {
	mutex := l.mutex(name, lockExpiry)
	waiting, cancel := context.WithTimeout(ctx, lockTries*lockRetry)
	defer cancel()
	if mutex.LockContext(waiting) == nil {
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockTimeout)
			defer cancel()
			_, _ = mutex.UnlockContext(ctx) // It expires anyway.
		}()
	}
	return work()
}
