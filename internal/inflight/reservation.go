package inflight

import (
	"context"
	"slices"
	"time"

	"github.com/larder/larder/internal/buffers"
	"github.com/larder/larder/internal/gate"
)

// Reservation is the memory of one response. It is not for concurrent use, and must not be copied once used.
type Reservation struct {
	// LowPriority is for an event, which is retried if it is shed, and so must not displace a query.
	LowPriority bool
	// MaxSmallBytes is the largest body that is sent without reserving memory.
	MaxSmallBytes int

	limiter *Limiter
	// requiredBy is the client that was given to [Reservation.Require], or nil.
	requiredBy any
	// buildBytes is how much the response can use before Grow has to take the lock.
	buildBytes   int
	gates        [2]*gate.Gate
	waitingSince time.Time

	// The limiter's lock guards writes to these.
	allocation   *allocation
	conn         Conn
	sendingSince time.Time
}

// NewReservation returns an empty reservation.
func (l *Limiter) NewReservation() Reservation {
	return Reservation{limiter: l, MaxSmallBytes: buffers.SmallBytes, buildBytes: maxSmallBuildBytes}
}

// Require is for the response to a mutation, which then waits without a timeout and is never shed. Call it
// before the mutation runs: it returns [gate.ErrBusy] if the client, or all clients, have too many waiting.
func (r *Reservation) Require(client any) error {
	l := r.limiter
	if total := l.requiredWaiters.Load(); total >= maxRequiredWaitersPerClient {
		l.mu.Lock()
		defer l.mu.Unlock()
		if total >= maxRequiredWaiters || l.requiredByClient[client] >= maxRequiredWaitersPerClient {
			return gate.ErrBusy
		}
	}
	r.requiredBy = client
	return nil
}

func (r *Reservation) isRequired() bool { return r.requiredBy != nil }

func (l *Limiter) countRequiredWaiter(client any, change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.requiredWaiters.Add(int64(change))
	if l.requiredByClient[client] += change; l.requiredByClient[client] == 0 {
		delete(l.requiredByClient, client)
	}
}

// EnterGate enters one of at most two gates, until [Reservation.LeaveGate] or
// until the reservation has to wait for memory. A waiter that kept its slot would block small requests.
func (r *Reservation) EnterGate(ctx context.Context, g *gate.Gate) error {
	err := g.Enter(ctx)
	if err == nil {
		r.gates[slices.Index(r.gates[:], nil)] = g
	}
	return err
}

// LeaveGate does nothing if the reservation is not in the gate.
func (r *Reservation) LeaveGate(g *gate.Gate) {
	if index := slices.Index(r.gates[:], g); index >= 0 && g != nil {
		r.gates[index] = nil
		g.Leave()
	}
}

// Grow waits until totalBytes are reserved for building the response.
func (r *Reservation) Grow(ctx context.Context, totalBytes int) error {
	if totalBytes <= r.buildBytes {
		return nil
	}
	return r.growAllocation(ctx, totalBytes)
}

func (r *Reservation) growAllocation(ctx context.Context, totalBytes int) error {
	// Reserving an eighth more makes the number of calls logarithmic.
	request := request{pool: &r.limiter.pools[largeBuild], bytes: totalBytes + totalBytes/8}
	if totalBytes <= maxMediumBytes {
		request.pool, request.bytes = &r.limiter.pools[mediumBuild], min(request.bytes, maxMediumBytes)
	}
	err := r.acquire(ctx, request)
	if err == nil {
		r.buildBytes = request.bytes
	}
	return err
}

// ReserveBody waits until the capacity of body is reserved for sending, in place of what was reserved before.
func (r *Reservation) ReserveBody(ctx context.Context, body []byte) error {
	if cap(body) <= r.MaxSmallBytes {
		r.Release()
		return nil
	}
	return r.acquire(ctx, r.newSendRequest(body))
}

// TryReserveBody is [Reservation.ReserveBody] without waiting. If it fails, the reservation is unchanged.
func (r *Reservation) TryReserveBody(body []byte) bool {
	if cap(body) <= r.MaxSmallBytes {
		r.Release()
		return true
	}
	l := r.limiter
	l.mu.Lock()
	defer l.unlock()
	return r.tryAcquire(r.newSendRequest(body))
}

func (r *Reservation) newSendRequest(body []byte) request {
	index := mediumSend
	if cap(body) > maxMediumBytes {
		index = largeSend
	}
	return request{&r.limiter.pools[index], cap(body), &body[:1][0]}
}

// tryAcquire needs the limiter's lock.
func (r *Reservation) tryAcquire(request request) bool {
	freesMemory := r.allocation != nil
	granted := r.limiter.tryAllocate(r, request)
	if granted && freesMemory {
		r.limiter.wakeWaiters()
	}
	return granted
}

func (r *Reservation) acquire(ctx context.Context, request request) error {
	l := r.limiter
	l.mu.Lock()
	if r.tryAcquire(request) {
		l.unlock()
		return nil
	}
	if r.waitingSince.IsZero() {
		r.waitingSince = time.Now()
	}
	w := &waiter{request, r, make(chan error, 1)}
	request.pool.enqueue(w)
	l.scheduleEviction(0)
	l.unlock()
	for _, g := range r.gates {
		r.LeaveGate(g)
	}

	var timeout <-chan time.Time
	if r.isRequired() {
		ctx = context.WithoutCancel(ctx) // A client that has closed only its sending side still reads the response.
		l.countRequiredWaiter(r.requiredBy, +1)
		defer l.countRequiredWaiter(r.requiredBy, -1)
	} else {
		timeout = time.After(waitTimeout - time.Since(r.waitingSince))
	}
	var err error
	select {
	case err = <-w.result:
		return err
	case <-timeout:
		err = gate.ErrBusy
	case <-ctx.Done():
		err = ctx.Err()
	}
	l.mu.Lock()
	request.pool.fail(w, err)
	l.unlock()
	return <-w.result
}

// SetConn names the connection to close if the response stalls while others wait for its memory. Either may be nil.
func (r *Reservation) SetConn(conn Conn) {
	if r == nil {
		return
	}
	if r.allocation == nil {
		r.conn = conn
		return
	}
	r.limiter.mu.Lock()
	defer r.limiter.mu.Unlock()
	r.conn = conn
	r.limiter.trackSender(r)
}

// Release frees the memory, after which the reservation can be used for another response. It accepts nil.
func (r *Reservation) Release() {
	if r == nil {
		return
	}
	if r.allocation != nil {
		l := r.limiter
		l.mu.Lock()
		l.free(r)
		l.wakeWaiters()
		l.unlock()
	}
	r.buildBytes, r.waitingSince = maxSmallBuildBytes, time.Time{}
}
