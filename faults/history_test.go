//go:build linux

package faults

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// No site has more servers than the faults use.
const servers, everyServer = 3, -1

// moment is the time since a history began.
type moment = time.Duration

type action string

const (
	read  action = "read"
	write action = "write"
	// commit is a write that was seen to commit, although its writer was never told.
	commit action = "commit"
	// inspect is a read of MySQL alone, once everything else is over.
	inspect action = "inspect"
)

// op is one request and its outcome. Every key holds a number that starts at 0, and that each write raises by one.
type op struct {
	Action     action
	Key, View  string
	Server     int
	Start, End moment
	Value      int
	// Stale is the answer's own mark.
	Stale bool
	Err   error
	// Private is set for carts and tokens, and Quiet for keys that only faults write, which are therefore cached.
	Private, Quiet bool
	// Fault is the latest to have begun.
	Fault string
}

func (o op) took() time.Duration { return o.End - o.Start }

func (o op) String() string {
	outcome := fmt.Sprint(o.Value)
	if o.Err != nil {
		outcome = o.Err.Error()
	} else if o.Stale {
		outcome += ", marked stale"
	}
	return fmt.Sprintf("%.3f–%.3f s, %s: %s %s (%s) on server %d: %s", o.Start.Seconds(), o.End.Seconds(), o.Fault, o.Action, o.Key, o.View, o.Server, outcome)
}

// nonsense is an answer that no state of its key explains.
type nonsense string

func (n nonsense) Error() string { return string(n) }

type harm string

const (
	redisFailed   harm = "Redis failed"
	mysqlDown     harm = "MySQL down"
	mysqlSwitched harm = "MySQL switched over"
	serverKilled  harm = "server killed"
	serverFrozen  harm = "server frozen"
	// machinePaused is no fault of the test's making. To Larder it looks like a Redis that has frozen.
	machinePaused harm = "machine paused"
)

// outage is a time during which something was broken, for one server or for all.
type outage struct {
	Harm   harm
	Server int
	// The repair starts at Repair and is done at Healed.
	Begin, Repair, Healed moment
}

// history is what happened. It may be read once nothing records any more.
type history struct {
	began time.Time

	mu      sync.Mutex
	fault   string
	ops     []op
	outages []outage
}

func newHistory() *history { return &history{began: time.Now(), fault: "no fault"} }

func (h *history) now() moment { return time.Since(h.began) }

func (h *history) begin(fault string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fault = fault
}

// record notes an op that has just ended.
func (h *history) record(o op) {
	o.End = h.now()
	h.mu.Lock()
	defer h.mu.Unlock()
	o.Fault = h.fault
	h.ops = append(h.ops, o)
}

// outage runs the two halves of an outage, and notes it.
func (h *history) outage(harm harm, server int, damage, repair func()) {
	o := outage{Harm: harm, Server: server, Begin: h.now()}
	damage()
	o.Repair = h.now()
	repair()
	o.Healed = h.now()
	h.note(o)
}

func (h *history) note(o outage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outages = append(h.outages, o)
}

// notePauses records the times when the machine is too busy to wake a sleeper. It asks nothing of Larder, which
// therefore cannot earn an excuse by being slow.
func (h *history) notePauses(ctx context.Context) {
	const nap, tooLate = 10 * time.Millisecond, 100 * time.Millisecond
	for asleep := h.now(); ctx.Err() == nil; {
		time.Sleep(nap)
		awake := h.now()
		if awake-asleep > nap+tooLate {
			h.note(outage{machinePaused, everyServer, asleep, awake, awake})
		}
		asleep = awake
	}
}
