package cache

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// With no sweep finished for so many intervals, nothing cached is confirmed.
	overdueSweeps = 8
	// Sweeps on demand are at least this far apart, and take at most half the time.
	sweepSpacing = 5 * time.Millisecond
	// A process further behind than this drops its memory without reading the keys.
	maxBatchesBehind = 1024
	// A shard that is far behind is replayed in steps, for a part of each sweep.
	batchesPerStep = 16
	replayTime     = 200 * time.Millisecond
)

// sweeper applies the journal to Redis and to this process's memory.
type sweeper struct {
	journal Journal
	remote  *remote
	stamps  *stamps
	rounds  *rounds
	unswept unswept

	finished atomic.Pointer[time.Time] // when the last sweep that succeeded began
	running  atomic.Pointer[time.Time] // when the one under way began
	failing  atomic.Bool
}

func (s *sweeper) run(ctx context.Context) {
	defer s.rounds.close()
	ticker := time.NewTicker(s.remote.options.SweepInterval)
	defer ticker.Stop()
	for s.rounds.join(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.rounds.join()
			continue
		case <-s.rounds.wanted:
		}
		r, began := s.rounds.begin(), time.Now()
		s.running.Store(&began)
		written := s.unswept.take()
		err := s.sweep(ctx, written)
		if err == nil {
			s.finished.Store(&began)
		} else {
			s.unswept.add(written)
		}
		s.running.Store(nil)
		s.report(ctx, err)
		r.end(err)
		took := time.Since(began)
		sleep(ctx, max(sweepSpacing-took, min(took, 10*sweepSpacing)))
	}
}

func (s *sweeper) report(ctx context.Context, err error) {
	switch logger := s.remote.options.Logger; {
	case s.failing.Swap(err != nil) == (err != nil) || ctx.Err() != nil:
	case err != nil:
		logger.Warn("cannot read the journal; cached values will count as stale", "error", err)
	default:
		logger.Info("the journal can be read again")
	}
}

func (s *sweeper) onTime() bool {
	finished := s.finished.Load()
	return finished != nil && time.Since(*finished) < overdueSweeps*s.remote.options.SweepInterval
}

// hurry reports whether a sweep began and succeeded during the call. It does
// not wait for a database that is failing or slow.
func (s *sweeper) hurry(ctx context.Context) bool {
	patience := s.remote.options.RedisTimeout
	if s.finished.Load() == nil { // A process that is starting has nothing else to go on.
		patience = s.remote.options.LoadTimeout
	}
	if running := s.running.Load(); s.failing.Load() || (running != nil && time.Since(*running) > patience) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.await(ctx) == nil
}

func (s *sweeper) await(ctx context.Context) error {
	r := s.rounds.join()
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// sweep needs only the database to succeed: a shard that it could not bring up
// to date is behind this process from then on, and so is bypassed.
func (s *sweeper) sweep(ctx context.Context, written []Key) error {
	marks := s.remote.readMarks(ctx) // Read first, so that one beyond the journal can only mean a restored database.
	ctx, cancel := context.WithTimeout(ctx, s.remote.options.LoadTimeout)
	defer cancel()
	newest, err := s.journal.Seal(ctx)
	if err != nil {
		return err
	}
	news, err := s.news(ctx, newest)
	if err != nil {
		return err
	}
	if s.failing.Load() { // The database may have come back without these writes.
		_ = s.remote.invalidate(ctx, written) // With Redis failing too, only the audit is left.
		s.stamps.touch(hashesOf(written))
	}
	if err := s.mend(ctx, marks, news); err != nil {
		return err
	}
	// Whoever reads after the stamps have moved must already demand the new marks.
	s.remote.swept.Store(newest)
	s.stamps.touch(hashesOf(news.keys))
	return nil
}

// stretch is the keys of some consecutive batches.
type stretch struct {
	after, through int64
	keys           []Key
}

// news returns what this process has yet to drop from its memory.
func (s *sweeper) news(ctx context.Context, newest int64) (stretch, error) {
	swept, everything := s.remote.swept.Load(), stretch{after: -1, through: newest, keys: []Key{All}}
	switch {
	case s.finished.Load() == nil || swept > newest:
		return everything, nil
	case swept == newest:
		return stretch{after: swept, through: newest}, nil
	}
	keys, last, err := s.journal.Keys(ctx, swept, newest, maxBatchesBehind)
	if last < newest {
		return everything, err
	}
	return stretch{swept, newest, keys}, err
}

// mend brings the shards up to the end of the news, or as far as time allows.
func (s *sweeper) mend(ctx context.Context, marks map[int]mark, news stretch) error {
	newest := news.through
	s.restart(ctx, marks, newest)

	for deadline := time.Now().Add(replayTime); time.Now().Before(deadline); {
		step := stretch{after: -1}
		for _, m := range marks { // Those least behind go first: they are the ones in use.
			if m.batch() < newest {
				step.after = max(step.after, m.batch())
			}
		}
		switch step.after {
		case -1:
			return nil
		case news.after:
			step = news
		default:
			var err error
			if step.keys, step.through, err = s.journal.Keys(ctx, step.after, newest, batchesPerStep); err != nil {
				return err
			}
		}
		s.apply(ctx, marks, step, newest)
	}
	return nil
}

// restart gives a new generation to the shards that have no mark. If anything is
// ahead of the journal, the database has lost writes that any shard, and the
// memory of a process that never swept them, may hold.
func (s *sweeper) restart(ctx context.Context, marks map[int]mark, newest int64) {
	restored, next := s.remote.swept.Load() > newest, map[int]mark{}
	for _, m := range marks {
		restored = restored || m.batch() > newest
	}
	for shard, m := range marks {
		if restored || m.batch() < 0 {
			next[shard] = newMark(newest)
		}
	}
	if s.remote.moveMarks(ctx, marks, next, nil); restored {
		s.tell(ctx, []Key{All})
		s.stamps.touchAll()
	}
}

func (s *sweeper) tell(ctx context.Context, keys []Key) {
	if !s.remote.breaker.isOpen(s.remote.streamShard) {
		_ = s.remote.announce(ctx, hashesOf(keys)) // Those who cannot be told sweep instead.
	}
}

// apply moves the shards that are at the start of a step to its end.
func (s *sweeper) apply(ctx context.Context, marks map[int]mark, step stretch, newest int64) {
	next, all := map[int]mark{}, slices.Contains(step.keys, All)
	for shard, m := range marks {
		switch {
		case m.batch() != step.after:
		case all:
			next[shard] = newMark(newest)
		default:
			next[shard] = m.at(step.through)
		}
	}
	s.remote.moveMarks(ctx, marks, next, step.keys)
	// Others would learn of these by their own sweeps. Telling them at once is what [Cache.Swept] promises.
	// A mark that the journal cannot go on from may be of lost writes, which no sweep would tell them of.
	if step.through > s.remote.swept.Load() || all {
		s.tell(ctx, step.keys)
	}
}

// Sweep applies every write that the journal held before the call, without
// waiting for [Options.SweepInterval].
func (c *Cache) Sweep(ctx context.Context) error {
	if c.sweeper == nil {
		return errors.New("cache: there is no journal to sweep")
	}
	return c.sweeper.await(ctx)
}

// Swept returns the journal's last batch that this process has applied. While
// Redis works, the keys up to there have been invalidated in every process, and
// no sweep will delete them again.
func (c *Cache) Swept() int64 { return c.remote.swept.Load() }
