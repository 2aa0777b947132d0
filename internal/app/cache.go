package app

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/larder/larder/internal/shop"
)

type cacheCommand struct {
	Invalidate invalidateCommand `cmd:"" help:"Make every server read rows afresh, after they were changed by hand."`
	Warm       warmCommand       `cmd:"" help:"Put cookbooks, authors and products in Redis ahead of readers."`
}

type invalidateCommand struct {
	IDs []string `arg:"" optional:"" name:"id" help:"Ids as in the API, such as cookbook_42."`
	All bool     `help:"Invalidate everything. The database then takes every read until the cache has filled again."`
}

func (c invalidateCommand) Validate() error {
	if c.All == (len(c.IDs) > 0) {
		return errors.New("give either some ids, such as cookbook_42, or --all")
	}
	return nil
}

func (c invalidateCommand) Run(ctx context.Context, in *invocation) error {
	return in.withShop(ctx, visitor, func(ctx context.Context, s *shop.Shop) (err error) {
		if c.All {
			err = s.Outbox.InvalidateAll(ctx)
		} else {
			err = s.Invalidate(ctx, c.IDs)
		}
		if err == nil {
			_, err = fmt.Fprintln(in.stdout, "Invalidated on every server.")
		}
		return err
	})
}

type warmCommand struct {
	Cookbooks *uint `placeholder:"N" help:"Only the N cookbooks that were added last. Default: all."`
	Bodies    bool  `help:"Their foods and steps too, and not only the cards that feeds show."`
}

func (c warmCommand) Run(ctx context.Context, in *invocation) error {
	if !in.Cache || (in.RedisURL == "" && in.borrowedRedis(ctx) == "") {
		return errors.New("there is no Redis to warm: set LARDER_REDIS_URL, or start the embedded server first")
	}
	in.tuneForBulk()
	return in.withShop(ctx, visitor, func(ctx context.Context, s *shop.Shop) error {
		count, err := s.CookbookCount(ctx)
		if err != nil {
			return err
		}
		if c.Cookbooks != nil {
			count = int(min(uint(count), *c.Cookbooks))
		}
		var warmed atomic.Int64
		bar := in.countingBar(count, "warming cookbooks")
		err = s.Warm(ctx, shop.Warming{Cookbooks: count, Bodies: c.Bodies, Progress: func(batch int) {
			warmed.Add(int64(batch))
			_ = bar.Add(batch) // Only the terminal is concerned.
		}})
		_ = bar.Clear()
		if err != nil {
			return fmt.Errorf("%w (after %d cookbooks)", err, warmed.Load())
		}
		_, err = fmt.Fprintf(in.stdout, "Put %d cookbooks in Redis, and every author and product.\n", warmed.Load())
		return err
	})
}
