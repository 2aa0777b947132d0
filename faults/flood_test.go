//go:build linux

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

// floodDrill asks every server for absent ids until each has built its Bloom filter, while the crowd reads real ones.
func floodDrill(r *rig) {
	const longestBuild = 10 * time.Minute
	s := r.open(r.large).warm()
	c := newCrowd(s)
	stop := c.start(*readRate)
	defer stop()
	time.Sleep(*loadTime / 10)
	c.period()
	time.Sleep(*loadTime / 3)
	before := c.period()

	ctx, cancel := context.WithTimeout(r.t.Context(), longestBuild)
	defer cancel()
	var floods sync.WaitGroup
	failures := make([]error, len(s.servers))
	for i := range s.servers {
		floods.Go(func() { failures[i] = c.flood(ctx, i) })
	}
	for _, server := range s.servers {
		for ctx.Err() == nil && server.metrics()[`larder_cache_bloom_filters{table="card"}`] == 0 {
			time.Sleep(4 * pollInterval)
		}
	}
	building, gaveUp := c.period(), ctx.Err()
	time.Sleep(*loadTime / 10)
	built := c.period()
	cancel()
	floods.Wait()

	printTable("Real requests in a flood of absent ids", outcomesHead,
		before.row("Before"), building.row("Until both filters are built"), built.row("Behind the filters"))
	s.printMemory()
	require.NoError(r.t, gaveUp, "waiting for the Bloom filters")
	require.NoError(r.t, errors.Join(failures...), "asking for absent ids")
	building.expectNoFailures(r.t, "building the filters")
	built.expectNoFailures(r.t, "behind the filters")
}

// flood asks one server for up to 1,000 new absent ids a second.
func (c *crowd) flood(ctx context.Context, server int) error {
	const idsAtOnce, perSecond, farBeyond = 100, 10, 1_000_000_000
	var conn connection
	defer conn.close()
	absent, next := make([]string, idsAtOnce), c.cookbooks+(1+server)*farBeyond
	for range turns(ctx, 0, 1, perSecond) {
		for i := range absent {
			absent[i], next = cookbookID(next), next+1
		}
		list, err := json.Marshal(absent)
		if err == nil {
			_, err = conn.post(c.servers[server], c.request("Cards", `"ids":%s`, list))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
