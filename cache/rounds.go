package cache

import "sync/atomic"

// rounds shares one piece of work, done over and over by one goroutine, between
// everyone who needs a run that begins after they asked. A run already under way
// will not do: it may have missed a write that they have since heard acknowledged.
type rounds struct {
	next   atomic.Pointer[round]
	wanted chan struct{}
}

// round is one run. Its error may be read once done is closed.
type round struct {
	requested atomic.Bool
	done      chan struct{}
	err       error
}

func newRounds() *rounds {
	r := &rounds{wanted: make(chan struct{}, 1)}
	r.begin()
	return r
}

// join returns a round that has not begun, and sees to it that it will.
func (rs *rounds) join() *round {
	r := rs.next.Load()
	if !r.requested.Load() && r.requested.CompareAndSwap(false, true) {
		rs.wanted <- struct{}{} // Never blocks: each round sends once, and is replaced only after that is received.
	}
	return r
}

// begin returns the round that was wanted. Later callers join the next.
func (rs *rounds) begin() *round { return rs.next.Swap(&round{done: make(chan struct{})}) }

// close fails the present and every later join.
func (rs *rounds) close() { rs.next.Load().end(ErrClosed) }

func (r *round) end(err error) {
	r.err = err
	close(r.done)
}
