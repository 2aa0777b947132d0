package main

import (
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const writers = 64

// trial leaves a product, which nobody else uses, written and invalidated through the writer.
type trial func(ctx context.Context, db *database, writer, reader instance, id int64) error

// readAfterWrite writes a product that the reader has cached.
func readAfterWrite(ctx context.Context, db *database, writer, reader instance, id int64) error {
	for range 2 { // A client-side cache keeps a value only once it has come from Redis.
		if err := getOne(ctx, reader, id); err != nil {
			return err
		}
	}
	db.write(id)
	return writer.invalidate(ctx, id)
}

// readAfterSlowLoad fits a whole write between the reader's query and its storing of the result.
func readAfterSlowLoad(ctx context.Context, db *database, writer, reader instance, id int64) error {
	written := make(chan error, 1)
	db.duringNextRead(id, func() {
		db.write(id)
		written <- writer.invalidate(ctx, id)
	})
	if err := getOne(ctx, reader, id); err != nil {
		return err
	}
	select {
	case err := <-written:
		return err
	default:
		return errors.New("a new product was not read from the database")
	}
}

// countStale reads at once after each trial, through the instance that did not write.
func countStale(ctx context.Context, server *redisServer, c contender, trials int, try trial) (int64, error) {
	if err := server.flush(ctx); err != nil {
		return 0, err
	}
	db := new(database)
	writer, err := c.open(server.address, db)
	if err != nil {
		return 0, err
	}
	defer writer.close()
	reader, err := c.open(server.address, db)
	if err != nil {
		return 0, err
	}
	defer reader.close()

	var lastID, stale atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range writers {
		group.Go(func() error {
			for range trials {
				id := lastID.Add(1)
				if err := try(ctx, db, writer, reader, id); err != nil {
					return err
				}
				p, err := reader.get(ctx, id)
				if err != nil {
					return err
				}
				if p.Version != db.version(id) {
					stale.Add(1)
				}
			}
			return nil
		})
	}
	err = group.Wait()
	return stale.Load(), err
}
