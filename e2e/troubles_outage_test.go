//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	healingTime  = 5 * time.Second
	redisTimeout = 400 * time.Millisecond
	maxFills     = 16
)

// retitle gives a cookbook a title, and returns how long afterwards a read on some server still began and missed it, unmarked.
func (r *rig) retitle(cook client, id int, title string) (lag time.Duration, _ error) {
	if _, err := cook.try(updateCookbook, obj{"id": cookbookID(id), "title": title}); err != nil {
		return 0, err
	}
	acknowledged := time.Now()
	for _, s := range r.servers {
		for {
			since := time.Since(acknowledged)
			got, stale, err := s.title(id)
			if err != nil {
				return lag, err
			}
			if got == title {
				break
			}
			if !stale {
				lag = max(lag, since)
			}
			if lag > healingTime || since > patience {
				return lag, fmt.Errorf("the title is still %s, %v after it became %s", got, since, title)
			}
			time.Sleep(pollInterval)
		}
	}
	return lag, nil
}

func TestRedisWithATenthOfTheMemoryThatItNeeds(t *testing.T) {
	const cookbooks, summaryBytes = 1500, 8000
	signs := map[string]string{"allkeys-lru": "evicted_keys:", "noeviction": "errorstat_OOM:count="}
	for policy, sign := range signs {
		t.Run(policy, func(t *testing.T) {
			onRig(t, func(t *testing.T, r *rig) {
				r.stock(cookbooks, func() string { return randomText(summaryBytes) })
				r.site = r.with("LARDER_MEMORY=4MiB")
				r.start(2)
				cook := r.cook()
				read := func(n int) error {
					_, _, err := r.server(n).title(1 + rand.N(cookbooks))
					return err
				}
				limit := r.redis.figure("used_memory:") + cookbooks*summaryBytes/10
				require.NoError(t, r.redis.Do(t.Context(), "config", "set", "maxmemory-policy", policy, "maxmemory", limit).Err())

				readers := gather(t, 6, read)
				until(t, "Redis is full", func() bool { return r.redis.figure(sign) > 0 })
				var worst time.Duration
				writer := gather(t, 1, func(n int) error {
					lag, err := r.retitle(cook, 1+n%3, strconv.Itoa(n+1))
					worst = max(worst, lag)
					return err
				})
				time.Sleep(*troubleTime)
				writes, reads := writer.finish(t), readers.finish(t)

				t.Logf("%d reads and %d writes with no error; %s%d; the latest read to miss a write began %v after it", reads, writes, sign, r.redis.figure(sign), worst)
				if policy == "allkeys-lru" {
					require.Zero(t, worst)
				}
			})
		})
	}
}

// see reads the first cookbooks on every server.
func (r *rig) see(cookbooks int) {
	share(r.t, 4, cookbooks*len(r.servers), func(n int) error {
		_, _, err := r.server(n).title(1 + n/len(r.servers))
		return err
	})
}

func TestRedisFailsUnderLoad(t *testing.T) {
	const seen, unseen = 100, 3000
	signal := func(s syscall.Signal) func(*ownRedis) {
		return func(r *ownRedis) { require.NoError(r.t, r.process.command.Process.Signal(s)) }
	}
	faults := map[string]struct{ begin, end func(*ownRedis) }{
		"killed": {func(r *ownRedis) { r.process.kill() }, (*ownRedis).start},
		"frozen": {signal(syscall.SIGSTOP), signal(syscall.SIGCONT)},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			onRig(t, func(t *testing.T, r *rig) {
				r.stock(seen+unseen+1, noSummary)
				r.start(2)
				cook := r.cook()
				r.see(seen)
				for _, s := range r.servers {
					s.tap.delay.Store(int64(10 * time.Millisecond)) // So that fills pile up.
				}
				var marked atomic.Int64
				readSeen := func(n int) error {
					title, stale, err := r.server(n).title(1 + rand.N(seen))
					if stale {
						marked.Add(1)
					}
					if err == nil && title == "null" {
						err = fmt.Errorf("a cookbook is missing on server %d", n%len(r.servers))
					}
					return err
				}
				readers := gather(t, 16, readSeen)
				writer := gather(t, 1, func(n int) error {
					_, err := r.retitle(cook, 1+n%seen, strconv.Itoa(n+1))
					return err
				})

				fault.begin(r.redis)
				writesBefore := writer.calls()
				strangers := gather(t, 64, func(n int) error {
					_, _, err := r.server(n).title(seen + 1 + n/2%unseen)
					return err
				})
				time.Sleep(time.Second)
				late := gather(t, 2, readSeen)
				time.Sleep(*troubleTime)
				until(t, "writes go on", func() bool { return writer.calls() > writesBefore+1 })
				late.stop()
				strangers.stop()
				for _, s := range r.servers {
					require.Positive(t, s.report().FailingShards)
				}

				fault.end(r.redis)
				for _, s := range r.servers {
					until(t, "the breaker closes", func() bool { return s.report().FailingShards == 0 })
				}
				readers.stop()
				writes := writer.finish(t)
				until(t, "caching resumes", func() bool {
					_, err := r.retitle(cook, seen+unseen+1, randomText(8))
					require.NoError(t, err)
					return len(r.redis.values(fmt.Sprint("*}:card:", seen+unseen+1))) == 1
				})

				crest := max(r.servers[0].tap.mostFillsAtOnce(), r.servers[1].tap.mostFillsAtOnce())
				t.Logf("%d reads of seen data: %d failed, %d marked stale; %d reads of other data: %d failed; %d writes; at most %d fills at once; from 1 s on, reads took %v at the median",
					readers.calls(), len(readers.failures), marked.Load(), strangers.calls(), len(strangers.failures), writes, crest, late.percentile(50))
				require.LessOrEqual(t, len(readers.failures), readers.calls()/1000)
				require.Positive(t, crest)
				require.LessOrEqual(t, crest, maxFills)
				require.Less(t, late.percentile(0), redisTimeout) // The slower ones tell of the machine.
			})
		})
	}
}

func TestCachedReadsGoOnWhileMySQLIsDown(t *testing.T) {
	const seen = 50
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(seen+1, noSummary)
		r.start(1)
		s, cook := r.servers[0], r.cook()
		cook.do(whoAmI, nil)
		r.see(seen)

		s.tap.disconnect()
		down := time.Now()
		var marked atomic.Int64
		readers := gather(t, 2, func(n int) error {
			since := time.Since(down)
			title, stale, err := s.title(1 + n%seen)
			if stale {
				marked.Add(1)
			}
			if err == nil && (title != "0" || (!stale && since > healingTime)) {
				err = fmt.Errorf("%v into the outage, the title is %s and stale is %v", since, title, stale)
			}
			return err
		})
		until(t, "answers are marked", func() bool { return marked.Load() > 2*seen })
		t.Logf("%d reads with no error, %d of them marked stale", readers.finish(t), marked.Load())

		answer := s.get("/graphql?query=%7Bcookbook(id:%22cookbook_1%22)%7Btitle%7D%7D")
		require.Contains(t, string(answer.body), `"extensions":{"stale":true}`)
		require.Equal(t, "no-store", answer.header.Get("Cache-Control"))
		_, _, err := s.title(seen + 1)
		require.Equal(t, "UNAVAILABLE", summary(t, err), "what was never read")
		require.Equal(t, "UNAVAILABLE", cook.refusal(whoAmI, nil), "a token is never taken on trust")

		s.tap.connect()
		until(t, "answers are confirmed again", func() bool {
			_, stale, err := s.title(seen + 1)
			return err == nil && !stale
		})
		cook.do(whoAmI, nil)
	})
}
