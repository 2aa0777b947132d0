package reservations_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/redisconn"
)

type publisher func(bodies [][]byte) error

func (p publisher) Publish(_ context.Context, bodies [][]byte) error { return p(bodies) }

func TestEachChangeIsAnnouncedOnceTheBrokerIsBack(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		held := w.hold(w.admin, w.product("TEA", 5))
		require.NoError(t, errorOf(w.a.Reservations.Confirm(w.admin, held.NodeID())))
		require.NoError(t, errorOf(w.a.Reservations.Release(w.admin, held.NodeID())))
		var heard []string
		up := w.b.Reservations.Announcing(publisher(func(bodies [][]byte) error {
			for _, body := range bodies {
				heard = append(heard, string(body))
			}
			return nil
		}))
		down := w.b.Reservations.Announcing(publisher(func([][]byte) error { return errors.ErrUnsupported }))
		none := w.b.Reservations.Announcing(nil)

		require.ErrorIs(t, down.Run(w.admin), errors.ErrUnsupported)
		require.NoError(t, errors.Join(none.Run(w.admin), up.Run(w.admin), up.Run(w.admin)))
		const format = `{"change":%d,"reservationId":"reservation_1","status":%q,"previousStatus":%s,"at":%q}`
		want := []string{
			fmt.Sprintf(format, 1, "HELD", "null", w.now()), fmt.Sprintf(format, 2, "CONFIRMED", `"HELD"`, w.now()),
			fmt.Sprintf(format, 3, "RELEASED", `"CONFIRMED"`, w.now()),
		}
		require.Equal(t, want, heard)

		w.hold(w.admin, held.Lines[0].SkuID)
		w.wait(2 * time.Hour)
		require.NoError(t, errors.Join(none.Run(w.admin), up.Run(w.admin)))
		require.Equal(t, want, heard, "with no broker, changes do not pile up")
	})
}

func TestWorkerExpiresHoldsWhileRedisIsDown(t *testing.T) {
	inEachWorld(t, func(t *testing.T, w *world) {
		tea := w.product("TEA", 5)
		w.hold(w.admin, tea)
		redis, err := redisconn.StartEmbedded()
		require.NoError(t, err)
		cutOff := w.engines
		cutOff.RedisURL = redis.URL
		s := cutOff.Shop(t)
		redis.Close()

		w.wait(ttl)
		ctx, stop := context.WithCancel(w.admin)
		stopped := begin(func() error { s.Worker(nil).Run(ctx); return nil })
		defer func() { stop(); <-stopped }()
		require.Eventually(t, func() bool {
			row, err := s.DB.Read.Stock.Get(ctx, tea)
			return err == nil && row.Available == 5
		}, time.Minute, 20*time.Millisecond)
	})
}
