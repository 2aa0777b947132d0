package cache

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// The first reads after each census are all counted, so that a quiet process sees every key; then one in so many.
	exactSamples = 64
	sampleRate   = 128
	// A hot key is among the first that are seen.
	maxCounted     = 4096
	censusInterval = time.Second
	// A census walks all of memory, so it rests this many times as long as it took.
	censusRest   = 100
	heatHalfLife = time.Minute
)

// heat counts a sample of reads by their keys' tags, which is all that a kept
// answer knows of its sources. A periodic census of memory puts keys to the tags.
type heat struct {
	sampled atomic.Int32

	mu      sync.Mutex
	counts  map[tag]int
	hottest map[place]float64 // reads, halved every heatHalfLife
	cooled  time.Time
}

func (h *heat) sample(tags []tag) {
	weight := sampleRate
	if h.sampled.Load() < exactSamples {
		h.sampled.Add(1)
		weight = 1
	} else if rand.Uint32()%sampleRate != 0 {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.counts == nil {
		h.counts = map[tag]int{}
	}
	for _, t := range tags {
		if len(h.counts) < maxCounted || h.counts[t] > 0 {
			h.counts[t] += weight
		}
	}
}

func (h *heat) takeCounts() (counts map[tag]int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.sampled.Store(0)
	counts, h.counts = h.counts, nil
	return counts
}

// sighting is an entry that has been read since the last census.
type sighting struct {
	at    place
	entry cached
	reads int
}

func (c *Cache) takeCensus(ctx context.Context) {
	began, counts := time.Now(), c.heat.takeCounts()
	var read []sighting
	if len(counts) > 0 {
		for at, r := range c.memory.All() {
			if entry, ok := r.(cached); ok {
				if t, _ := entry.stamp(); counts[t] > 0 {
					read = append(read, sighting{at, entry, counts[t]})
				}
			}
		}
	}
	c.heat.rank(read)
	c.auditor.offer(read)
	sleep(ctx, min(censusRest*time.Since(began), 20*time.Second)-censusInterval)
}

func (h *heat) rank(read []sighting) {
	h.mu.Lock()
	defer h.mu.Unlock()
	scores, cooling := make(map[place]float64, len(read)), math.Exp2(-time.Since(h.cooled).Seconds()/heatHalfLife.Seconds())
	for at, score := range h.hottest {
		scores[at] = score * cooling
	}
	for _, s := range read {
		scores[s.at] += float64(s.reads)
	}
	h.hottest, h.cooled = map[place]float64{}, time.Now()
	for _, at := range highest(scores, 4*reportedKeys) { // Some to spare, so that a key can climb.
		h.hottest[at] = scores[at]
	}
}

// highest returns up to limit keys, from the one with the highest score.
func highest[K comparable, Score cmp.Ordered](scores map[K]Score, limit int) []K {
	keys := slices.SortedFunc(maps.Keys(scores), func(a, b K) int { return cmp.Compare(scores[b], scores[a]) })
	return keys[:min(len(keys), limit)]
}
