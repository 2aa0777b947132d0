//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAuditRepairsARowThatIsBeingRead(t *testing.T) {
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(3, noSummary)
		r.start(2)
		started := time.Now()
		r.see(3)

		r.byHand("Edited", 2)
		edited, s := time.Now(), r.servers[0]
		until(t, "it is repaired", func() bool { s.mustTitle(1); s.mustTitle(3); return s.mustTitle(2) == "Edited" })
		repairs := func(s tappedServer) int64 { return s.report().Repaired }
		until(t, "the repair is counted", func() bool { return r.sum(repairs) > 0 })

		audited := audits(s)
		t.Logf("repaired after %v and %d audits", time.Since(edited).Round(time.Millisecond), audited)
		require.Equal(t, "Edited", r.servers[1].mustTitle(2))
		require.LessOrEqual(t, float64(audited), 2*time.Since(started).Seconds()+1)
	})
}

func TestCacheInvalidateCommand(t *testing.T) {
	const cookbooks = 100 // Too many for the audit to have repaired meanwhile.
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(cookbooks, noSummary)
		r.start(2)
		r.see(cookbooks)
		all := make([]int64, cookbooks)
		for i := range all {
			all[i] = int64(i + 1)
		}
		r.byHand("Edited", all...)
		edited := func(from, to int) (count int) {
			for _, s := range r.servers {
				for id := from; id <= to; id++ {
					if s.mustTitle(id) == "Edited" {
						count++
					}
				}
			}
			return count
		}

		require.Contains(t, r.larder("cache", "invalidate", "cookbook_1", "cookbook_2", "cookbook_999").succeeds(), "Invalidated")
		require.Equal(t, 4, edited(1, 2))
		others := edited(3, cookbooks)
		require.Less(t, others, cookbooks, "the rest stay cached")

		r.larder("cache", "invalidate", "--all").succeeds()
		require.Equal(t, 2*cookbooks, edited(1, cookbooks))
		t.Logf("by id: both rows on both servers, and %d other reads; --all: %d of %[2]d reads", others, 2*cookbooks)

		require.Contains(t, r.larder("cache", "invalidate").fails(), "--all")
		require.Contains(t, r.larder("cache", "invalidate", "--all", "cookbook_1").fails(), "--all")
		require.Contains(t, r.larder("cache", "invalidate", "recipe_1").fails(), `"recipe_1"`)
	})
}

func TestRedisHoldsTheNewValueTwoSecondsAfterAWrite(t *testing.T) {
	const attempts = 10 // A busy machine can be late.
	onRig(t, func(t *testing.T, r *rig) {
		r.stock(1, noSummary)
		r.start(1, "--worker=true")
		cook := r.cook()
		for attempt := 1; ; attempt++ {
			title := fmt.Sprint("Title number ", attempt)
			cook.do(withInput("updateCookbook", "UpdateCookbookInput", ""), obj{"id": "cookbook_1", "title": title})
			time.Sleep(2 * time.Second)
			held := strings.Join(append(r.redis.values("*}:card:1"), r.redis.values("*}:cookbook:1")...), "")
			if strings.Count(held, title) == 2 {
				t.Logf("the card and the whole cookbook were there after write %d", attempt)
				return
			}
			require.Less(t, attempt, attempts)
		}
	})
}
