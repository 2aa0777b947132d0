package graph

import (
	"bytes"
	"context"

	"github.com/larder/larder/internal/buffers"
	"github.com/larder/larder/internal/inflight"
)

// reserveCached returns a cached answer with its body reserved for sending, or nil if that would have to wait:
// a waiting request would pin the body after the cache has evicted it.
func (e *Executor) reserveCached(cached *Answer) *Answer {
	if cached == nil || cap(cached.Body) <= buffers.SmallBytes {
		return cached
	}
	answer := *cached
	answer.Reservation = new(e.responses.NewReservation())
	if !answer.Reservation.TryReserveBody(answer.Body) {
		return nil
	}
	return &answer
}

// reserveBuilt moves the reservation from building the answer to sending it. Afterwards
// the buffer is large only if it holds the answer's body.
func reserveBuilt(ctx context.Context, reservation *inflight.Reservation, answer *Answer, buffer *bytes.Buffer) (*Answer, error) {
	if buffer.Cap() > buffers.SmallBytes && len(answer.Body) <= buffer.Cap()/4 {
		answer.Body = bytes.Clone(answer.Body)
		buffers.Replace(buffer, new(bytes.Buffer))
	}
	if err := reservation.ReserveBody(ctx, answer.Body); err != nil {
		return nil, err
	}
	answer.Reservation = reservation
	return answer, nil
}

// releaseUnsent, when deferred, frees the memory of a response that ended in an error or a panic.
func releaseUnsent(answer **Answer, reservation *inflight.Reservation, buffer *bytes.Buffer) {
	if *answer == nil {
		buffers.Replace(buffer, new(bytes.Buffer))
		reservation.Release()
	}
}
