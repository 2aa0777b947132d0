package cache_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

// keepAnswer derives an answer from some work, and returns a function that tells whether it is still usable.
func (p *process) keepAnswer(work func(context.Context)) (kept func() bool) {
	const hash = 1 << 40
	memo := cache.NewMemo[string](p.cache, "answer")
	for range 2 { // What is asked once is not kept.
		ctx, recorder := p.cache.Record(p.request())
		span := recorder.Begin()
		work(ctx)
		memo.Derive(hash, span, func() (string, int) { return "answer", 6 })
	}
	return func() bool {
		p.request()
		return memo.Get(hash) != nil
	}
}

// render reuses the rendering of a row, or else makes one while doing some work. It reports whether it reused one.
func (p *process) render(ctx context.Context, id int64, shape cache.Shape, work func()) (reused bool) {
	entries, err := p.Entries(ctx, []int64{id}, cache.Asked)
	require.NoError(p.t, err)
	recorder := cache.RecorderOf(ctx)
	if entries[0].Rendering(recorder, shape) != nil {
		return true
	}
	span := recorder.Begin()
	value := entries[0].Value(recorder)
	work()
	p.Attach(id, entries[0], span, shape, []byte(*value))
	return false
}

func TestAnswerLastsUntilItsEarliestDeadline(t *testing.T) {
	p := newEmbeddedWorld(t).process()
	deadline := time.Now().Add(300 * time.Millisecond)
	kept := p.keepAnswer(func(ctx context.Context) {
		for _, d := range []time.Time{deadline.Add(time.Hour), deadline, deadline.Add(time.Minute)} {
			cache.RecorderOf(ctx).Until(d)
		}
	})
	require.True(t, kept() || time.Now().After(deadline))
	time.Sleep(time.Until(deadline))
	require.False(t, kept())
}

func TestDeadlineOfAFragmentEndsAllThatContainIt(t *testing.T) {
	const outer, inner, sibling = 1, 2, 3
	w := newEmbeddedWorld(t)
	p := w.process()
	for _, id := range sequence(3) {
		w.commit(id, "value")
		p.read(id)
	}
	request := func() context.Context { ctx, _ := p.cache.Record(p.request()); return ctx }
	nothing, shape, deadline := func() {}, cache.Shape{}, time.Now().Add(300*time.Millisecond)

	// Only the first request sees the deadline. Each later one learns of it from the fragment that it reuses.
	ctx := request()
	p.render(ctx, inner, cache.Shape{1}, nothing)
	p.render(ctx, inner, shape, func() { cache.RecorderOf(ctx).Until(deadline) })
	p.render(ctx, sibling, shape, nothing)
	entries := p.Peek(ctx, []int64{inner}, cache.Asked)
	p.Attach(inner, entries[0], cache.RecorderOf(ctx).Begin(), cache.Shape{1}, nil) // Has the list relinked.
	ctx = request()
	reused := false
	p.render(ctx, outer, shape, func() { reused = p.render(ctx, inner, shape, nothing) })
	kept := p.keepAnswer(func(ctx context.Context) { reused = p.render(ctx, outer, shape, nothing) && reused })
	if !kept() || !reused {
		require.True(t, time.Now().After(deadline))
		t.Skip("the machine was too slow to reuse the fragments in time")
	}

	time.Sleep(time.Until(deadline))
	require.False(t, kept())
	require.False(t, p.render(request(), outer, shape, nothing))
	require.False(t, p.render(request(), inner, shape, nothing))
	require.True(t, p.render(request(), sibling, shape, nothing))
}
