package shop_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/reservations"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/resolvers"
)

// A poller is shown the last seat once, so that answer must say that its group has formed.
func TestListedSeatShowsThatItsGroupFormed(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s := e.Shop(t, testkit.Patient)
		admin, ask := paidSeat(t, s, time.Hour)
		last, err := s.Reservations.Join(caller.With(admin, caller.Caller{AccountID: 1}), reservations.Joining{
			GroupBuyID: ids.GroupBuy.Format(1), GroupID: new(ids.Group.Format(1)), IdempotencyKey: rand.Text(),
		})
		require.NoError(t, err)
		require.NoError(t, s.Cache.Sweep(admin))
		const cached = `{ group(id: "group_1") { status } }`
		require.Contains(t, ask(cached), "OPEN")

		stall(admin, t, e, func(ctx context.Context, s *shop.Shop) error {
			return errorOf(s.Reservations.Confirm(ctx, last.NodeID()))
		})
		require.Contains(t, ask(cached), "OPEN", "the stalled write has invalidated nothing")
		const formed = `{"status":"CONFIRMED","group":{"status":"FORMED"}}`
		require.Contains(t, ask(`{ changedReservations { nodes { status group { status } } } }`), "["+formed+","+formed+"]")
	})
}

// No worker runs, so it is the reader that must notice the deadline.
func TestPaidSeatEndsWithItsGroup(t *testing.T) {
	const groupTime = 2 * time.Second
	for name, query := range map[string]string{
		"by id":  `{ reservation(id: "reservation_1") { status } }`,
		"listed": `{ viewer { reservations { nodes { status } } } }`,
	} {
		t.Run(name, func(t *testing.T) {
			testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
				admin, ask := paidSeat(t, e.Shop(t, testkit.Patient), groupTime)
				deadline := time.UnixMicro(int64(clock.Now(admin))).Add(groupTime)
				for range 3 { // By the third time, the answer is kept.
					if shown := ask(query); time.Now().Before(deadline) {
						require.Contains(t, shown, "CONFIRMED")
					}
				}
				time.Sleep(time.Until(deadline))
				require.Contains(t, ask(query), "RELEASED")
			})
		})
	}
}

// paidSeat has an admin open a group of two and pay. The admin's context has a
// clock that stands still, and their queries have the real one.
func paidSeat(t *testing.T, s *shop.Shop, groupTime time.Duration) (admin context.Context, ask func(query string) string) {
	seed(t, s)
	session, err := s.Accounts.Grant(t.Context(), accounts.Grant{Handle: "admin", Admin: true})
	require.NoError(t, err)
	executor, now := graph.NewExecutor(s, resolvers.New(s)), time.Now()
	admin = caller.With(clock.With(t.Context(), func() time.Time { return now }), caller.Caller{AccountID: session.AccountID, IsAdmin: true})

	offerID, err := s.Groups.Create(admin, groups.Terms{
		SkuID: "sku_1", Price: "1", Seats: 2, StartsAt: clock.At(now), EndsAt: clock.At(now.Add(time.Hour)), GroupSeconds: int(groupTime.Seconds()),
	})
	require.NoError(t, err)
	seat, err := s.Reservations.Join(admin, reservations.Joining{GroupBuyID: ids.GroupBuy.Format(offerID), IdempotencyKey: rand.Text()})
	require.NoError(t, err)
	require.NoError(t, errorOf(s.Reservations.Confirm(admin, seat.NodeID())))

	return admin, func(query string) string {
		decode := func(body []byte) (graph.Request, error) { return graph.Request{Query: string(body)}, nil }
		answer, err := executor.Answer(t.Context(), session.Token, graph.Message{Bytes: []byte(query), Decode: decode}, new(bytes.Buffer))
		require.NoError(t, err)
		return string(answer.Body)
	}
}
