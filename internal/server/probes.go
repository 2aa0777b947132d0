package server

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
)

// Probes is what the requests for /readyz on all of a process's addresses share: their count, and the check in progress.
type Probes struct {
	atomic.Int64
	checks singleflight.Group
}

// Coalesce returns a check that joins the one in progress, if there is one, so that
// any number of probes use one connection. Every check of one Probes must be equivalent.
func (p *Probes) Coalesce(check Readiness) Readiness {
	return func(ctx context.Context) error {
		results := p.checks.DoChan("", func() (any, error) {
			// The probe that started the check may disconnect while others wait for it.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readyTimeout)
			defer cancel()
			return nil, check(ctx)
		})
		select {
		case result := <-results:
			return result.Err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
