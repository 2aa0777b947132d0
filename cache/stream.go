package cache

import (
	"context"
	"runtime"
	"sync/atomic"
)

// stream applies other processes' invalidations to this one's stamps. It reads
// on demand, one read at a time, and each read serves everyone who was waiting
// when it began.
type stream struct {
	remote  *remote
	stamps  *stamps
	sweeper *sweeper // nil without a journal
	rounds  *rounds

	// unconfirmed is whether the last round failed to show that what is cached is current.
	unconfirmed atomic.Bool
	last        change // the newest entry applied
}

func (s *stream) follow(ctx context.Context) {
	defer s.rounds.close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.rounds.wanted:
		}
		runtime.Gosched() // Lets the requests that are ready to run join this round.
		r := s.rounds.begin()
		if unconfirmed := !s.confirm(ctx); unconfirmed != s.unconfirmed.Load() {
			s.unconfirmed.Store(unconfirmed)
		}
		r.end(nil)
	}
}

// confirm brings the stamps up to date: from the stream or, when Redis has
// failed, from the journal, so that memory goes on shielding the database.
func (s *stream) confirm(ctx context.Context) bool {
	heard := s.read(ctx) == nil
	if s.sweeper == nil {
		if !heard { // Writers may be failing to append too, so the position is worth nothing.
			s.last = change{}
			s.stamps.touchAll()
		}
		return true
	}
	suspect := s.remote.suspect.Load() && s.remote.suspect.Swap(false)
	if heard && !suspect && s.sweeper.onTime() {
		return true
	}
	return s.sweeper.hurry(ctx) || (heard && s.sweeper.onTime())
}

// read applies the entries after the last one seen. It asks for that entry
// too: if it is gone or different, the stream was trimmed, flushed or rolled
// back, and anything may have changed unseen.
func (s *stream) read(ctx context.Context) error {
	if s.remote.breaker.isOpen(s.remote.streamShard) {
		return ErrRedisDown
	}
	for s.last.id != "" {
		changes, err := s.remote.changesFrom(ctx, s.last.id)
		if err != nil {
			return err
		}
		if len(changes) == 0 || changes[0] != s.last {
			s.remote.suspect.Store(true)
			break
		}
		for _, c := range changes[1:] {
			s.stamps.touch(c.hashes())
			s.last = c
		}
		if len(changes) < changesPerRead {
			return nil
		}
	}
	last, err := s.remote.newestChange(ctx)
	if err != nil {
		return err
	}
	s.last = last
	s.stamps.touchAll() // Only now, so that whatever is loaded from here on is newer than s.last.
	return nil
}
