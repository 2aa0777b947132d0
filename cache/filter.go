package cache

import (
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/bits-and-blooms/bloom/v3"
)

const (
	firstLayerKeys = 1 << 16
	// For each layer. Ten million keys take eight layers, of 40 MB in all.
	falsePositiveRate = 0.0002
	// Filters may take this share of the memory budget between them.
	filterShare = 4
)

// filter is a Bloom filter of the hashes of the keys that may exist in a table.
// It needs no count beforehand: when a layer is full, one twice as big follows.
type filter struct {
	cache *Cache
	since uint64 // the stamps' clock when it began to hear of changes
	// scanned is closed when the scan ends, and whole is set if it succeeded.
	scanned chan struct{}
	whole   atomic.Bool
	asked   sightings

	mu         sync.RWMutex
	layers     []*bloom.BloomFilter
	room       int // in the last layer
	overflowed bool
}

func (f *filter) add(hashes []uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var key [8]byte
	for _, hash := range hashes {
		if f.room == 0 && !f.grow() {
			return
		}
		if binary.LittleEndian.PutUint64(key[:], hash); !f.layers[len(f.layers)-1].TestOrAdd(key[:]) {
			f.room--
		}
	}
}

func (f *filter) grow() bool {
	keys := uint(firstLayerKeys) << len(f.layers)
	bits, hashes := bloom.EstimateParameters(keys, falsePositiveRate)
	if f.overflowed = f.overflowed || !f.cache.filters.reserve(f, int64(bits/8)); f.overflowed {
		return false
	}
	f.layers, f.room = append(f.layers, bloom.New(bits, hashes)), int(keys)
	return true
}

// lapsed reports whether the filter may have missed a change.
func (f *filter) lapsed() bool {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.overflowed || f.cache.stamps.floor.Load() > f.since
}

// excludes reports whether the key certainly does not exist.
func (f *filter) excludes(hash uint64) bool {
	if !f.whole.Load() {
		return false
	}
	var key [8]byte
	binary.LittleEndian.PutUint64(key[:], hash)
	f.mu.RLock()
	found := slices.ContainsFunc(f.layers, func(layer *bloom.BloomFilter) bool { return layer.Test(key[:]) })
	f.mu.RUnlock()
	return !found && f.whole.Load() && !f.lapsed() // Asked last: it may have stopped hearing of changes meanwhile.
}

// filters takes the filters' memory out of what values may use.
type filters struct {
	sync.Mutex
	names map[*filter]string
	bytes map[*filter]int64
	total int64
}

func (fs *filters) enrol(f *filter, name string) {
	fs.Lock()
	defer fs.Unlock()
	if fs.names == nil {
		fs.names, fs.bytes = map[*filter]string{}, map[*filter]int64{}
	}
	fs.names[f] = name
}

func (fs *filters) reserve(f *filter, bytes int64) bool {
	fs.Lock()
	defer fs.Unlock()
	if fs.total+bytes > f.cache.options.MemoryBytes/filterShare {
		return false
	}
	fs.bytes[f] += bytes
	fs.total += bytes
	f.cache.resizeMemory()
	return true
}

func (fs *filters) release(f *filter) {
	fs.Lock()
	defer fs.Unlock()
	fs.total -= fs.bytes[f]
	delete(fs.bytes, f)
	delete(fs.names, f)
	f.cache.resizeMemory()
}

// report names the tables whose filters are answering, and those whose scan is under way.
func (fs *filters) report() (answering, building []string) {
	fs.Lock()
	names := maps.Clone(fs.names)
	fs.Unlock()
	for f, name := range names {
		select {
		case <-f.scanned:
			if f.whole.Load() && !f.lapsed() {
				answering = append(answering, name)
			}
		default:
			building = append(building, name)
		}
	}
	slices.Sort(answering)
	slices.Sort(building)
	return answering, building
}
