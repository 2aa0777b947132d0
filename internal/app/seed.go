package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/larder/larder/internal/seed"
	"github.com/larder/larder/internal/shop"
)

type seedCommand struct {
	Cookbooks int `required:"" placeholder:"N" help:"How many cookbooks to add."`
}

func (c seedCommand) Validate() error {
	if c.Cookbooks < 1 {
		return errors.New("--cookbooks must be 1 or more")
	}
	return nil
}

func (c seedCommand) Run(ctx context.Context, in *invocation) error {
	in.tuneForBulk()
	return in.withShop(ctx, visitor, func(ctx context.Context, s *shop.Shop) error {
		bar, added := in.countingBar(c.Cookbooks, "seeding cookbooks"), 0
		err := seed.Shop(ctx, s, c.Cookbooks, func(batch int) {
			added += batch
			_ = bar.Add(batch) // Only the terminal is concerned.
		})
		_ = bar.Clear()
		if err != nil {
			return fmt.Errorf("%w (%d cookbooks were added, and %d were not)", err, added, c.Cookbooks-added)
		}
		_, err = fmt.Fprintf(in.stdout, "Added %d cookbooks.\n", added)
		return err
	})
}
