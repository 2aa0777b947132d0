//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

const restartsName = "restarts"

// disruptions are the drill's faults. The restarts are no outage, so the checker lets them excuse nothing.
var disruptions = []fault{{name: "failover", inject: failOver}, {name: "reshard", inject: reshard}, {name: restartsName, inject: restartInTurn}}

// disruptDrill runs the checked workload among the crowd.
func disruptDrill(r *rig) {
	chosen := slices.DeleteFunc(slices.Clone(disruptions), func(f fault) bool { return *only != "" && !f.isNamed() })
	require.NotEmpty(r.t, chosen, "disrupt has none of the faults %q", *only)
	s := r.open(r.large).warm()
	c := newCrowd(s)
	stopBalancer, stopCrowd := s.balance(), c.start(*readRate)

	var rows []row
	period := "no fault"
	endPeriod := func() {
		o := c.period()
		if rows = append(rows, o.row(period)); period == restartsName {
			o.expectNoFailures(r.t, period)
		} else if o.failed > 0 {
			r.t.Logf("%s: the first failure was: %v", period, o.firstFailure)
		}
	}
	for i, f := range chosen {
		chosen[i].inject = func(r *trial) {
			endPeriod()
			period = f.name
			if f.inject(r); i == len(chosen)-1 { // The servers are about to be killed.
				stopCrowd()
				stopBalancer()
				endPeriod()
			}
		}
	}
	verdict := s.endure(chosen)
	for _, server := range s.servers {
		server.restart()
	}

	printTable("The browse load under disruption", outcomesHead, rows...)
	fmt.Printf("\n### The checked load under disruption\n\n%s", verdict.report())
	verdict.expectNoViolations(r.t)
}

func failOver(r *trial) {
	victim := r.somePrimary()
	r.redisOutage(func() {
		r.load.stir()
		r.depose(victim)
	}, victim.startEmpty)
}

func restartInTurn(r *trial) {
	var rows []row
	r.load.stir()
	for i, server := range r.servers {
		began := time.Now()
		server.terminate()
		exited := time.Since(began)
		server.restart()
		await(r.t, "the balancer to take a server back", func() error {
			if server.unready.Load() {
				return errors.New("it is still out")
			}
			return nil
		})
		rows = append(rows, row{i, exited, time.Since(began)})
		time.Sleep(time.Second) // The next server stops with this one under load.
	}
	printTable("Restarts", row{"Server", "SIGTERM to exit", "SIGTERM to taking requests again"}, rows...)
}

// balance routes clients as a load balancer would that follows /readyz, and knows nothing else.
func (s *site) balance() (stop func()) {
	const probesPerSecond = 4
	ctx, cancel := context.WithCancel(s.t.Context())
	var probes sync.WaitGroup
	for _, server := range s.servers {
		probes.Go(func() {
			for range turns(ctx, 0, 1, probesPerSecond) {
				status, _, err := get(s.t.Context(), server.guest.origin+"/readyz")
				server.unready.Store(err != nil || status != http.StatusOK)
			}
			server.unready.Store(false)
		})
	}
	return func() {
		cancel()
		probes.Wait()
	}
}
