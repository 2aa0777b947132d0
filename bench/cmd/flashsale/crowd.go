package main

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// result is one round of one row.
type result struct {
	rate     float64
	p50, p99 time.Duration
}

// rush makes count requests, on so many connections at once, and stops at the first that fails.
func rush(ctx context.Context, connections, count int, request func(connection, n int) error) (result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var next atomic.Int64
	var crowd sync.WaitGroup
	times, start := make([]time.Duration, count), time.Now()
	for connection := range connections {
		crowd.Go(func() {
			for n := int(next.Add(1)) - 1; n < count && ctx.Err() == nil; n = int(next.Add(1)) - 1 {
				began := time.Now()
				if err := request(connection, n); err != nil {
					fail(err)
				}
				times[n] = time.Since(began)
			}
		})
	}
	crowd.Wait()
	rate := float64(count) / time.Since(start).Seconds()
	slices.Sort(times)
	return result{rate, times[count/2], times[count*99/100]}, context.Cause(ctx)
}
