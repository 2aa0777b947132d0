package graph

import (
	"bytes"
	"context"

	"github.com/larder/larder/graph/budget"
	"github.com/larder/larder/internal/buffers"
)

// Batch answers the messages that split finds in one, in order, as a JSON array.
// Together they have the allowance of one request, and none runs if they are
// past it. Each counts against the rate limit.
func (e *Executor) Batch(ctx context.Context, token string, batch Message, split func(Message) ([]Message, error), buffer *bytes.Buffer) (sent *Answer, err error) {
	ctx, v, err := e.admit(ctx, token, batch.Address)
	if err != nil {
		return nil, err
	}
	v.forwardedFor = batch.ForwardedFor
	reservation := new(e.responses.NewReservation())
	defer releaseUnsent(&sent, reservation, buffer)
	if err := reservation.EnterGate(ctx, e.running); err != nil {
		return nil, err
	}
	defer reservation.LeaveGate(e.running)
	messages, err := split(batch)
	if err != nil {
		return nil, err
	}
	e.Limits.Charge(v.client(), len(messages)-1)

	var used usage
	var mayCommit bool
	operations, refusals := make([]*operation, len(messages)), make([]error, len(messages))
	for i := 0; i < len(messages) && used.check() == nil; i++ {
		operations[i], refusals[i] = e.prepare(ctx, v, messages[i], &used)
		mayCommit = mayCommit || (refusals[i] == nil && operations[i].mayCommit(v))
	}
	if mayCommit {
		if err := reservation.Require(v.client().Key()); err != nil {
			return nil, err
		}
	}
	over, whole := used.check(), &Answer{}
	left := requestBudget
	ctx = budget.With(ctx, &left, reservation)
	scratch := buffers.Get()
	defer buffers.Put(scratch)
	buffer.WriteByte('[')
	for i, m := range messages {
		var answer *Answer
		scratch.Reset()
		if over != nil {
			answer = e.Refuse(ctx, over)
		} else if refusals[i] != nil {
			answer = e.Refuse(ctx, refusals[i])
		} else if left.Exceeded() {
			answer = e.Refuse(ctx, errBatchOverBudget)
		} else if err := e.reauthenticate(ctx, &v, operations[:i]); err != nil {
			answer = e.Refuse(ctx, err)
		} else if answer = e.findBatchPart(m, v, &left, buffer); answer == nil {
			answer = e.run(ctx, v, m, operations[i], scratch)
		} else if !left.SpendBytes(len(answer.Body)) {
			answer = e.Refuse(ctx, errBatchOverBudget)
		} else {
			e.metrics.answerHits.Add(1)
		}
		if operations[i] != nil && !answer.IsKept() {
			answer.series = operations[i].series
		}
		// A part must not refer to its body, which would stay in memory while the batch is sent.
		whole.parts = append(whole.parts, &Answer{Stale: answer.Stale, series: answer.series, code: answer.code})
		if !left.GrowBuffer(buffer, len(answer.Body)+len(",]")) {
			return nil, left.Err()
		}
		if i > 0 {
			buffer.WriteByte(',')
		}
		buffer.Write(answer.Body)
		whole.HasErrors, whole.Stale = whole.HasErrors || answer.HasErrors, whole.Stale || answer.Stale
		whole.RetryAfter = max(whole.RetryAfter, answer.RetryAfter)
	}
	buffer.WriteByte(']')
	whole.Body = buffer.Bytes()
	if err := left.Err(); err != nil {
		return nil, err
	}
	return reserveBuilt(ctx, reservation, whole, buffer)
}

// findBatchPart returns a cached answer, or nil. It grows the buffer first and then
// looks again, so that a wait for memory does not pin a body that the cache has evicted.
func (e *Executor) findBatchPart(m Message, v visit, left *budget.Budget, buffer *bytes.Buffer) *Answer {
	cached := e.answers.find(m, v)
	if cached == nil || len(cached.Body) <= buffers.SmallBytes || len(cached.Body) > left.Bytes {
		return cached
	}
	left.GrowBuffer(buffer, len(cached.Body)+len(",]")) // The budget keeps any error.
	return e.answers.find(m, v)
}
