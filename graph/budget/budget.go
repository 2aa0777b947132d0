// Package budget bounds an answer while it is being made. An operation's cost
// is only an estimate: it knows the length of no list and of no text.
package budget

import (
	"bytes"
	"context"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/internal/inflight"
)

// Budget is what is left for a request. Once it is exceeded it stays so, and
// whatever was being made is incomplete. It is not for concurrent use.
type Budget struct {
	Bytes, Fields int
	exceeded      bool
	memory
	// ctx ends a wait for memory. Marshalers have no context of their own.
	ctx context.Context
}

type contextKey struct{}

// With returns a context whose operation draws on the budget, and reserves its memory in reservation.
func With(ctx context.Context, b *Budget, reservation *inflight.Reservation) context.Context {
	b.ctx, b.reservation = ctx, reservation
	return context.WithValue(ctx, contextKey{}, b)
}

// From returns the budget of the context's operation.
func From(ctx context.Context) *Budget { return ctx.Value(contextKey{}).(*Budget) }

// Exceeded reports whether anything did not fit.
func (b *Budget) Exceeded() bool { return b.exceeded }

// SpendFields reports whether so many more may be resolved.
func (b *Budget) SpendFields(count int) bool {
	b.Fields -= count
	b.fieldBytes += count * bytesPerField
	return b.holds(b.Fields >= 0) && b.reserveMemory()
}

// SpendBytes reports whether so many more may be sent.
func (b *Budget) SpendBytes(count int) bool {
	b.Bytes -= count
	return b.Fits(0)
}

// Fits is SpendBytes without the spending.
func (b *Budget) Fits(count int) bool { return b.holds(count <= b.Bytes) }

func (b *Budget) holds(condition bool) bool {
	b.exceeded = b.exceeded || !condition
	return !b.exceeded
}

// Write adds JSON to the buffer, and gives up soon after the buffer outgrows the budget. It spends nothing.
func (b *Budget) Write(buffer *bytes.Buffer, data graphql.Marshaler) (fits bool) {
	data.MarshalGQL(&Writer{buffer, b, buffer.Cap()})
	return b.Fits(buffer.Len())
}

// Writer is the io.Writer that every marshaler is given.
type Writer struct {
	*bytes.Buffer
	budget *Budget
	// capacity is the buffer's as of the last check. A long scalar can grow the buffer in between.
	capacity int
}

// HasRoom reports whether so many more bytes may be written.
func (w *Writer) HasRoom(count int) bool {
	if grownBytes := w.Cap() - w.capacity; grownBytes > 0 {
		w.budget.bufferBytes += grownBytes
		w.budget.reserveMemory()
	}
	fits := w.budget.Fits(w.Len()+count) && w.budget.GrowBuffer(w.Buffer, count)
	w.capacity = w.Cap()
	return fits
}
