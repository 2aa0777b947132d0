package redisconn

import (
	"container/list"
	"strings"
	"sync"
)

const (
	// What miniredis's five maps and the index take for one key, beside its name and value.
	keyOverhead = 400
	// The hook cannot see which members ZADD replaces, so a registry is counted at a typical size.
	registryBytes = 2 << 10
)

// lruIndex tracks the size and recency of the keys that may be evicted: cached
// values, their chunks, and the lists' registries of cached pages. The others,
// such as marks, streams and locks, are few and have limits of their own.
type lruIndex struct {
	mu        sync.Mutex
	elements  map[string]*list.Element
	byRecency list.List // of lruEntry, most recently used first
	usedBytes int64
}

type lruEntry struct {
	key   string
	bytes int64
}

// isCachedValue reports whether key has the form "namespace:{bucket}:table:id".
func isCachedValue(key string) bool {
	_, rest, _ := strings.Cut(key, "}:")
	return strings.Contains(rest, ":")
}

// recordCommand updates the index for a command that is about to run.
func (x *lruIndex) recordCommand(command string, args []string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	switch command {
	case "SET":
		if len(args) >= 2 && isCachedValue(args[0]) {
			x.putKey(args[0], len(args[1]))
		}
	case "ZADD":
		if len(args) >= 1 && strings.Contains(args[0], ":pages:") {
			x.putKey(args[0], registryBytes)
		}
	case "GET", "MGET", "PTTL": // Renewal sends PTTL for the values that were read from process memory.
		for _, key := range args {
			if element := x.elements[key]; element != nil {
				x.byRecency.MoveToFront(element)
			}
		}
	case "DEL", "UNLINK":
		for _, key := range args {
			x.removeKey(key)
		}
	}
}

func (x *lruIndex) putKey(key string, valueBytes int) {
	x.removeKey(key)
	entry := lruEntry{key, int64(keyOverhead + 2*len(key) + valueBytes)}
	x.elements[key] = x.byRecency.PushFront(entry)
	x.usedBytes += entry.bytes
}

func (x *lruIndex) removeKey(key string) {
	if element := x.elements[key]; element != nil {
		x.usedBytes -= x.byRecency.Remove(element).(lruEntry).bytes
		delete(x.elements, key)
	}
}

// popExcess removes the least recently used keys until the rest fit in maxBytes, and returns them.
func (x *lruIndex) popExcess(maxBytes int64) (keys []string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for x.usedBytes > maxBytes {
		key := x.byRecency.Back().Value.(lruEntry).key
		x.removeKey(key)
		keys = append(keys, key)
	}
	return keys
}

// removeExpired removes the keys that are not in liveKeys.
func (x *lruIndex) removeExpired(liveKeys map[string]string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for key := range x.elements {
		if _, isLive := liveKeys[key]; !isLive {
			x.removeKey(key)
		}
	}
}
