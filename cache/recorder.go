package cache

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"
)

// Recorder notes what one piece of work reads, so that its result can be kept
// for exactly as long as none of that changes. Every read of a table under its
// context tells it; so must anything else that the result depends on.
//
// It is not for concurrent use. A nil Recorder records nothing.
type Recorder struct {
	cache *Cache
	asOf  uint64
	tags  []tag
	// deadlines has the times given to Until, in Unix microseconds.
	deadlines []int64
	// How often the work has called Vary and Spoil.
	varied, spoiled int
}

type recorderKey struct{}

// Record returns a context whose reads are recorded. It must have caught up.
// When the cache is off, the recorder is nil.
func (c *Cache) Record(ctx context.Context) (context.Context, *Recorder) {
	if c.options.Off {
		return ctx, nil
	}
	r := &Recorder{cache: c, asOf: c.stamps.now.Load(), tags: make([]tag, 0, 160)}
	return context.WithValue(ctx, recorderKey{}, r), r
}

// RecorderOf returns the context's recorder, or nil.
func RecorderOf(ctx context.Context) *Recorder {
	r, _ := ctx.Value(recorderKey{}).(*Recorder)
	return r
}

// Vary says that the result depends on who is asking.
func (r *Recorder) Vary() {
	if r != nil {
		r.varied++
	}
}

// Spoil says that the result depends on something whose changes the cache
// cannot see, such as an uncached query or a failure.
func (r *Recorder) Spoil() {
	if r != nil {
		r.spoiled++
	}
}

// Until says that the result is right only before this time.
func (r *Recorder) Until(deadline time.Time) {
	if r != nil {
		r.deadlines = append(r.deadlines, deadline.UnixMicro())
	}
}

func (r *Recorder) read(t tag, asOf uint64) {
	if r.cache.stamps.unchanged(t, asOf) {
		r.tags = append(r.tags, t)
	} else {
		r.spoiled++
	}
}

// Span is a part of the recorded work. Spans nest, and what an inner one reads counts for those around it.
type Span struct {
	recorder                         *Recorder
	tags, deadlines, varied, spoiled int
}

// Begin starts a span, which runs until it is used.
func (r *Recorder) Begin() Span {
	if r == nil {
		return Span{}
	}
	return Span{r, len(r.tags), len(r.deadlines), r.varied, r.spoiled}
}

// Varies reports whether the span's result depends on who is asking.
func (s Span) Varies() bool { return s.recorder != nil && s.recorder.varied != s.varied }

func (s Span) keepable() bool { return s.recorder != nil && s.recorder.spoiled == s.spoiled }

// A derived value is made again after so many renewal periods, plus a random
// share: that reads its sources, and so keeps them alive in Redis.
const derivedPeriods = 12

// sources is what a derived value was made from.
type sources struct {
	asOf     atomic.Uint64 // the last time on the stamps' clock at which they were all unchanged
	tags     []tag
	expires  uint32 // in renewal periods
	deadline int64  // in Unix microseconds, or 0
}

func (s *sources) take(span Span) {
	r := span.recorder
	s.tags = slices.Clone(r.tags[span.tags:])
	if deadlines := r.deadlines[span.deadlines:]; len(deadlines) > 0 {
		s.deadline = max(1, slices.Min(deadlines))
	}
	if len(s.tags) > 16 { // Shorter lists seldom repeat themselves.
		slices.Sort(s.tags)
		s.tags = slices.Clone(slices.Compact(s.tags))
	}
	s.asOf.Store(r.asOf)
	s.expires = r.cache.period.Load() + derivedPeriods + rand.Uint32N(derivedPeriods)
}

// passTo records the sources as read.
func (s *sources) passTo(r *Recorder) {
	if r.tags = append(r.tags, s.tags...); s.deadline != 0 {
		r.deadlines = append(r.deadlines, s.deadline)
	}
}

func (s *sources) bytes() int { return allocation(4 * cap(s.tags)) }

// unchanged costs one comparison while nothing at all has been written, and one
// look at each source after each write.
func (s *sources) unchanged(c *Cache) bool {
	now, asOf := c.stamps.now.Load(), s.asOf.Load()
	if c.period.Load() >= s.expires || (s.deadline != 0 && time.Now().UnixMicro() >= s.deadline) {
		return false
	}
	if asOf >= now {
		return true
	}
	if c.stamps.floor.Load() > asOf {
		return false
	}
	for _, t := range s.tags {
		if c.stamps.slot(t).Load() > asOf {
			return false
		}
	}
	s.asOf.Store(now)
	return true
}
