//go:build linux

package faults

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

type tally struct {
	reads, heldToFresh, marked, failedReads, writes, failedWrites, violations int
	// worst is the staleness of the unmarked answer that was furthest behind.
	worst time.Duration
}

// report is a table of what was checked, by fault and in all.
func (c *checker) report() string {
	var all tally
	byFault := map[string]*tally{}
	for _, o := range c.ops {
		if byFault[o.Fault] == nil {
			byFault[o.Fault] = new(tally)
		}
		byFault[o.Fault].add(o, c)
		all.add(o, c)
	}
	for _, v := range c.violations {
		byFault[v.op.Fault].violations++
		all.violations++
	}

	var rows []row
	for _, name := range slices.Sorted(maps.Keys(byFault)) {
		rows = append(rows, byFault[name].row(name))
	}
	text := markdown(row{"Fault", "Reads checked", "Held to Fresh", "Marked stale", "Worst unmarked", "Failed reads", "Writes", "Failed writes", "Violations"},
		append(rows, all.row("in all")))
	if pauses := slices.DeleteFunc(slices.Clone(c.outages), func(out outage) bool { return !out.isPause() }); len(pauses) > 0 {
		text += fmt.Sprintf("\nThe machine paused %d times, each of which suspended Fresh.\n", len(pauses))
	}
	return text
}

func (t *tally) row(name string) row {
	return row{name, t.reads, t.heldToFresh, t.marked, t.worst, t.failedReads, t.writes, t.failedWrites, t.violations}
}

func (t *tally) add(o op, c *checker) {
	switch {
	case o.Action == write && o.Err != nil:
		t.failedWrites++
	case o.Action == write:
		t.writes++
	case o.Action != read:
	case o.Err != nil:
		t.failedReads++
	case o.Stale:
		t.reads, t.marked = t.reads+1, t.marked+1
	default:
		t.reads, t.worst = t.reads+1, max(t.worst, c.committed.lag(o))
		if !c.during(o, outage.suspendsFresh) {
			t.heldToFresh++
		}
	}
}

func (c *checker) expectNoViolations(t *testing.T) {
	if len(c.violations) > 0 {
		t.Errorf("%d violations, such as:\n%s", len(c.violations), c.examples())
	}
}

// examples returns the first few violations of each promise under each fault.
func (c *checker) examples() string {
	const few = 3
	var text strings.Builder
	shown := map[string]int{}
	for _, v := range c.violations {
		kind := v.op.Fault + string(v.promise)
		if shown[kind]++; shown[kind] <= few {
			fmt.Fprintln(&text, v)
		}
	}
	return text.String()
}

// transcript is the whole history, as text.
func (c *checker) transcript() []byte {
	var text []byte
	for _, out := range c.outages {
		text = fmt.Appendf(text, "%+v\n", out)
	}
	for _, o := range c.ops {
		text = fmt.Appendln(text, o)
	}
	return text
}
