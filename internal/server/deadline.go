package server

import (
	"net"
	"os"
	"sync"
	"time"

	"github.com/larder/larder/internal/inflight"
)

// A client that takes longer to accept one write loses its connection.
const writeTimeout = inflight.SendTimeout

// writeDeadline bounds each write of a connection, whether of an answer, an
// event or a frame. http.Server.WriteTimeout would set a timer for every
// request, and end every stream; this moves one at most once a second.
type writeDeadline struct{ renewAt time.Duration }

func (d *writeDeadline) extend(conn *net.TCPConn, now time.Duration) {
	if now >= d.renewAt {
		d.renewAt = now + time.Second
		_ = conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // The write itself reports a closed connection.
	}
}

// SetWriteDeadline does nothing: net/http would clear the deadline after each request.
func (*corkConn) SetWriteDeadline(time.Time) error { return nil }

// SetDeadline leaves the write deadline alone too.
func (c *corkConn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// readDeadline gives the socket its deadline only when there is a read to bound.
// net/http sets seven for each request, and each one would move a timer.
type readDeadline struct {
	sync.Mutex
	wanted, armed time.Time
	reading       bool

	// While waiting is set, a change of the deadline is sent to changed.
	waiting bool
	changed chan struct{}
	timer   *time.Timer
}

// While a handler runs, net/http reads one byte to learn whether the client hangs up. Most handlers
// are done within this time, and are spared that system call.
const hangUpDelay = 10 * time.Millisecond

// calledOff holds that read back, and reports whether net/http has cancelled it meanwhile.
func (d *readDeadline) calledOff() bool {
	d.Lock()
	defer d.Unlock()
	if d.wanted.IsZero() {
		if d.timer == nil {
			d.changed, d.timer = make(chan struct{}, 1), time.NewTimer(hangUpDelay)
		}
		d.timer.Reset(hangUpDelay)
		d.waiting = true
		d.Unlock()
		select {
		case <-d.changed:
		case <-d.timer.C:
		}
		d.Lock()
		d.waiting = false
	}
	return !d.wanted.IsZero() && time.Until(d.wanted) <= 0
}

// update needs the lock.
func (d *readDeadline) update(conn *net.TCPConn) {
	if d.reading && !d.armed.Equal(d.wanted) {
		d.armed = d.wanted
		_ = conn.SetReadDeadline(d.armed) // The read itself reports a closed connection.
	}
}

func (c *corkConn) SetReadDeadline(t time.Time) error {
	c.reads.Lock()
	defer c.reads.Unlock()
	if c.reads.wanted = t; c.reads.waiting {
		select {
		case c.reads.changed <- struct{}{}:
		default:
		}
	}
	c.reads.update(c.TCPConn)
	return nil
}

func (c *corkConn) Read(data []byte) (int, error) {
	if len(data) == 1 && c.reads.calledOff() {
		return 0, os.ErrDeadlineExceeded
	}
	c.setReading(true)
	defer c.setReading(false)
	return c.TCPConn.Read(data)
}

func (c *corkConn) setReading(reading bool) {
	c.reads.Lock()
	defer c.reads.Unlock()
	c.reads.reading = reading
	c.reads.update(c.TCPConn)
}
