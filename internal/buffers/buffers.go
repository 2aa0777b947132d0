// Package buffers lends the buffers that requests are read and answers written into.
package buffers

import (
	"bytes"
	"math/bits"
	"sync"
)

const (
	// SmallBytes is the largest capacity that [Get] returns, so a small response never pins a large buffer.
	SmallBytes = 32 << 10
	// A larger buffer is not pooled: one huge answer must not hold its memory for good.
	maxPooledBytes = 256 << 10
)

// pools[0] holds capacities up to SmallBytes, and each later pool exactly one capacity: 64, 128 or 256 KiB.
var pools [4]sync.Pool

func poolIndex(capacity int) int { return bits.Len(uint(max(capacity-1, 0) / SmallBytes)) }

// Get returns an empty buffer.
func Get() *bytes.Buffer {
	if buffer, ok := pools[0].Get().(*bytes.Buffer); ok {
		return buffer
	}
	return new(bytes.Buffer)
}

// Put takes a buffer back. Nothing may refer to its bytes any more.
func Put(buffer *bytes.Buffer) {
	if capacity := buffer.Cap(); capacity <= SmallBytes || capacity == RoundCapacity(capacity) && capacity <= maxPooledBytes {
		buffer.Reset()
		pools[poolIndex(capacity)].Put(buffer)
	}
}

// RoundCapacity returns the capacity that [Grow] gives a buffer for the requested one.
func RoundCapacity(capacity int) int {
	if capacity <= SmallBytes || capacity > maxPooledBytes {
		return capacity
	}
	return SmallBytes << poolIndex(capacity)
}

// Grow moves the buffer's contents to storage of the rounded capacity. Unlike
// [bytes.Buffer.Grow], it allocates an amount that the caller can reserve beforehand.
func Grow(buffer *bytes.Buffer, capacity int) {
	var grown *bytes.Buffer
	if capacity = RoundCapacity(capacity); capacity > SmallBytes && capacity <= maxPooledBytes {
		grown, _ = pools[poolIndex(capacity)].Get().(*bytes.Buffer)
	}
	if grown == nil {
		grown = bytes.NewBuffer(make([]byte, 0, capacity))
	}
	grown.Write(buffer.Bytes())
	Replace(buffer, grown)
}

// Replace gives buffer the storage of replacement, which must not be used again, and recycles its old storage.
func Replace(buffer, replacement *bytes.Buffer) {
	*buffer, *replacement = *replacement, *buffer
	Put(replacement)
}
