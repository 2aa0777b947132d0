package server

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/larder/larder/internal/inflight"
)

const (
	// A longer write is split, so that its progress can be seen.
	chunkBytes = 128 << 10
	// How far a write may fall behind the rate that would finish it within writeTimeout.
	stallTimeout = time.Second
	// How far ahead it may get. A client's window opens in bursts, so a steady reader needs some.
	maxCredit = 3 * time.Second
	// A longer write does not fit in the kernel's buffers, and is paced by the client.
	pacedBytes = 1 << 20
)

var clockOrigin = time.Now()

// readClock returns monotonic time that fits an atomic integer.
func readClock() time.Duration { return time.Since(clockOrigin) }

// writeProgress tells other goroutines whether a connection's current write has stalled.
type writeProgress struct {
	// stallsAt is a time from readClock, or 0 between writes.
	stallsAt atomic.Int64
}

func (p *writeProgress) begin(now time.Duration) { p.stallsAt.Store(int64(now + stallTimeout)) }
func (p *writeProgress) end()                    { p.stallsAt.Store(0) }

// advance credits a chunk with its share of writeTimeout. The credit is capped, since the kernel
// accepts the first chunks whether or not the client reads, and so is the debt, so that a client can recover.
func (p *writeProgress) advance(writtenBytes, totalBytes int) {
	now, credit := readClock(), writeTimeout*time.Duration(writtenBytes)/time.Duration(totalBytes)
	stallsAt := max(time.Duration(p.stallsAt.Load()), now-stallTimeout) + credit
	p.stallsAt.Store(int64(min(stallsAt, now+maxCredit)))
}

func (p *writeProgress) isStalled() bool {
	stallsAt := time.Duration(p.stallsAt.Load())
	return stallsAt != 0 && readClock() > stallsAt
}

// IsStalled implements [inflight.Conn].
func (c *corkConn) IsStalled() bool { return c.progress.isStalled() }

// Abort implements [inflight.Conn]. It resets the connection, which also frees the kernel's send buffer.
func (c *corkConn) Abort() {
	_ = c.SetLinger(0) // Both fail only if the connection is closed already.
	_ = c.Close()
}

// connOf returns nil for a request that did not come through [Serve].
func connOf(r *http.Request) inflight.Conn {
	conn, _ := r.Context().Value(connKey{}).(inflight.Conn)
	return conn
}
