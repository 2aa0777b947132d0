package cookbooks

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/worker"
)

// Add stores new cookbooks that the program has made itself, and so does not
// check them. It starts a new generation of the cache: across millions of rows,
// that costs far less than naming each key.
func (s *Cookbooks) Add(ctx context.Context, cookbooks []*Cookbook) error {
	return s.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
		tx.Changed(cache.All)
		revisions := make([]revision, len(cookbooks))
		for i, c := range cookbooks {
			revisions[i].new = new(*c) // An attempt that is rolled back must leave no id behind.
			revisions[i].new.TagKeys = c.tagKeys()
		}
		return s.store(ctx, tx, revisions)
	})
}
