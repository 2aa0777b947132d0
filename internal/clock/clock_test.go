package clock_test

import (
	"context"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/clock"
)

// keepAnswer derives an answer from some work, and returns a function that tells whether it is still usable.
func keepAnswer(t *testing.T, work func(context.Context)) (kept func() bool) {
	client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	c, err := cache.New(cache.Options{Redis: client})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	ctx, err := c.CatchUp(t.Context())
	require.NoError(t, err)

	const hash = 1 << 40
	memo := cache.NewMemo[string](c, "answer")
	for range 2 { // What is asked once is not kept.
		ctx, recorder := c.Record(ctx)
		span := recorder.Begin()
		work(ctx)
		memo.Derive(hash, span, func() (string, int) { return "answer", 6 })
	}
	return func() bool { return memo.Get(hash) != nil }
}

func TestNowKeepsAnAnswerFromBeingCached(t *testing.T) {
	require.False(t, keepAnswer(t, func(ctx context.Context) { clock.Now(ctx) })())
}

func TestBeforeLetsAnAnswerBeCachedUntilTheInstant(t *testing.T) {
	var instant time.Time
	before := true
	kept := keepAnswer(t, func(ctx context.Context) {
		instant = time.Now().Add(200 * time.Millisecond)
		before = clock.Before(ctx, clock.At(instant))
	})
	require.True(t, (before && kept()) || time.Now().After(instant))
	time.Sleep(time.Until(instant))
	require.False(t, kept() && before)
}

func TestInstantThatHasPassedSetsNoDeadline(t *testing.T) {
	require.True(t, keepAnswer(t, func(ctx context.Context) { require.False(t, clock.Before(ctx, clock.At(time.Now()))) })())
}

func TestBeforeGoesByAnInjectedClockAndIsThenNotCached(t *testing.T) {
	now := time.Now().Add(time.Hour)
	require.False(t, keepAnswer(t, func(ctx context.Context) {
		ctx = clock.With(ctx, func() time.Time { return now })
		require.True(t, clock.Before(ctx, clock.At(now)+1))
		require.False(t, clock.Before(ctx, clock.At(now)))
	})())
}
