package budget

import (
	"bytes"
	"context"

	"github.com/larder/larder/internal/buffers"
	"github.com/larder/larder/internal/inflight"
)

const (
	// What gqlgen allocates for a resolved field, until the response is written.
	bytesPerField = 48
	// Scalars are written without a check, and nearly all fit in this much spare capacity.
	maxSpareBytes = 128 << 10
)

// memory is what building the response holds, which the reservation must cover.
type memory struct {
	reservation                            *inflight.Reservation
	fieldBytes, fragmentBytes, bufferBytes int
	err                                    error
}

// Reservation returns the reservation that was passed to [With].
func (b *Budget) Reservation() *inflight.Reservation { return b.reservation }

// SetWaitContext makes waits for memory end with ctx, and not with the context that was passed to [With].
func (b *Budget) SetWaitContext(ctx context.Context) { b.ctx = ctx }

// Err returns why memory could not be reserved, or nil. After an error the budget is exceeded.
func (b *Budget) Err() error { return b.err }

// reserveMemory may block.
func (b *Budget) reserveMemory() bool {
	if b.err == nil {
		b.err = b.reservation.Grow(b.ctx, b.fieldBytes+b.fragmentBytes+b.bufferBytes)
	}
	return b.holds(b.err == nil)
}

// HoldFragments reports whether the response may refer to fragments of totalBytes.
// Cached ones count too, since the cache may evict them meanwhile.
func (b *Budget) HoldFragments(totalBytes int) bool {
	b.fragmentBytes = totalBytes
	return b.Fits(totalBytes) && b.reserveMemory()
}

// GrowForFragments sizes an empty buffer for the operation's fragments, which spares it repeated growth.
func (b *Budget) GrowForFragments(buffer *bytes.Buffer) {
	if !b.exceeded {
		b.GrowBuffer(buffer, b.fragmentBytes)
	}
}

// GrowBuffer gives the buffer capacity for count more bytes, and reports false if the memory could not be reserved.
func (b *Budget) GrowBuffer(buffer *bytes.Buffer, count int) bool {
	size := buffer.Len() + count
	size += min(size/4, maxSpareBytes)
	return size <= buffer.Cap() || b.reallocate(buffer, size)
}

func (b *Budget) reallocate(buffer *bytes.Buffer, size int) bool {
	capacity := max(size+min(size/8, maxSpareBytes), buffer.Cap()*3/2, bytes.MinRead)
	if size <= buffers.SmallBytes {
		capacity = min(capacity, buffers.SmallBytes)
	}
	b.bufferBytes += buffers.RoundCapacity(capacity) - buffer.Cap()
	if b.reserveMemory(); b.err != nil {
		return false
	}
	buffers.Grow(buffer, capacity)
	return true
}
