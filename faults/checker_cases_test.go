//go:build linux

package faults

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func at(seconds float64) moment { return time.Duration(seconds * float64(time.Second)) }

// did is an op on server 0 that takes 10 ms.
func did(a action, value int, start float64, changes ...func(*op)) op {
	o := op{Action: a, Key: "k", Value: value, Start: at(start), End: at(start + 0.01), Fault: "test"}
	for _, change := range changes {
		change(&o)
	}
	return o
}

func failed(o *op)    { o.Err = errors.New("UNAVAILABLE") }
func marked(o *op)    { o.Stale = true }
func private(o *op)   { o.Private = true }
func quiet(o *op)     { o.Quiet = true }
func elsewhere(o *op) { o.Server = 1 }
func slow(o *op)      { o.End = o.Start + time.Second }

func promisesBroken(ops []op, outages ...outage) (broken []promise) {
	for _, v := range check(ops, outages).violations {
		broken = append(broken, v.promise)
	}
	return broken
}

func TestCheckerJudgesEachOp(t *testing.T) {
	from10To20 := func(h harm, server int) []outage { return []outage{{h, server, at(10), at(19), at(20)}} }
	redis, mysql := from10To20(redisFailed, everyServer), from10To20(mysqlDown, everyServer)
	killed, frozen := from10To20(serverKilled, 0), from10To20(serverFrozen, 0)
	paused := from10To20(machinePaused, everyServer)

	for name, test := range map[string]struct {
		outages []outage
		ops     []op
		want    promise
	}{
		"a read sees the write before it":         {nil, []op{did(write, 1, 1), did(read, 1, 2)}, ""},
		"a read misses the write before it":       {nil, []op{did(write, 1, 1), did(read, 0, 1.011)}, fresh},
		"a read overlaps a write":                 {nil, []op{did(write, 1, 1), did(read, 0, 1.005), did(read, 1, 0.995)}, ""},
		"a read sees a write that has not begun":  {nil, []op{did(read, 1, 1), did(write, 1, 2)}, truthful},
		"an answer is torn":                       {redis, []op{did(read, 0, 10, func(o *op) { o.Err = nonsense("torn") })}, truthful},
		"a little behind while Redis is down":     {redis, []op{did(write, 1, 11), did(read, 0, 16)}, ""},
		"far behind while Redis is down":          {redis, []op{did(write, 1, 11), did(read, 0, 16.1)}, healing},
		"lag counts from the first missed write":  {redis, []op{did(write, 1, 11), did(write, 2, 16), did(read, 0, 17)}, healing},
		"an old value comes back":                 {redis, []op{did(write, 1, 1), did(read, 1, 2), did(read, 0, 11)}, healing},
		"behind while an outage settles":          {redis, []op{did(write, 1, 22), did(read, 0, 22.9)}, ""},
		"behind once it has settled":              {redis, []op{did(write, 1, 22), did(read, 0, 23.1)}, fresh},
		"behind, unmarked, while MySQL is down":   {mysql, []op{did(write, 1, 9), did(read, 0, 11)}, fresh},
		"behind while another server is dead":     {killed, []op{did(write, 1, 11, elsewhere), did(read, 0, 12, elsewhere)}, fresh},
		"an unknown outcome is never seen":        {killed, []op{did(write, 1, 11, failed), did(read, 0, 30)}, ""},
		"an unknown outcome is seen, then unseen": {killed, []op{did(write, 1, 11, failed), did(read, 1, 12), did(read, 0, 30)}, healing},
		"a silent commit is not seen yet":         {killed, []op{did(write, 1, 11, failed), did(commit, 1, 11), did(read, 0, 15)}, ""},
		"a silent commit is never seen":           {killed, []op{did(write, 1, 11, failed), did(commit, 1, 11), did(read, 0, 17)}, healing},
		"far behind and marked":                   {redis, []op{did(write, 1, 1), did(read, 0, 11, marked)}, ""},
		"marked when nothing is broken":           {redis, []op{did(read, 0, 24, marked)}, healing},
		"a cart is marked":                        {redis, []op{did(read, 0, 11, marked, private)}, healing},
		"unmarked soon after MySQL goes down":     {mysql, []op{did(read, 0, 14)}, ""},
		"unmarked long after MySQL goes down":     {mysql, []op{did(read, 0, 16)}, healing},
		"a failure when nothing is broken":        {redis, []op{did(read, 0, 9, failed)}, available},
		"a failure as Redis goes down":            {redis, []op{did(read, 0, 11.9, failed), did(write, 1, 11.9, failed)}, ""},
		"a write still fails with Redis down":     {redis, []op{did(write, 1, 12.1, failed)}, available},
		"a cached read fails with MySQL down":     {mysql, []op{did(read, 0, 11, failed, quiet)}, available},
		"the rest fails with MySQL down":          {mysql, []op{did(read, 0, 11, failed), did(read, 0, 11, failed, quiet, private), did(write, 1, 11, failed, quiet)}, ""},
		"a live server fails beside a dead one":   {killed, []op{did(write, 1, 11, failed, elsewhere)}, available},
		"a write fails beside a frozen server":    {frozen, []op{did(write, 1, 11, failed, elsewhere)}, ""},
		"a read fails beside a frozen server":     {frozen, []op{did(read, 0, 11, failed, elsewhere)}, available},
		"a little behind after a pause":           {paused, []op{did(write, 1, 11), did(read, 0, 12)}, ""},
		"far behind after a pause":                {paused, []op{did(write, 1, 1), did(read, 0, 12)}, healing},
		"a failure after a pause":                 {paused, []op{did(read, 0, 12, failed)}, available},
		"reads keep waiting for Redis":            {redis, slices.Repeat([]op{did(read, 0, 13, slow)}, 20), available},
		"reads wait for Redis on a quick machine": {redis, slices.Repeat([]op{did(read, 0, 1), did(read, 0, 13, slow)}, 20), available},
		"reads are always slow":                   {redis, slices.Repeat([]op{did(read, 0, 1, slow), did(read, 0, 13, slow)}, 20), ""},
		"a few reads wait for Redis":              {redis, slices.Repeat([]op{did(read, 0, 13, slow), did(read, 0, 13), did(read, 0, 13)}, 20), ""},
	} {
		t.Run(name, func(t *testing.T) {
			stored := 0
			for _, o := range test.ops {
				if o.Action == write {
					stored = o.Value
				}
			}
			var want []promise
			if test.want != "" {
				want = append(want, test.want)
			}
			assert.Equal(t, want, promisesBroken(append(test.ops, did(inspect, stored, 100)), test.outages...))
		})
	}
}

func TestCheckerFindsLostWrites(t *testing.T) {
	down := outage{mysqlDown, everyServer, at(2), at(3), at(4)}
	writes := []op{did(write, 1, 1), did(write, 2, 2, failed)}
	for stored, want := range [][]promise{{durable}, nil, nil, {truthful}} {
		assert.Equal(t, want, promisesBroken(append(writes, did(inspect, stored, 100)), down), "MySQL has %d", stored)
	}
	assert.Equal(t, []promise{durable}, promisesBroken(writes, down), "nobody looked")
}

// Overlapping ops on a true register pass, and fail once any one read is set back to before a finished write.
func TestCheckerOnRandomHistories(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var ops []op
		value := 0
		for step := range 100 {
			o := did(read, value, float64(1+step)/100)
			if random.IntN(3) == 0 {
				value++
				o.Action, o.Value = write, value
			}
			o.Start, o.End = o.Start-at(random.Float64()/30), o.Start+at(random.Float64()/30)
			ops = append(ops, o)
		}
		random.Shuffle(len(ops), func(i, j int) { ops[i], ops[j] = ops[j], ops[i] })
		ops = append(ops, did(inspect, value, 100))
		require.Empty(t, promisesBroken(ops), "seed %d", seed)

		missed := ops[slices.IndexFunc(ops, func(o op) bool { return o.Action == write })]
		late := did(read, missed.Value-1, missed.End.Seconds()+0.001)
		require.Equal(t, []promise{fresh}, promisesBroken(append(ops, late)), "seed %d", seed)
	}
}

func TestReportCountsReadsAndTheWorstLag(t *testing.T) {
	ops := []op{did(write, 1, 1), did(read, 0, 2.51), did(read, 0, 4, marked), did(read, 0, 1, failed), did(inspect, 1, 100)}
	report := check(ops, []outage{{redisFailed, everyServer, 0, at(9), at(10)}}).report()
	assert.Contains(t, report, "| in all | 2 | 0 | 1 | 1.5 s | 1 | 1 | 0 | 0 |")
}
