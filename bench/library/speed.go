package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	hotIDs    = 1000
	batchSize = 20
)

// workload is one kind of call. Nobody has asked for the ids after lastID.
type workload struct {
	name string
	call func(ctx context.Context, in instance, lastID *atomic.Int64) error
}

var workloads = []*workload{
	{"hits", func(ctx context.Context, in instance, _ *atomic.Int64) error {
		return getOne(ctx, in, 1+rand.Int64N(hotIDs))
	}},
	{"batches of 20", func(ctx context.Context, in instance, _ *atomic.Int64) error {
		ids, first := make([]int64, batchSize), rand.Int64N(hotIDs)
		for i := range ids {
			ids[i] = 1 + (first+int64(i)*37)%hotIDs
		}
		products, err := in.getMany(ctx, ids)
		for i := 0; err == nil && i < len(ids); i++ {
			err = isProduct(products[i], ids[i])
		}
		return err
	}},
	{"misses", func(ctx context.Context, in instance, lastID *atomic.Int64) error {
		return getOne(ctx, in, lastID.Add(1))
	}},
}

func getOne(ctx context.Context, in instance, id int64) error {
	p, err := in.get(ctx, id)
	if err != nil {
		return err
	}
	return isProduct(p, id)
}

func isProduct(p *product, id int64) error {
	if p == nil || p.ID != id {
		return fmt.Errorf("asked for product %d and got %+v", id, p)
	}
	return nil
}

type scenario struct {
	workload *workload
	callers  int
}

func scenarios() (all []scenario) {
	for _, w := range workloads {
		for _, callers := range []int{1, 64, 256} {
			all = append(all, scenario{w, callers})
		}
	}
	return all
}

// measure returns calls a second, on a new instance and a Redis that holds only the hot ids.
func measure(ctx context.Context, server *redisServer, c contender, s scenario, length time.Duration) (float64, error) {
	if err := server.flush(ctx); err != nil {
		return 0, err
	}
	db := new(database)
	in, err := c.open(server.address, db)
	if err != nil {
		return 0, err
	}
	defer in.close()
	if err := warm(ctx, in, db); err != nil {
		return 0, err
	}
	var lastID atomic.Int64
	lastID.Store(hotIDs)
	call := func(ctx context.Context) error { return s.workload.call(ctx, in, &lastID) }
	runtime.GC()
	if _, err := repeat(ctx, s.callers, length/4, call); err != nil {
		return 0, err
	}
	return repeat(ctx, s.callers, length, call)
}

// warm loads the hot ids, and checks that they come back whole.
func warm(ctx context.Context, in instance, db *database) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for id := int64(1); id <= hotIDs; id++ {
		group.Go(func() error {
			if err := getOne(ctx, in, id); err != nil {
				return err
			}
			cached, err := in.get(ctx, id)
			if err == nil && !reflect.DeepEqual(cached, db.read(id)) {
				return fmt.Errorf("product %d came back as %+v", id, cached)
			}
			return err
		})
	}
	return group.Wait()
}

// repeat returns calls a second.
func repeat(ctx context.Context, callers int, length time.Duration, call func(context.Context) error) (float64, error) {
	var over atomic.Bool
	var calls atomic.Int64
	var group errgroup.Group
	start := time.Now()
	time.AfterFunc(length, func() { over.Store(true) })
	for range callers {
		group.Go(func() error {
			ctx, cancel := context.WithCancel(ctx) // Its own, as a request has, or callers would queue for the shared one's lock.
			defer cancel()
			for made := int64(1); ; made++ {
				if err := call(ctx); err != nil || over.Load() {
					calls.Add(made)
					return err
				}
			}
		})
	}
	err := group.Wait()
	return float64(calls.Load()) / time.Since(start).Seconds(), err
}
