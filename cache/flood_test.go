package cache_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// scanner lets a world's table be scanned.
type scanner struct {
	*world
	// afterScan, if set, stops the next scan once it has read the last of the ids.
	afterScan atomic.Pointer[gate]
	failing   atomic.Bool
	asked     int64 // absent ids so far
}

func (w *world) scanned() *scanner {
	s := &scanner{world: w}
	w.table.Scan = s.scan
	return s
}

func (s *scanner) scan(_ context.Context, after int64, limit int) (ids []int64, _ error) {
	if s.failing.Load() {
		return nil, errDatabaseDown
	}
	for id := range s.rows.Range {
		if id.(int64) > after {
			ids = append(ids, id.(int64))
		}
	}
	if len(ids) == 0 {
		if g := s.afterScan.Swap(nil); g != nil {
			g.pass()
		}
	}
	slices.Sort(ids)
	return ids[:min(len(ids), limit)], nil
}

func (s *scanner) holdNextScan() *gate {
	g := newGate(s.t)
	s.afterScan.Store(g)
	return g
}

// flood asks for enough new absent ids to start a flood, and returns them.
func (s *scanner) flood(p *process) []int64 {
	ids := sequence(250)
	for i := range ids {
		s.asked++
		ids[i] = 1<<40 + s.asked
	}
	rows, err := p.GetMany(s.t.Context(), ids)
	require.NoError(s.t, err)
	require.Equal(s.t, make([]*string, len(ids)), rows)
	return ids
}

func (p *process) isFiltering() bool { return slices.Contains(p.cache.Report().Filters, "row") }

func (s *scanner) raiseFilter(p *process) {
	s.flood(p)
	eventually(s.t, p.isFiltering)
}

func TestFilterAnswersAFloodAlone(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		s := w.scanned()
		p := w.healing()
		p.warm(1)
		require.False(t, p.isFiltering())
		s.raiseFilter(p)

		loads := w.loads.Load()
		p.wire.takeTrips()
		s.flood(p)
		require.Equal(t, loads, w.loads.Load())
		require.Equal(t, [][]string{{"xrange"}}, p.wire.takeTrips())
	})
}

func TestFilterHidesNoRowWheneverItWasCreated(t *testing.T) {
	const before, during, after, swept = 1, 2, 3, 4
	onEachRedis(t, func(t *testing.T, w *world) {
		s := w.scanned()
		p, writer := w.healing(), w.healing()
		w.editByHand(before, "value")
		scanned := s.holdNextScan()
		s.flood(p)
		scanned.awaitArrival()
		writer.write(during, "value")
		p.request() // Hears of it while the scan, which has missed it, is still running.
		scanned.open()
		eventually(t, p.isFiltering)
		writer.write(after, "value")

		for _, id := range []int64{before, during, after} {
			require.Equal(t, "value", p.read(id), "row %d", id)
		}
		p.wire.cutOff.Store(true)
		w.commit(swept, "value")
		require.Equal(t, "value", p.read(swept), "a row that only the journal tells of")
	})
}

func TestFilterHoldsEveryRowOfALargeTable(t *testing.T) {
	const rows, pageSize = 70_000, 10_000 // More than its first layer takes.
	w := newEmbeddedWorld(t)
	s, ids := w.scanned(), sequence(rows)
	w.table.Scan = func(_ context.Context, after int64, _ int) ([]int64, error) {
		rest := ids[max(after, 0):]
		return rest[:min(len(rest), pageSize)], nil
	}
	p := w.process()
	s.raiseFilter(p)

	ruledOut := slices.IndexFunc(p.Peek(p.request(), ids, cache.Asked), func(e *cache.Entry[string]) bool { return e != nil })
	require.Equal(t, -1, ruledOut)
}

func TestFilterIsNotUsedUntilItIsWhole(t *testing.T) {
	w := newEmbeddedWorld(t)
	s := w.scanned()
	scan, started := w.table.Scan, newGate(t)
	w.table.Scan = func(ctx context.Context, after int64, limit int) ([]int64, error) {
		if started.opened.Err() == nil {
			started.pass()
		}
		return scan(ctx, after, limit)
	}
	p := w.process()
	w.editByHand(1, "value")
	w.editByHand(2, "value")
	s.flood(p)
	started.awaitArrival()
	require.Equal(t, "value", p.read(1))

	s.failing.Store(true)
	started.open()
	require.Never(t, p.isFiltering, 20*time.Millisecond, time.Millisecond)
	require.Equal(t, "value", p.read(2))

	s.failing.Store(false)
	eventually(t, p.isFiltering)
}

func TestFilterStepsAsideWhenHistoryIsLost(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		s := w.scanned()
		p, writer := w.process(), w.process()
		s.raiseFilter(p)

		writer.write(1, "value")
		w.do("del", w.stream())

		require.Equal(t, "value", p.read(1))
		eventually(t, p.isFiltering)
	})
}

func TestFilterStepsAsideWhenItOverflows(t *testing.T) {
	w := newEmbeddedWorld(t)
	s := w.scanned()
	p := w.healing(func(o *cache.Options) { o.MemoryBytes = 1 << 20 }) // Room for one layer.
	w.commit(1, "value")
	s.raiseFilter(p)

	p.wire.cutOff.Store(true) // Spares Redis the keys.
	for id := range int64(70_000) {
		w.journal.add(rowKey(-id))
	}
	w.commit(2, "value")

	require.Equal(t, "value", p.read(2))
}

func TestReferencedIDSkipsTheFilter(t *testing.T) {
	w := newEmbeddedWorld(t)
	s := w.scanned()
	p := w.process()
	s.raiseFilter(p)
	w.commit(1, "value")
	require.Empty(t, p.read(1), "its writer has yet to invalidate")

	entries, err := p.Entries(t.Context(), []int64{1}, cache.Referenced)
	require.NoError(t, err)
	require.False(t, entries[0].Absent())
}

func TestAnswerThatTheFilterGaveEndsWhenTheRowIsCreated(t *testing.T) {
	w := newEmbeddedWorld(t)
	s := w.scanned()
	p := w.process()
	s.raiseFilter(p)
	kept := p.keepAnswer(func(ctx context.Context) { require.Empty(t, p.start(ctx, 1).value()) })
	require.True(t, kept())

	w.process().write(1, "value")
	require.False(t, kept())
}

func TestFilterIsDroppedWhenTheFloodStops(t *testing.T) {
	w := newEmbeddedWorld(t)
	s := w.scanned()
	p := w.process(func(o *cache.Options) { o.AbsentLifetime = 200 * time.Millisecond })
	for range 2 {
		eventually(t, func() bool { s.flood(p); return p.isFiltering() })
		eventually(t, func() bool { // One dead link, however popular, does not keep it.
			_, err := p.GetMany(t.Context(), slices.Repeat([]int64{1}, 250))
			require.NoError(t, err)
			return !p.isFiltering()
		})
	}
}

func TestFloodLeavesMarksOnlyForIDsAskedTwice(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		s, p := &scanner{world: w}, w.process() // With no scan, there is no filter.
		s.flood(p)

		for _, id := range s.flood(p) {
			require.Negative(t, w.ttl(id))
		}
		p.read(1)
		p.read(1)
		require.Positive(t, w.ttl(1))
	})
}
