package reservations_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/testkit"
)

func TestOpenGroupsAreFoundWithoutReadingTheRest(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		// The offers 1 and 2 take turns. Every tenth group has one free seat, and the rest have two.
		require.NoError(t, w.a.DB.Write.Group.MapCreateBulk(make([]int, 3000), func(c *ent.GroupCreate, i int) {
			c.SetID(int64(i + 1)).SetGroupBuyID(int64(i%2 + 1)).SetStatus(string(groups.Open)).SetSeats([]column.Seat{}).
				SetFreeSeats(min(i%10, 1) + 1).SetExpiresAt(w.now())
		}).Exec(w.admin))
		var fullest, oldest []int64
		for i := range int64(groups.MaxOpen) {
			fullest, oldest = append(fullest, 10*i+1), append(oldest, 2*i+2)
		}

		cost := testkit.CostOf(t, w.a.DB, func() error {
			found, err := w.a.Groups.Joinable.GetMany(w.admin, []int64{1, 2, 3})
			require.Equal(t, []*[]int64{&fullest, &oldest, {}}, found)
			return err
		})
		cost.RequireAtMost(t, 1000, "SEARCH groups USING COVERING INDEX group_group_buy_id_status_free_seats (group_buy_id=? AND status=? AND free_seats>?)")
	})
}

func TestDroppingAnnouncementsReadsOnlyTheFirst(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		const old, recent = 1200, 1800
		table := w.a.DB.Write.Announcement
		for _, count := range []int{old, recent} {
			w.wait(2 * time.Hour)
			require.NoError(t, table.MapCreateBulk(make([]int, count), func(c *ent.AnnouncementCreate, _ int) {
				c.SetChanges([]column.ReservationChange{}).SetCreatedAt(w.now())
			}).Exec(w.admin))
		}
		drop := func() error { return w.a.Reservations.Announcing(nil).Run(w.admin) }

		require.NoError(t, drop())
		require.Equal(t, recent, table.Query().CountX(w.admin))
		testkit.CostOf(t, w.a.DB, drop).RequireAtMost(t, 1100, "SCAN announcements")
	})
}
