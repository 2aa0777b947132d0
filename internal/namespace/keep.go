package namespace

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	renewInterval = leaseLifetime / 4
	// While a dump is loading, the settings are briefly empty, and a row inserted then would make the load fail.
	rewriteDelay = time.Second
)

// Keep holds the claim until ctx ends, or returns [ErrSplitCache] or [ErrSuperseded] when it finds it lost.
func (c *Claim) Keep(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	var loops sync.WaitGroup
	loops.Go(func() { stop(c.keepHeartbeat(ctx)) })
	loops.Go(func() { stop(c.keepPresence(ctx)) })
	loops.Wait()
	c.updateLease(context.WithoutCancel(ctx), 0) // The next process need not wait for it to expire.
	return errors.Join(context.Cause(ctx), c.presence.Close())
}

func (c *Claim) keepHeartbeat(ctx context.Context) error {
	var missing durationTracker
	for sleep(ctx, heartbeatInterval) {
		if c.isTrusted.Load() {
			_ = c.writeHeartbeat(ctx) // The cache reports a Redis that is down.
		} else if heartbeat, err := c.readHeartbeat(ctx); heartbeat != heartbeatMissing {
			c.isTrusted.Store(true)
		} else if missing.update(err == nil) > conflictTimeout {
			return ErrSplitCache
		}
	}
	return nil
}

// keepPresence holds the lock or waits for it, so that it is held for as long as any process runs.
func (c *Claim) keepPresence(ctx context.Context) error {
	var contested, overwritten durationTracker
	for ctx.Err() == nil {
		isHolder, lockErr := c.presence.Hold(ctx, time.Second)
		serverID, isReadOnly := c.db.Server()
		if isHolder = isHolder && !isReadOnly; isHolder {
			c.isTrusted.Store(true)
		} else if other := c.updateLease(ctx, 0); isReadOnly && other != "" && other != digest(serverID) {
			c.db.Fence(serverID)
		}
		if contested.update(isHolder && c.isLeaseContested(ctx)) > conflictTimeout && c.fork(ctx) == nil {
			return ErrSuperseded
		}

		stored, err := readRecord(ctx, c.db)
		switch age := overwritten.update(err == nil && !c.matches(stored)); {
		case err != nil || isReadOnly:
		case stored.previous == c.Namespace || (!isHolder && age > conflictTimeout):
			return ErrSuperseded
		case isHolder && (age > rewriteDelay || (c.matches(stored) && stored.location != locationOf(c.db))):
			_ = c.rewriteRecord(ctx) // The next iteration tries again.
		}
		if isHolder || isReadOnly || lockErr != nil {
			sleep(ctx, renewInterval)
		}
	}
	return nil
}

func (c *Claim) matches(r record) bool { return r.namespace == c.Namespace && r.lineage == c.Lineage }

// rewriteRecord follows a failover, or the load of a dump that has another record.
func (c *Claim) rewriteRecord(ctx context.Context) error {
	return updateRecord(ctx, c.db, func(r *record) error {
		if !c.matches(*r) {
			*r = record{namespace: c.Namespace, lineage: c.Lineage}
			c.db.AdvanceEpoch()
		}
		r.location = locationOf(c.db)
		return nil
	})
}

// fork leaves the namespace and the lineage to the database that has the lease.
func (c *Claim) fork(ctx context.Context) error {
	return updateRecord(ctx, c.db, func(r *record) error {
		r.forkLineage(locationOf(c.db), "")
		r.replaceNamespace()
		return nil
	})
}

// durationTracker measures how long a condition has been true at every observation.
type durationTracker struct{ since time.Time }

func (d *durationTracker) update(isTrue bool) time.Duration {
	if !isTrue {
		d.since = time.Time{}
		return 0
	}
	if d.since.IsZero() {
		d.since = time.Now()
	}
	return time.Since(d.since)
}

// sleep reports whether ctx outlasted the delay.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
