// Package inflight bounds the memory of responses that are being built or sent.
//
// A response reserves memory in a build pool as it grows, and moves to a send
// pool before it is written. Each phase has one pool for medium responses and
// one for large ones, so that large responses cannot starve the rest. A small
// response reserves nothing and takes no lock.
//
// A reservation only moves forward through the pools, and each pool lets one
// reservation exceed its limit, so waiting cannot deadlock and a response of
// any size can be sent.
package inflight

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/larder/larder/internal/buffers"
)

const (
	// SendTimeout is how long a client has to accept a response.
	SendTimeout = 20 * time.Second
	// A waiter outlasts every reservation that was being sent when it arrived.
	waitTimeout = SendTimeout + time.Second

	// A response is built from fragments and a buffer, which are each about its size.
	maxSmallBuildBytes = 2 * buffers.SmallBytes
	maxMediumBytes     = 512 << 10
	// The pools are sized as if the budget were at least this.
	minBudgetBytes = 64 << 20

	maxMediumWaiters                                = 1024
	maxRequiredWaiters, maxRequiredWaitersPerClient = 1024, 16
	evictionInterval                                = 100 * time.Millisecond
)

// The pools, in the order in which a reservation may pass through them.
const (
	mediumBuild = iota
	largeBuild
	mediumSend
	largeSend
	poolCount
)

// Conn is the connection that a response is written to.
type Conn interface {
	// IsStalled reports whether a write is blocked on a client that has stopped reading, or reads too slowly to finish.
	IsStalled() bool
	// Abort closes the connection, which fails any write.
	Abort()
}

// Limiter accounts for one server's responses.
type Limiter struct {
	mu    sync.Mutex
	pools [poolCount]pool
	// bodies finds an allocation by its first byte, so that a cached body counts once however many clients receive it.
	bodies            map[*byte]*allocation
	senders           map[*Reservation]struct{}
	evictionScheduled bool
	// requiredByClient counts the required waiters of each client that has any.
	requiredByClient map[any]int

	usedBytes, requiredWaiters, abortCount atomic.Int64

	reportMu      sync.Mutex
	reportedBytes atomic.Int64
	reportStep    int64
	reportUsage   func(bytes int64)
}

// NewLimiter returns a limiter whose pools add up to three quarters of budgetBytes.
// It calls reportUsage with the bytes in use whenever they have changed by a thirty-second of that budget.
func NewLimiter(budgetBytes int64, reportUsage func(bytes int64)) *Limiter {
	eighth := int(max(budgetBytes, minBudgetBytes) / 8)
	// Waiters for largeBuild hold memory in mediumBuild, and must leave a quarter of that free.
	maxLargeWaiters := 2 * eighth * 3 / 4 / maxMediumBytes
	return &Limiter{
		pools: [poolCount]pool{
			mediumBuild: {limitBytes: 2 * eighth, maxWaiters: maxMediumWaiters},
			largeBuild:  {limitBytes: eighth, maxWaiters: maxLargeWaiters},
			mediumSend:  {limitBytes: eighth, maxWaiters: maxMediumWaiters},
			largeSend:   {limitBytes: 2 * eighth, maxWaiters: maxLargeWaiters},
		},
		bodies: map[*byte]*allocation{}, senders: map[*Reservation]struct{}{}, requiredByClient: map[any]int{},
		reportStep: int64(eighth / 4), reportUsage: reportUsage,
	}
}

// UsedBytes is the memory that responses have reserved.
func (l *Limiter) UsedBytes() int64 { return l.usedBytes.Load() }

// AbortCount is the number of responses whose stalled connections were closed to free memory.
func (l *Limiter) AbortCount() int64 { return l.abortCount.Load() }

// unlock reports the usage only after it has released the lock, since the cache may then evict many entries.
func (l *Limiter) unlock() {
	l.mu.Unlock()
	if change := l.UsedBytes() - l.reportedBytes.Load(); change < l.reportStep && -change < l.reportStep {
		return
	}
	l.reportMu.Lock()
	defer l.reportMu.Unlock()
	for {
		bytes := l.UsedBytes() / l.reportStep * l.reportStep
		if l.reportedBytes.Swap(bytes) == bytes {
			return
		}
		l.reportUsage(bytes)
	}
}

// scheduleEviction needs the lock.
func (l *Limiter) scheduleEviction(delay time.Duration) {
	if !l.evictionScheduled && len(l.pools[mediumSend].waiters)+len(l.pools[largeSend].waiters) > 0 {
		l.evictionScheduled = true
		time.AfterFunc(delay, l.evictStalled)
	}
}

// evictStalled closes the stalled connections of each pool that has waiters. Their handlers then release the memory.
func (l *Limiter) evictStalled() {
	var stalled []Conn
	l.mu.Lock()
	for r := range l.senders {
		// One WebSocket can queue many events, each of which is written in time.
		if len(r.allocation.pool.waiters) > 0 && (r.conn.IsStalled() || time.Since(r.sendingSince) > SendTimeout) {
			stalled = append(stalled, r.conn)
			delete(l.senders, r)
		}
	}
	l.evictionScheduled = false
	l.scheduleEviction(evictionInterval)
	l.mu.Unlock()
	l.abortCount.Add(int64(len(stalled)))
	for _, conn := range stalled {
		conn.Abort()
	}
}
