package cache_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// warm commits "old" under some ids, sweeps, and leaves the values in Redis and in memory.
func (p *process) warm(ids ...int64) {
	for _, id := range ids {
		p.commit(id, "old")
	}
	p.sweep()
	for _, id := range ids {
		require.Equal(p.t, "old", p.read(id))
	}
}

// onEachReadPath gives a test a reader whose next miss goes through the lease
// script, and then one whose next miss starts with a plain look.
func onEachReadPath(t *testing.T, test func(t *testing.T, w *world, prepare func(*process))) {
	const other = 1000
	t.Run("script", func(t *testing.T) {
		onEachRedis(t, func(t *testing.T, w *world) { test(t, w, func(*process) {}) })
	})
	t.Run("look", func(t *testing.T) {
		onEachRedis(t, func(t *testing.T, w *world) {
			test(t, w, func(p *process) {
				w.healing().read(other)
				p.read(other) // Found in Redis, so the next is expected there too.
			})
		})
	})
}

func TestSweepRepairsAWriteThatWasNeverInvalidated(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p, other := w.healing(), w.healing()
		p.warm(1, 2)
		other.read(1)
		generation := w.content(w.mark(1))[:6]

		w.commit(1, "new")
		require.Equal(t, "old", p.read(1))
		p.sweep()

		require.Negative(t, w.ttl(1))
		require.Positive(t, w.ttl(2), "other values stay")
		require.Equal(t, generation+"2", w.content(w.mark(1)))
		require.EqualValues(t, 2, p.cache.Swept())
		require.Equal(t, "new", other.read(1), "the sweep tells the others")
		require.Equal(t, "new", p.read(1))
	})
}

func TestSweepRunsByItself(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.healing(func(o *cache.Options) { o.SweepInterval = 5 * time.Millisecond })
	p.warm(1)
	w.commit(1, "new")
	eventually(t, func() bool { return w.ttl(1) < 0 })
	eventually(t, func() bool { return p.read(1) == "new" })
}

func TestSweepVoidsALeaseTakenBeforeTheWrite(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		w.editByHand(1, "old")
		loaded := w.holdNextLoad()
		slow := p.start(t.Context(), 1)
		loaded.awaitArrival()

		w.commit(1, "new")
		p.sweep()
		loaded.open()

		require.Equal(t, "old", slow.value())
		require.Equal(t, "new", p.read(1))
	})
}

// Were they two commands, a replica or a dump could have the mark and still hold the key.
func TestKeysGoAndTheMarkMovesInOneStep(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		p.warm(1)
		before := w.content(w.mark(1))
		w.commit(1, "new")

		states := map[[2]bool]bool{}
		p.wire.between = func() { states[[2]bool{w.content(w.mark(1)) != before, w.ttl(1) < 0}] = true }
		p.sweep()

		require.Equal(t, map[[2]bool]bool{{false, false}: true, {true, true}: true}, states)
	})
}

func TestSlowSweepDoesNotUndoWhatAnotherHasDone(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		slow, quick := w.healing(), w.healing()
		quick.warm(1)
		w.commit(1, "new")
		sealed, swept := newGate(t), make(chan error, 1)
		w.journal.afterSeal.Store(sealed)
		go func() { swept <- slow.cache.Sweep(t.Context()) }()
		sealed.awaitArrival()

		w.commit(1, "newer")
		quick.sweep()
		quick.read(1)
		mark := w.content(w.mark(1))
		sealed.open()

		require.NoError(t, <-swept)
		require.Equal(t, mark, w.content(w.mark(1)))
		require.Positive(t, w.ttl(1))
	})
}

func TestShardThatRolledBackIsBypassedAndThenReplayed(t *testing.T) {
	onEachReadPath(t, func(t *testing.T, w *world, prepare func(*process)) {
		writer := w.healing()
		writer.warm(1, 2)
		restore := w.dump(1, 2)
		writer.write(1, "new")
		for range 40 { // More than one step of a replay.
			w.commit(3, "other")
			w.journal.seal()
		}
		reader := w.healing()
		prepare(reader)

		restore()
		require.Equal(t, "new", reader.read(1))

		eventually(t, func() bool { reader.sweep(); return w.content(w.mark(1))[6:] == "41" })
		require.Negative(t, w.ttl(1))
		require.Positive(t, w.ttl(2), "a replay keeps what did not change")
	})
}

func TestMarkThatCannotBeReplayedStartsAGeneration(t *testing.T) {
	damages := map[string]func(w *world, mark string){
		"missing": func(w *world, _ string) { w.do("del", w.mark(1)) },
		"garbled": func(w *world, mark string) { w.do("set", w.mark(1), mark[:6]+"x", "ex", 3600) },
		"too new": func(w *world, mark string) { w.do("set", w.mark(1), mark[:6]+"99", "ex", 3600) },
		"pruned":  func(w *world, _ string) { w.journal.prune() },
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				p := w.healing()
				p.warm(1)
				mark := w.content(w.mark(1))
				w.commit(1, "new")
				w.journal.seal()

				damage(w, mark)
				p.sweep()

				require.NotEqual(t, mark[:6], w.content(w.mark(1))[:6])
				require.Equal(t, "2", w.content(w.mark(1))[6:])
				require.Equal(t, "new", p.read(1))
				loads := w.loads.Load()
				require.Equal(t, "new", w.healing().read(1))
				require.Equal(t, loads, w.loads.Load(), "caching resumes")
			})
		})
	}
}

func TestWhatAnEarlierGenerationLeftDoesNotCount(t *testing.T) {
	leftovers := map[string]func(*process){
		"value":       func(p *process) { p.warm(1) },
		"absent mark": func(p *process) { p.read(1) },
	}
	for name, leave := range leftovers {
		t.Run(name, func(t *testing.T) {
			onEachReadPath(t, func(t *testing.T, w *world, prepare func(*process)) {
				leave(w.healing())
				w.editByHand(1, "new")
				w.do("del", w.mark(1))
				reader := w.healing()
				prepare(reader)

				require.Equal(t, "new", reader.read(1))
				require.Contains(t, w.content(w.key(1)), "new", "it is replaced")
			})
		})
	}
}

func TestReadStartsAGenerationWhenTheMarkIsMissing(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		w.healing().warm(1)
		reader := w.healing()
		w.editByHand(1, "new")
		w.do("del", w.mark(1))

		require.Equal(t, "new", reader.read(1))
		require.Contains(t, w.content(w.key(1)), "new")
	})
}

// A new generation deletes nothing, so the lease is still there to be redeemed.
func TestLeaseOfAnEarlierGenerationStoresNothingThatCounts(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		holder, other := w.healing(), w.healing()
		w.editByHand(1, "old")
		loaded := w.holdNextLoad()
		slow := holder.start(t.Context(), 1)
		loaded.awaitArrival()

		w.commit(1, "new")
		w.do("del", w.mark(1))
		other.sweep()
		loaded.open()

		require.Equal(t, "old", slow.value())
		require.Equal(t, "new", other.read(1))
	})
}

func TestRestoredDatabaseDropsEverything(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing()
		p.warm(1)
		p.write(1, "lost")
		p.sweep()
		p.read(1)

		w.editByHand(1, "old")
		w.journal.rewind(1)
		p.sweep()

		require.Equal(t, "old", p.read(1))
		require.EqualValues(t, 1, p.cache.Swept())
	})
}

func TestRestoreReachesAProcessThatNeverSweptTheLostWrite(t *testing.T) {
	for _, first := range []string{"writer", "reader"} {
		t.Run(first+" sweeps first", func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				writer, reader := w.healing(), w.healing()
				writer.warm(1)
				reader.sweep()
				writer.write(1, "lost")
				writer.sweep()
				require.Equal(t, "lost", reader.read(1))

				w.editByHand(1, "old")
				w.journal.rewind(1)
				map[string]*process{"writer": writer, "reader": reader}[first].sweep()

				require.Equal(t, "old", reader.read(1))
			})
		})
	}
}

func TestDatabaseThatComesBackWithoutAnUnsweptWriteOutdatesIt(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		writer, other := w.healing(), w.healing()
		writer.warm(1, 2)
		writer.write(1, "lost")
		require.Equal(t, "lost", other.read(1))

		w.journal.down.Store(true)
		require.Error(t, writer.cache.Sweep(t.Context()))
		w.editByHand(1, "old")
		w.journal.rewind(1) // Its newest batch is still the one in the marks.
		w.journal.down.Store(false)
		writer.sweep()

		require.Equal(t, "old", other.read(1))
		require.Positive(t, w.ttl(2), "other values stay")
	})
}

func TestProcessFarBehindTheJournalDropsItsMemory(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.healing()
	p.warm(1)
	p.wire.cutOff.Store(true) // Or the replay would announce the key.
	w.commit(1, "new")
	for range 1100 {
		w.journal.seal()
		w.commit(2, "other")
	}
	require.Equal(t, "new", p.read(1))
}

func TestAllOutdatesEveryValueInEveryProcess(t *testing.T) {
	ways := map[string]func(*process){
		"invalidated": func(p *process) { require.NoError(p.t, p.cache.Invalidate(p.t.Context(), cache.All)) },
		"journalled":  func(p *process) { p.journal.add(cache.All); p.sweep() },
	}
	for name, outdate := range ways {
		t.Run(name, func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				reader, operator, ids := w.healing(), w.healing(), sequence(8)
				reader.warm(ids[1:]...)
				require.Empty(t, reader.read(ids[0]))
				for _, id := range ids {
					w.editByHand(id, "new")
				}

				outdate(operator)

				for _, id := range ids {
					require.Equal(t, "new", reader.read(id))
				}
			})
		})
	}
}

func TestSweepNeedsAJournal(t *testing.T) {
	require.ErrorContains(t, newEmbeddedWorld(t).process().cache.Sweep(t.Context()), "no journal")
}
