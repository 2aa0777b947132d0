package reservations_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/hook"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/reservations"
	"github.com/larder/larder/internal/shop"
)

// spy watches a server's writes.
type spy struct {
	ledgers, queries atomic.Int64
	// nextCommit, if set, runs in place of one commit.
	nextCommit atomic.Pointer[func(commit func() error) error]
}

func spyOn(server *shop.Shop) *spy {
	s := &spy{}
	server.DB.Write.Intercept(ent.TraverseFunc(func(_ context.Context, q ent.Query) error {
		if _, opens := q.(*ent.LedgerQuery); opens {
			s.ledgers.Add(1)
		}
		s.queries.Add(1)
		return nil
	}))
	server.DB.Write.Outbox.Use(func(next ent.Mutator) ent.Mutator {
		return hook.OutboxFunc(func(ctx context.Context, m *ent.OutboxMutation) (ent.Value, error) {
			if tx, err := m.Tx(); err == nil {
				tx.OnCommit(s.replaceCommit)
			}
			return next.Mutate(ctx, m)
		})
	})
	return s
}

func (s *spy) replaceCommit(next ent.Committer) ent.Committer {
	instead := s.nextCommit.Swap(nil)
	if instead == nil {
		return next
	}
	return ent.CommitFunc(func(ctx context.Context, tx *ent.Tx) error {
		return (*instead)(func() error { return next.Commit(ctx, tx) })
	})
}

// stall starts a write and holds it just before its commit, or just after. Resuming returns its verdict.
func (s *spy) stall(committed bool, write func() error) (resume func() string) {
	reached, resumed := make(chan struct{}), make(chan struct{})
	s.nextCommit.Store(new(func(commit func() error) error {
		commit = sync.OnceValue(commit)
		if committed {
			_ = commit() // The second call returns its error.
		}
		close(reached)
		<-resumed
		return commit()
	}))
	finish := begin(write)
	<-reached
	return func() string {
		close(resumed)
		return <-finish
	}
}

func begin(write func() error) <-chan string {
	finish := make(chan string, 1)
	go func() { finish <- verdict(write()) }()
	return finish
}

func errorOf[T any](_ T, err error) error { return err }

func TestConfirmationThatCommitsLateStillBeatsExpiry(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea, observer := w.product("TEA", 5), spyOn(w.a)
		raceWithConfirmation := func(expire func(held *reservations.Reservation) error) {
			held := w.hold(w.admin, tea)
			w.wait(ttl - time.Microsecond)
			resume := observer.stall(false, func() error { return errorOf(w.a.Reservations.Confirm(w.admin, held.NodeID())) })
			w.wait(time.Second)
			expiring := begin(func() error { return expire(held) })
			w.waitUntilBlockedOrDone(expiring)
			require.Empty(t, resume()+<-expiring)
		}

		raceWithConfirmation(func(*reservations.Reservation) error { return w.b.Reservations.Lapsing().Run(w.admin) })
		require.Equal(t, "4 0 1", w.counts(tea))

		var seen []*reservations.Reservation
		raceWithConfirmation(func(held *reservations.Reservation) error {
			seen = append(seen, held)
			return w.b.Reservations.BringUpToDate(w.admin, seen, make([]*groups.Group, len(seen)))
		})
		require.Equal(t, reservations.Confirmed, seen[0].Status, "nobody is shown an expiry that did not happen")
		require.Equal(t, "3 0 2", w.counts(tea))
	})
}

func TestLateConfirmationLosesWithNoWorker(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea := w.product("TEA", 5)
		held := w.hold(w.admin, tea)
		seat, err := w.a.Reservations.Join(w.admin, reservations.Joining{GroupBuyID: w.offer(tea, 2, time.Minute), IdempotencyKey: "seat"})
		require.NoError(t, err)
		group, err := w.b.Groups.ByID.Get(w.admin, seat.GroupID)
		require.NoError(t, err)

		w.wait(time.Minute)
		seen := []*groups.Group{group}
		require.NoError(t, w.b.Reservations.BringGroupsUpToDate(w.admin, seen))
		require.Equal(t, groups.Failed, seen[0].Status)
		w.wait(ttl - time.Minute)
		for late, want := range map[*reservations.Reservation]reservations.Status{held: reservations.Expired, seat: reservations.Released} {
			got, err := w.b.Reservations.Confirm(w.admin, late.NodeID())
			require.Equal(t, "CLOSED", verdict(err))
			require.Equal(t, want, got.Status)
		}
		require.Equal(t, "5 0 0", w.counts(tea))
	})
}

func TestPollerMissesNoChangeOfASlowTransaction(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea, rice, ann := w.product("TEA", 5), w.product("RICE", 5), w.signIn("ann")
		first, second := w.hold(w.admin, tea), w.hold(ann, rice)
		var cursor *string
		pollOneByOne := func() (reservationIDs []int64) {
			for {
				page, err := w.b.Reservations.Changed(w.admin, 1, cursor)
				require.NoError(t, err)
				if cursor = page.End; len(page.Items) == 0 {
					return reservationIDs
				}
				reservationIDs = append(reservationIDs, page.Items[0].ID)
			}
		}
		require.Len(t, pollOneByOne(), 2)

		// Confirmations share only the ledger's row. Two new reservations would also collide on their id.
		resume := spyOn(w.a).stall(false, func() error { return errorOf(w.a.Reservations.Confirm(w.admin, first.NodeID())) })
		overtaking := begin(func() error { return errorOf(w.b.Reservations.Confirm(w.admin, second.NodeID())) })
		w.waitUntilBlockedOrDone(overtaking)
		seenIDs := pollOneByOne()

		require.Empty(t, resume()+<-overtaking)
		require.Equal(t, []int64{first.ID, second.ID}, append(seenIDs, pollOneByOne()...))
	})
}

func TestPriceCannotChangeUnderAReservation(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea := w.product("TEA", 5)
		order := purchase(tea, 1)
		order.ExpectedTotal = new(w.a.Currency.Format(100))
		resume := spyOn(w.a).stall(false, func() error { return errorOf(w.a.Catalog.Save(w.admin, priced("TEA", "2"))) })
		reserving := begin(func() error { return errorOf(w.b.Reservations.Reserve(w.admin, order)) })
		w.waitUntilBlockedOrDone(reserving)

		require.Empty(t, resume())
		require.Equal(t, "CONFLICT", <-reserving)
	})
}

func TestRetryInvalidatesForAnAttemptThatStalled(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea := w.product("TEA", 5)
		order := purchase(tea, 1)
		require.Equal(t, "5 0 0", w.counts(tea))
		resume := spyOn(w.a).stall(true, func() error { return errorOf(w.a.Reservations.Reserve(w.admin, order)) })
		defer resume()

		require.NoError(t, errorOf(w.b.Reservations.Reserve(w.admin, order)))
		require.Equal(t, "4 1 0", w.counts(tea))
	})
}

func TestUnknownCommitIsNeitherRefusedNorRepeated(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea := w.product("TEA", 1)
		order := purchase(tea, 1)
		spyOn(w.a).nextCommit.Store(new(func(commit func() error) error { return errors.Join(commit(), errors.New("the reply was lost")) }))

		require.ErrorIs(t, errorOf(w.a.Reservations.Reserve(w.admin, order)), database.ErrCommitUnknown)
		found, err := w.b.Reservations.Reserve(w.admin, order)
		require.NoError(t, err)
		require.Equal(t, ids.Reservation.Format(1), found.NodeID())
		require.Equal(t, "0 1 0", w.counts(tea))
	})
}

func TestCrowdSharesItsTransactions(t *testing.T) {
	const buyers, units = 40, 31
	inEachWorld(t, func(t *testing.T, w *world) {
		tea := w.product("TEA", units)
		var crowd []context.Context
		for i := range buyers {
			crowd = append(crowd, w.signIn(fmt.Sprint("buyer", i)))
		}
		observer := spyOn(w.a)
		rush := func() (finish func() map[string]int) {
			var pending []<-chan string
			for _, buyer := range crowd {
				pending = append(pending, begin(func() error { return errorOf(w.a.Reservations.Reserve(buyer, purchase(tea, 1))) }))
			}
			return func() map[string]int {
				verdicts := map[string]int{}
				for _, p := range pending {
					verdicts[<-p]++
				}
				return verdicts
			}
		}

		resume := observer.stall(false, func() error { return errorOf(w.a.Reservations.Reserve(w.admin, purchase(tea, 1))) })
		alone := observer.queries.Load()
		finish := rush()
		w.waitUntil("every buyer is queued", func() bool { return w.a.Reservations.QueuedStepCount() == buyers })
		require.Empty(t, resume())
		require.Equal(t, map[string]int{"": units - 1, "OUT_OF_STOCK": buyers - units + 1}, finish())
		transactions := observer.ledgers.Load()
		require.EqualValues(t, 2, transactions, "the stalled transaction, and one for all the buyers")
		require.LessOrEqual(t, observer.queries.Load(), transactions*alone, "a batch reads what one buyer does")

		require.Equal(t, map[string]int{"OUT_OF_STOCK": buyers}, rush()())
		require.Equal(t, transactions, observer.ledgers.Load(), "a sold-out product costs no transaction")
	})
}
