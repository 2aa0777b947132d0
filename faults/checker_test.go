//go:build linux

package faults

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// maxLag is how far behind an unmarked answer may ever be.
	maxLag = 5 * time.Second
	// recovery is how long after a Redis fault begins requests may fail or wait.
	recovery = 2 * time.Second
	// settling is how long after an outage is healed Fresh and full service must be back.
	settling = 3 * time.Second
	// prompt is a latency too short to include a timeout of Redis.
	prompt = 200 * time.Millisecond
)

type promise string

const (
	fresh     promise = "Fresh"
	healing   promise = "Healing"
	durable   promise = "Durable"
	available promise = "Available"
	// truthful answers show a state that their key has had.
	truthful promise = "Truthful"
)

type violation struct {
	promise promise
	op      op
	reason  string
}

func (v violation) String() string { return fmt.Sprintf("%s: %v: %s", v.promise, v.op, v.reason) }

// milestones holds, for each key and each value from 1, the first moment at which the key got that far.
type milestones map[string][]moment

func (m milestones) note(key string, value int, at moment) {
	for len(m[key]) < value {
		m[key] = append(m[key], at)
	}
	for i := value - 1; i >= 0 && m[key][i] > at; i-- {
		m[key][i] = at
	}
}

// reached returns a key's highest value before a moment.
func (m milestones) reached(key string, before moment) int {
	value, _ := slices.BinarySearch(m[key], before)
	return value
}

// lag returns how long before a read began its value was passed, or 0 if it was not.
func (m milestones) lag(o op) time.Duration {
	if o.Value >= len(m[o.Key]) {
		return 0
	}
	return max(0, o.Start-m[o.Key][o.Value])
}

// checker judges a history.
type checker struct {
	ops     []op
	outages []outage
	// A value is known to be committed once it is acknowledged, seen by a reader, or seen to commit.
	attempted, acknowledged, committed milestones
	violations                         []violation
}

func check(ops []op, outages []outage) *checker {
	c := &checker{ops: ops, outages: outages, attempted: milestones{}, acknowledged: milestones{}, committed: milestones{}}
	for _, o := range ops {
		if o.Action == write {
			c.attempted.note(o.Key, o.Value, o.Start)
		}
		if o.Action == write && o.Err == nil {
			c.acknowledged.note(o.Key, o.Value, o.End)
		}
		if o.Err == nil {
			c.committed.note(o.Key, o.Value, o.End)
		}
	}
	for _, o := range ops {
		c.checkOp(o)
	}
	c.checkPromptness()
	c.checkAllInspected()
	return c
}

func (c *checker) broken(p promise, o op, reason string, args ...any) {
	c.violations = append(c.violations, violation{p, o, fmt.Sprintf(reason, args...)})
}

func (c *checker) checkOp(o op) {
	_, senseless := errors.AsType[nonsense](o.Err)
	switch {
	case senseless:
		c.broken(truthful, o, "no state explains it")
	case o.Err != nil:
		if !c.during(o, func(out outage) bool { return out.excusesFailure(o) }) {
			c.broken(available, o, "no outage excuses it")
		}
	case o.Value > c.attempted.reached(o.Key, o.End+1):
		c.broken(truthful, o, "nobody had written that")
	case o.Action == inspect:
		if want := c.committed.reached(o.Key, o.Start); o.Value < want {
			c.broken(durable, o, "%d was acknowledged or seen", want)
		}
	case o.Action == read && o.Stale:
		c.checkMarked(o)
	case o.Action == read:
		c.checkUnmarked(o)
	}
}

func (c *checker) checkMarked(o op) {
	if o.Private {
		c.broken(healing, o, "carts and tokens are never served stale")
	} else if !c.during(o, outage.exists) {
		c.broken(healing, o, "nothing is broken")
	}
}

func (c *checker) checkUnmarked(o op) {
	if lag := c.committed.lag(o); lag > maxLag {
		c.broken(healing, o, "%v behind", lag.Round(time.Millisecond))
	} else if lag := c.acknowledged.lag(o); lag > 0 && !c.during(o, outage.suspendsFresh) {
		c.broken(fresh, o, "%d was acknowledged %v earlier", o.Value+1, lag.Round(time.Microsecond))
	} else if c.during(o, func(out outage) bool { return out.leavesUnconfirmed(o) }) {
		c.broken(healing, o, "not marked stale, with MySQL out of reach for over %v", maxLag)
	}
}

// checkPromptness looks for servers that go on waiting for a Redis that has failed. It compares medians, which a
// few slow reads do not move, and allows for a slow machine, where the extra trips to MySQL show.
func (c *checker) checkPromptness() {
	const enough, extraTrips = 20, 10
	limit := prompt
	if calm := c.reads(func(o op) bool { return !c.during(o, outage.exists) }); len(calm) >= enough {
		limit += extraTrips * median(calm).took()
	}
	for _, out := range c.outages {
		for server := 0; server < servers && out.Harm == redisFailed; server++ {
			reads := c.reads(func(o op) bool {
				return o.Server == server && o.Start > out.Begin+recovery && o.Start < out.Repair && !c.during(o, outage.isPause)
			})
			if len(reads) >= enough && median(reads).took() > limit {
				c.broken(available, median(reads), "half of this server's reads took as long, over %v after Redis failed", recovery)
			}
		}
	}
}

func (c *checker) reads(wanted func(op) bool) (reads []op) {
	for _, o := range c.ops {
		if o.Action == read && wanted(o) {
			reads = append(reads, o)
		}
	}
	return reads
}

func median(ops []op) op {
	slices.SortFunc(ops, func(a, b op) int { return cmp.Compare(a.took(), b.took()) })
	return ops[len(ops)/2]
}

func (c *checker) checkAllInspected() {
	inspected := map[string]bool{}
	for _, o := range slices.Backward(c.ops) {
		if o.Action == write && !inspected[o.Key] {
			c.broken(durable, o, "the key was not looked for in MySQL afterwards")
		}
		if o.Action == write || o.Action == inspect {
			inspected[o.Key] = true
		}
	}
}

// during reports whether an op overlaps an outage, or its settling, for which applies is true.
func (c *checker) during(o op, applies func(outage) bool) bool {
	return slices.ContainsFunc(c.outages, func(out outage) bool {
		return o.End >= out.Begin && o.Start <= out.Healed+settling && applies(out)
	})
}

// suspendsFresh is true of a switchover, and of whatever makes calls to Redis fail or time out.
func (out outage) suspendsFresh() bool { return out.Harm != mysqlDown && out.Harm != serverKilled }

func (outage) exists() bool { return true }

func (out outage) isPause() bool { return out.Harm == machinePaused }

func (out outage) hits(o op) bool { return out.Server == everyServer || out.Server == o.Server }

func (out outage) excusesFailure(o op) bool {
	switch out.Harm {
	case redisFailed:
		return out.hits(o) && o.Start < out.Begin+recovery
	case mysqlDown:
		return out.hits(o) && (o.Action == write || o.Private || !o.Quiet)
	case serverFrozen: // It may hold the locks that other servers' writes need.
		return out.hits(o) || o.Action == write
	case serverKilled, mysqlSwitched:
		return out.hits(o)
	default:
		return false
	}
}

func (out outage) leavesUnconfirmed(o op) bool {
	return out.Harm == mysqlDown && out.hits(o) && o.Start > out.Begin+maxLag && o.End < out.Repair
}
