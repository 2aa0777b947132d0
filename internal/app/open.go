package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/namespace"
	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/worker"
)

// role is what a command needs of the cache.
type role int

const (
	// A resident runs until it is stopped, and starts even while Redis is down.
	resident role = iota
	// A visitor writes and exits, so it must reach Redis. It may borrow a resident's embedded one.
	visitor
	// A reader uses only the database.
	reader
)

// withShop opens what the settings name, runs work and closes it all again.
// Work's context ends early if the process loses its right to the cache, and a resident then starts over.
func (in *invocation) withShop(ctx context.Context, r role, work func(context.Context, *shop.Shop) error) error {
	for {
		err := in.withShopOnce(ctx, r, work)
		if r != resident || ctx.Err() != nil || !errors.Is(err, namespace.ErrSuperseded) {
			return err
		}
		in.logger.Warn("restarting", "reason", err)
	}
}

func (in *invocation) withShopOnce(ctx context.Context, r role, work func(context.Context, *shop.Shop) error) error {
	var closers []func()
	defer func() {
		for _, release := range slices.Backward(closers) {
			release()
		}
	}()
	// Everything was committed or acknowledged by then, so a failure to close loses nothing.
	closeLater := func(release func() error) { closers = append(closers, func() { _ = release() }) }

	o := shop.Options{Logger: in.logger, ReservationTTL: in.ReservationTTL}
	var err error
	if o.DB, err = in.openDatabase(ctx); err != nil {
		return err
	}
	closeLater(o.DB.Close)
	if _, err := in.migrate(ctx, o.DB, in.AutoMigrate); err != nil {
		return err
	}
	if o.Currency, err = in.currency(ctx, o.DB, r != reader); err != nil {
		return err
	}

	if !in.Cache { // It invalidates nothing, so the claim must keep it apart from every process that caches.
		in.RedisURL, in.RocketMQ = "", nil
	}
	address := in.RedisURL
	if address == "" && r == visitor && in.Cache {
		address = in.borrowedRedis(ctx)
	}
	if address == "" {
		embedded, err := redisconn.StartEmbedded()
		if err != nil {
			return err
		}
		closers, address = append(closers, embedded.Close), embedded.URL
	}
	if o.Redis, err = redisconn.Open(address); err != nil {
		return err
	}
	closeLater(o.Redis.Close)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if r != reader {
		claim, err := namespace.Acquire(ctx, o.DB, o.Redis)
		if err != nil {
			return err
		}
		// The claim outlasts ctx, for as long as requests are still being finished.
		claimed, release := context.WithCancel(context.WithoutCancel(ctx))
		var keeping sync.WaitGroup
		keeping.Go(func() { stop(claim.Keep(claimed)) })
		closers = append(closers, keeping.Wait, release)
		if err := in.checkRedis(r, claim.RedisErr); err != nil {
			return err
		}
		o.Namespace, o.Lineage = claim.Namespace, claim.Lineage
	}
	if r == resident && in.RedisURL == "" && in.MySQLDSN == "" {
		if err := os.WriteFile(in.lentRedisFile(), []byte(address), 0o600); err != nil {
			return err
		}
		closeLater(func() error { return os.Remove(in.lentRedisFile()) })
	}

	o.Cache, err = cache.New(cache.Options{
		Redis: o.Redis, Namespace: o.Namespace, MemoryBytes: int64(in.Memory), AbsentLifetime: time.Minute,
		Journal: worker.NewJournal(o.DB), Off: !in.Cache || r == reader, Logger: in.logger,
	})
	if err != nil {
		return err
	}
	closers = append(closers, o.Cache.Close)

	if s := shop.New(o); r == reader {
		err = work(ctx, s)
	} else {
		err = s.Restore.During(ctx, func() error { return work(ctx, s) })
	}
	// A last sweep tells Redis how far the database got, so that a restore to before then is noticed.
	leaving, left := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer left()
	_ = o.Cache.Sweep(leaving) // The next process sweeps in any case.
	if cause := context.Cause(ctx); errors.Is(cause, namespace.ErrSplitCache) || errors.Is(cause, namespace.ErrSuperseded) {
		return cause
	}
	return err
}

func (in *invocation) checkRedis(r role, unreachable error) error {
	switch {
	case unreachable == nil:
	case r == visitor:
		return fmt.Errorf("cannot use Redis, so servers would not see this change at once: %w", unreachable)
	default:
		in.logger.Warn("starting without Redis; reads go to the database until it answers", "error", unreachable)
	}
	return nil
}

func (in *invocation) openDatabase(ctx context.Context) (*database.DB, error) {
	if in.MySQLDSN != "" {
		return database.OpenMySQL(ctx, in.MySQLDSN, in.logger)
	}
	return database.OpenSQLite(ctx, in.DataDir)
}

func (in *invocation) migrate(ctx context.Context, db *database.DB, allowed bool) (applied []string, err error) {
	if !allowed {
		return nil, db.CheckMigrated(ctx)
	}
	applied, err = db.Migrate(ctx)
	for _, name := range applied {
		in.logger.Debug("applied a migration", "file", name)
	}
	return applied, err
}

func ping(ctx context.Context, client redis.UniversalClient) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return client.Ping(ctx).Err()
}
