// Package worker is what happens around and after a write: the transactional
// outbox, which is also the cache's journal, the relay that publishes it, the
// consumer, and periodic jobs. It knows nothing of what the keys mean; it is
// handed its handlers.
//
// An outbox row lives for about a second:
//
//	committed ──any server's sweep──▶ in a batch ──the relay, once swept──▶ published and deleted
package worker

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/gate"
	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/internal/tracing"
)

const (
	writeTimeout = 50 * time.Second
	// Writes wait for a connection here, where they can still be turned away. The wait outlasts a frozen server's locks.
	maxQueuedWrites, queueTimeout = 4096, 12 * time.Second
	// Writes that have timed out on a row lock may occupy only so many connections.
	maxBlockedWrites = 4
)

// Outbox is the one way to write: it keeps the database and the cache in step.
type Outbox struct {
	db      *database.DB
	cache   *cache.Cache
	history *history.History
	logger  *slog.Logger
	// A write passes kindLimiter if there is one, blockedLimiter if it is a retry, and then connectionLimiter.
	kindLimiter, blockedLimiter, connectionLimiter *gate.Gate
}

// NewOutbox returns an outbox in db for the keys of c.
func NewOutbox(db *database.DB, c *cache.Cache, h *history.History, logger *slog.Logger) *Outbox {
	return &Outbox{
		db: db, cache: c, history: h, logger: logger,
		blockedLimiter: newLimiter(maxBlockedWrites), connectionLimiter: newLimiter(database.WriteConnections),
	}
}

func newLimiter(concurrency int) *gate.Gate {
	return gate.New(concurrency, maxQueuedWrites, queueTimeout)
}

// WithLimit returns the outbox for a kind of write that shares a lock, and runs only so many of
// them at once. While that lock is stuck, they then leave connections for the other kinds.
func (o *Outbox) WithLimit(concurrency int) *Outbox {
	limited := *o
	limited.kindLimiter = newLimiter(concurrency)
	return &limited
}

// Write runs work in a transaction, which also stores the changed keys, and
// then invalidates them. Work may run more than once; see [database.DB.Transact].
//
// Once it has begun, a caller that hangs up does not stop it: nothing should come
// between a commit and its invalidation. If Redis fails, the write still
// succeeds, and the sweep invalidates later.
func (o *Outbox) Write(ctx context.Context, work func(context.Context, *Tx) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, writing := tracing.Start(ctx, "write", trace.SpanKindInternal)
	defer writing.End(false) // Most errors are refusals. A statement or the request shows a failure.
	tx, err := o.commit(ctx, work)
	ctx, keys := context.WithoutCancel(ctx), tx.seen
	if err == nil || errors.Is(err, database.ErrCommitUnknown) {
		keys = append(keys, tx.changed...)
	}
	var recording sync.WaitGroup
	defer recording.Wait()
	if err == nil && len(tx.changed) > 0 && !o.cache.IsOff() {
		recording.Go(func() { _ = o.history.Record(ctx, tx.issued, tx.revoked) }) // Only a restore would miss it.
	}
	o.invalidate(ctx, distinct(keys))
	return err
}

// History returns where committed writes record what a restore must not undo.
func (o *Outbox) History() *history.History { return o.history }

// InvalidateAll makes every process read everything afresh, even if Redis forgets it.
func (o *Outbox) InvalidateAll(ctx context.Context) error {
	return o.Write(ctx, func(_ context.Context, tx *Tx) error {
		tx.Changed(cache.All)
		return nil
	})
}

// commit returns the last attempt, even with an error.
func (o *Outbox) commit(ctx context.Context, work func(context.Context, *Tx) error) (*Tx, error) {
	tx := &Tx{}
	transact := func() error {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
		defer cancel()
		return o.db.Transact(ctx, func(client *ent.Client) error {
			tx = &Tx{Client: client, cache: o.cache}
			if err := work(ctx, tx); err != nil || len(tx.changed) == 0 || o.cache.IsOff() {
				return err
			}
			return tx.insertOutboxRow(ctx)
		})
	}
	err := runLimited(ctx, o.kindLimiter, func() error {
		return database.RetryLockTimeouts(func(isRetry bool) error {
			if !isRetry {
				return runLimited(ctx, o.connectionLimiter, transact)
			}
			return runLimited(ctx, o.blockedLimiter, func() error { return runLimited(ctx, o.connectionLimiter, transact) })
		})
	})
	return tx, err
}

func runLimited(ctx context.Context, limiter *gate.Gate, run func() error) error {
	if limiter != nil {
		if err := limiter.Enter(ctx); err != nil {
			return err
		}
		defer limiter.Leave()
	}
	return run()
}

func (o *Outbox) invalidate(ctx context.Context, keys []cache.Key) {
	_, span := tracing.Start(ctx, "invalidate", trace.SpanKindClient)
	err := o.cache.Invalidate(ctx, keys...)
	if span.End(err != nil); err != nil {
		o.logger.Debug("cannot invalidate after a write; the sweep will", "error", err) // The cache reports an outage, once.
	}
}

// Result is [Outbox.Write] for work that returns a value.
func Result[T any](ctx context.Context, o *Outbox, work func(context.Context, *Tx) (T, error)) (T, error) {
	var result, zero T
	err := o.Write(ctx, func(ctx context.Context, tx *Tx) (err error) {
		result, err = work(ctx, tx)
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

func distinct(keys []cache.Key) []cache.Key {
	slices.Sort(keys)
	return slices.Compact(keys)
}
