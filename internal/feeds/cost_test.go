package feeds_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/feeds"
	"github.com/larder/larder/internal/testkit"
)

var viewed = flag.Int("viewed", 16_000, "how many cookbooks have views in TestRankingReadsOnlyTheTop")

func TestRankingReadsOnlyTheTop(t *testing.T) {
	onEachEngine(t, 1, func(t *testing.T, w *world) {
		w.view(w.a, 1, 1)
		w.flush()
		for have := 1; have < *viewed; have *= 2 {
			_, err := w.a.DB.Write.ExecContext(t.Context(), fmt.Sprintf(`INSERT INTO tallies
				(cookbook_id, views, score, viewers, published, published_at, pending)
				SELECT cookbook_id + %d, 1, (cookbook_id + %[1]d) * 7919 %% 10007, viewers, 1, 0, pending FROM tallies WHERE cookbook_id <= %d`, have, *viewed-have))
			require.NoError(t, err)
		}
		cost := testkit.Explain(t, w.a.DB, feeds.RankingQuery)
		t.Logf("ranking %d cookbooks: %+v", *viewed, cost)
		cost.RequireAtMost(t, 1100, "SCAN tallies USING COVERING INDEX tally_score")
		require.LessOrEqual(t, len(cost.Plan), 1, "it sorts nothing, so it stops at the limit")
	})
}

func TestPublishingReadsOnlyWhatIsDue(t *testing.T) {
	onEachEngine(t, 1, func(t *testing.T, w *world) {
		require.NoError(t, w.a.DB.Write.Tally.MapCreateBulk(make([]int, 1000), func(c *ent.TallyCreate, i int) {
			c.SetID(int64(i + 1)).SetViews(2).SetScore(1).SetViewers([]byte{}).SetPublished(1).SetPublishedAt(clock.At(time.Now().Add(time.Hour))).SetPending(i%2 == 0)
		}).Exec(t.Context()))

		cost := testkit.CostOf(t, w.a.DB, func() error { return w.a.Feeds.Publishing().Run(t.Context()) })
		cost.RequireAtMost(t, 50, "SEARCH tallies USING COVERING INDEX tally_pending_published_at (pending=? AND published_at<?)")
	})
}

func TestAccountsFindTheirSnapshotsWithoutReadingOthers(t *testing.T) {
	onEachEngine(t, 1, func(t *testing.T, w *world) {
		require.NoError(t, w.a.DB.Write.Snapshot.MapCreateBulk(make([]int, 1000), func(c *ent.SnapshotCreate, i int) {
			c.SetAccountID(int64(i)).SetKind(0).SetCookbookIds([]byte{}).SetRetiredAt(0)
		}).Exec(t.Context()))

		cost := testkit.CostOf(t, w.a.DB, func() error { return w.a.Feeds.LoadCurrent(t.Context(), cook, mei, oliver) })
		cost.RequireAtMost(t, 50, "SEARCH snapshots USING INDEX snapshot_account_id_retired_at (account_id=? AND retired_at=?)")
	})
}
