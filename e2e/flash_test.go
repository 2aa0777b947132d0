package e2e

import (
	"errors"
	"flag"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

var flashBuyers = flag.Int("flash.buyers", 600, "buyers in the flash sale, for a tenth as many units")

// sale is a crowd's attempts on one product.
type sale struct {
	servers []client
	// unanswered counts the attempts whose outcome the buyer never learnt.
	held, unanswered atomic.Int64
}

// attempt sends one order to each server in turn until it is answered, and returns its reservation, or "" if sold out.
func (s *sale) attempt(buyer client, first int, order obj) (string, error) {
	for server, deadline := first, time.Now().Add(patience); ; server++ {
		data, err := buyer.via(s.servers[server%len(s.servers)]).try(reserveStock, order)
		switch p, answered := errors.AsType[problem](err); {
		case err == nil:
			return data.text("reservation.id"), nil
		case p.summary == "OUT_OF_STOCK input.lines.0.quantity":
			return "", nil
		case (answered && p.summary != "UNAVAILABLE") || time.Now().After(deadline):
			return "", err
		}
		s.unanswered.Add(1)
	}
}

func TestFlashSale(t *testing.T) {
	const connections = 96
	buyers, units := *flashBuyers, *flashBuyers/10
	everywhere(t, func(t *testing.T, s site) {
		s = s.with("LARDER_RATE_LIMIT=off", "LARDER_RESERVATION_TTL=1h")
		doomed := s.larder("serve")
		sale := &sale{servers: []client{s.serve(), doomed.guest(), s.serve()}}
		admin, redis := s.admin(sale.servers[0]), s.keyspace()
		wok := admin.product("WOK", units, nil)

		crowd, reservations := make([]client, buyers), make([]string, buyers)
		inCrowd := func(act func(i int) error) {
			var acting errgroup.Group
			acting.SetLimit(connections)
			for i := range crowd {
				acting.Go(func() error { return act(i) })
			}
			require.NoError(t, acting.Wait())
		}
		inCrowd(func(i int) error {
			session, err := admin.try(signInAs, obj{"handle": fmt.Sprint("buyer", i)})
			crowd[i] = admin.as(session.text("token"))
			return err
		})

		flush := func() {
			names, err := redis.names(t.Context(), "*")
			assert.NoError(t, err)
			pipe := redis.Pipeline()
			for _, name := range names {
				pipe.Unlink(t.Context(), name)
			}
			_, err = pipe.Exec(t.Context())
			assert.NoError(t, err)
		}
		var faults sync.WaitGroup
		order := keyed(lines(line(wok, 1))) // Each buyer's keys are their own.
		inCrowd(func(i int) (err error) {
			if reservations[i], err = sale.attempt(crowd[i], i, order); reservations[i] == "" {
				return err
			}
			switch sale.held.Add(1) {
			case int64(units / 4):
				faults.Go(doomed.kill)
			case int64(units / 2):
				faults.Go(flush)
			}
			return nil
		})
		faults.Wait()
		inCrowd(func(i int) error {
			again, err := sale.attempt(crowd[i], i+2, order)
			if err == nil && again != reservations[i] {
				err = fmt.Errorf("buyer %d was told %q, and on a retry %q", i, reservations[i], again)
			}
			return err
		})

		acknowledged := map[string]string{}
		for i, id := range reservations {
			if id != "" {
				acknowledged[id] = fmt.Sprint("buyer", i, " HELD")
			}
		}
		stored := map[string]string{}
		for after := any(nil); ; {
			page := admin.do(`query($after: String) { changedReservations(first: 100, after: $after) {
				nodes { id status buyer { handle } } pageInfo { endCursor hasNextPage } } }`, obj{"after": after}).at("changedReservations")
			for _, r := range page.each("nodes") {
				stored[r.text("id")] = r.row("buyer.handle", "status")
			}
			if after = page.text("pageInfo.endCursor"); page.text("pageInfo.hasNextPage") == "false" {
				break
			}
		}
		assert.EqualValues(t, units, sale.held.Load())
		assert.Len(t, stored, units)
		assert.Equal(t, acknowledged, stored)
		for _, survivor := range []client{sale.servers[0], sale.servers[2]} {
			reaches(t, fmt.Sprint(0, units, 0), func() string { return admin.via(survivor).counts(wok) })
		}
		assert.Positive(t, sale.unanswered.Load())
		t.Logf("%d buyers, %d units held, %d attempts unanswered and retried", buyers, len(stored), sale.unanswered.Load())
	})
}
