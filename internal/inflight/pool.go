package inflight

import (
	"slices"
	"time"

	"github.com/larder/larder/internal/gate"
)

// Everything in this file needs the limiter's lock.

type pool struct {
	limitBytes, usedBytes int
	// oversized is the one allocation that may take usedBytes past limitBytes.
	oversized *allocation
	// waiters is in order of priority: required ones oldest first; queries newest first, so that a new
	// request does not wait out a flood that came before it; and low-priority ones oldest first.
	waiters    []*waiter
	maxWaiters int
}

type allocation struct {
	pool     *pool
	bytes    int
	body     *byte // nil in a build pool
	refCount int
}

// request asks for a reservation's whole new size, and not for an increment.
type request struct {
	pool  *pool
	bytes int
	body  *byte
}

type waiter struct {
	request
	reservation *Reservation
	result      chan error
}

// tryAllocate replaces the reservation's allocation, if the request fits.
func (l *Limiter) tryAllocate(r *Reservation, request request) bool {
	a := l.bodies[request.body]
	if a == nil {
		p, old := request.pool, r.allocation
		addedBytes, mayExceed := request.bytes, p.oversized == nil
		if old != nil && old.pool == p && old.refCount == 1 {
			addedBytes, mayExceed = addedBytes-old.bytes, mayExceed || p.oversized == old
		}
		if addedBytes > 0 && p.usedBytes+addedBytes > p.limitBytes && !mayExceed {
			return false
		}
		// In a build pool, the first waiter to get memory also gets the right to go on growing.
		// Otherwise an older one would take that right, and overtake it at its next request.
		keepsGrowing := request.body == nil && ((old != nil && p.oversized == old) || (p.oversized == nil && len(p.waiters) > 0 && p.waiters[0].reservation == r))
		l.free(r)
		a = &allocation{pool: p, bytes: request.bytes, body: request.body}
		l.usedBytes.Add(int64(a.bytes))
		if p.usedBytes += a.bytes; (p.usedBytes > p.limitBytes || keepsGrowing) && p.oversized == nil {
			p.oversized = a
		}
	}
	a.refCount++
	l.free(r)
	if r.allocation = a; a.body != nil {
		l.bodies[a.body] = a
		l.trackSender(r)
	}
	return true
}

func (l *Limiter) trackSender(r *Reservation) {
	if r.conn != nil {
		l.senders[r], r.sendingSince = struct{}{}, time.Now()
	}
}

func (l *Limiter) free(r *Reservation) {
	a := r.allocation
	if a == nil {
		return
	}
	r.allocation = nil
	delete(l.senders, r)
	if a.refCount--; a.refCount > 0 {
		return
	}
	delete(l.bodies, a.body)
	l.usedBytes.Add(-int64(a.bytes))
	if a.pool.usedBytes -= a.bytes; a.pool.oversized == a {
		a.pool.oversized = nil
	}
}

// wakeWaiters starts with the last pool, since each grant frees memory in an earlier one.
func (l *Limiter) wakeWaiters() {
	for i := poolCount - 1; i >= 0; i-- {
		p := &l.pools[i]
		p.waiters = slices.DeleteFunc(p.waiters, func(w *waiter) bool {
			granted := l.tryAllocate(w.reservation, w.request)
			if granted {
				w.result <- nil
			}
			return granted
		})
	}
}

// enqueue sheds the waiter with the lowest priority if the queue is full.
func (p *pool) enqueue(w *waiter) {
	index := slices.IndexFunc(p.waiters, func(other *waiter) bool { return w.reservation.precedes(other.reservation) })
	if index < 0 {
		index = len(p.waiters)
	}
	p.waiters = slices.Insert(p.waiters, index, w)
	if last := p.waiters[len(p.waiters)-1]; len(p.waiters) > p.maxWaiters && !last.reservation.isRequired() {
		p.fail(last, gate.ErrBusy)
	}
}

func (r *Reservation) precedes(other *Reservation) bool {
	switch {
	case r.isRequired() != other.isRequired():
		return r.isRequired()
	case r.LowPriority != other.LowPriority:
		return other.LowPriority
	case r.isRequired() || r.LowPriority:
		return r.waitingSince.Before(other.waitingSince)
	default:
		return !r.waitingSince.Before(other.waitingSince)
	}
}

// fail does nothing if the waiter already has its result.
func (p *pool) fail(w *waiter, err error) {
	if index := slices.Index(p.waiters, w); index >= 0 {
		p.waiters = slices.Delete(p.waiters, index, index+1)
		w.result <- err
	}
}
