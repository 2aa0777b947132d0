package inflight

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/gate"
)

// With the minimum budget, largeBuild has 8 MiB and largeSend 16 MiB.
const mebibyte = 1 << 20

func newTestLimiter() *Limiter { return NewLimiter(minBudgetBytes, func(int64) {}) }

type fakeConn struct {
	stalled, aborted atomic.Bool
}

func (c *fakeConn) IsStalled() bool { return c.stalled.Load() }
func (c *fakeConn) Abort()          { c.aborted.Store(true) }

func reserveBody(t *testing.T, l *Limiter, body []byte, conn Conn) *Reservation {
	r := new(l.NewReservation())
	require.True(t, r.TryReserveBody(body))
	r.SetConn(conn)
	return r
}

// fillLargeBuild returns the reservation that takes the pool past its limit.
func fillLargeBuild(t *testing.T, l *Limiter) *Reservation {
	r := new(l.NewReservation())
	require.NoError(t, r.Grow(t.Context(), 64*mebibyte))
	return r
}

// startGrow returns once Grow has finished or is blocked.
func startGrow(ctx context.Context, r *Reservation, totalBytes int) <-chan error {
	result := make(chan error, 1)
	go func() { result <- r.Grow(ctx, totalBytes) }()
	synctest.Wait()
	return result
}

func TestSmallResponsesTakeNoLock(t *testing.T) {
	l := newTestLimiter()
	l.mu.Lock()
	defer l.mu.Unlock()
	r := l.NewReservation()
	require.NoError(t, r.Grow(t.Context(), maxSmallBuildBytes))
	require.NoError(t, r.ReserveBody(t.Context(), make([]byte, r.MaxSmallBytes)))
	r.SetConn(new(fakeConn))
	r.Release()
	assert.Zero(t, l.UsedBytes())
}

func TestASharedBodyCountsOnceAndIsReported(t *testing.T) {
	var reported []int64
	l, body := NewLimiter(minBudgetBytes, func(bytes int64) { reported = append(reported, bytes) }), make([]byte, 20*mebibyte)
	first, second := reserveBody(t, l, body, nil), reserveBody(t, l, body, nil)
	assert.False(t, new(l.NewReservation()).TryReserveBody(make([]byte, mebibyte)))
	first.Release()
	assert.EqualValues(t, len(body), l.UsedBytes())
	second.Release()
	assert.Equal(t, []int64{20 * mebibyte, 0}, reported)
}

func TestOnlyStalledConnectionsAreAbortedAndOnlyForWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, reading, stalled, medium := newTestLimiter(), new(fakeConn), new(fakeConn), new(fakeConn)
		stalled.stalled.Store(true)
		medium.stalled.Store(true)
		reserveBody(t, l, make([]byte, maxMediumBytes), medium)
		reserveBody(t, l, make([]byte, 10*mebibyte), reading)
		blocked := reserveBody(t, l, make([]byte, 10*mebibyte), stalled)
		time.Sleep(5 * time.Second)
		require.False(t, stalled.aborted.Load())

		result := make(chan error)
		go func() { result <- new(l.NewReservation()).ReserveBody(t.Context(), make([]byte, 10*mebibyte)) }()
		synctest.Wait()
		assert.Equal(t, []bool{false, true, false}, []bool{reading.aborted.Load(), stalled.aborted.Load(), medium.aborted.Load()})
		time.Sleep(SendTimeout - 4*time.Second)
		assert.True(t, reading.aborted.Load(), "past SendTimeout")
		blocked.Release()
		assert.NoError(t, <-result)
		assert.EqualValues(t, 2, l.AbortCount())
	})
}

func TestMutationsGoFirstThenTheNewestQueryThenEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTestLimiter()
		holder, waiters, results := fillLargeBuild(t, l), make([]Reservation, 4), make([]<-chan error, 4)
		for i := range waiters {
			waiters[i] = l.NewReservation()
			if waiters[i].LowPriority = i == 3; i == 1 {
				require.NoError(t, waiters[i].Require("client"))
			}
			results[i] = startGrow(t.Context(), &waiters[i], 10*mebibyte)
			time.Sleep(time.Millisecond)
		}
		for _, next := range []int{1, 2, 0, 3} {
			require.Empty(t, results[next])
			holder.Release()
			require.NoError(t, <-results[next])
			synctest.Wait()
			holder = &waiters[next]
		}
	})
}

func TestTheNewestQueryIsNotOvertakenAsItGrows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTestLimiter()
		holder, older, newest := fillLargeBuild(t, l), new(l.NewReservation()), new(l.NewReservation())
		olderResult := startGrow(t.Context(), older, 10*mebibyte)
		time.Sleep(time.Millisecond)
		newestResult := startGrow(t.Context(), newest, mebibyte)

		holder.Release()

		require.NoError(t, <-newestResult)
		for _, totalBytes := range []int{2 * mebibyte, 20 * mebibyte} {
			require.Len(t, startGrow(t.Context(), newest, totalBytes), 1)
		}
		newest.Release()
		require.NoError(t, <-olderResult)
	})
}

func TestQueriesAreShedAndMutationsNever(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := newTestLimiter()
		holder := fillLargeBuild(t, l)
		var queries []<-chan error
		for range l.pools[largeBuild].maxWaiters + 1 {
			r := new(l.NewReservation())
			require.NoError(t, r.Grow(t.Context(), maxMediumBytes))
			queries = append(queries, startGrow(t.Context(), r, mebibyte))
		}
		require.Len(t, queries[0], 1, "a full queue sheds its oldest")
		require.Empty(t, queries[1])
		assert.Len(t, startGrow(t.Context(), new(l.NewReservation()), maxMediumBytes), 1, "medium responses do not wait")
		time.Sleep(waitTimeout)
		for _, result := range queries {
			require.ErrorIs(t, <-result, gate.ErrBusy)
		}

		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan error, maxRequiredWaiters)
		for i := range maxRequiredWaiters {
			r, client := l.NewReservation(), i/maxRequiredWaitersPerClient
			if i > 0 && i%maxRequiredWaitersPerClient == 0 {
				require.ErrorIs(t, r.Require(client-1), gate.ErrBusy, "a client that has used up its share")
			}
			require.NoError(t, r.Require(client))
			go func() {
				results <- r.Grow(ctx, mebibyte)
				r.Release()
			}()
			synctest.Wait()
		}
		require.ErrorIs(t, new(l.NewReservation()).Require("another client"), gate.ErrBusy)
		cancel()
		time.Sleep(time.Hour)
		holder.Release()
		for range maxRequiredWaiters {
			require.NoError(t, <-results)
		}
	})
}

func TestAWaiterLeavesItsGates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, g := newTestLimiter(), gate.New(1, 0, 0)
		fillLargeBuild(t, l)
		r := l.NewReservation()
		require.NoError(t, r.EnterGate(t.Context(), g))
		ctx, cancel := context.WithCancel(t.Context())
		result := startGrow(ctx, &r, mebibyte)
		require.NoError(t, g.Enter(t.Context()))
		cancel()
		require.ErrorIs(t, <-result, context.Canceled)
		r.LeaveGate(g)
		assert.ErrorIs(t, g.Enter(t.Context()), gate.ErrBusy, "the slot is not released twice")
	})
}

func TestResponsesThatGrowTogetherAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const responseCount, responseBytes = 20, 12 * mebibyte
		l, results := newTestLimiter(), make(chan error)
		for range responseCount {
			go func() {
				r := l.NewReservation()
				var err error
				for size := 1 << 10; size < responseBytes && err == nil; size *= 2 {
					err = r.Grow(t.Context(), size)
					assert.Less(t, l.UsedBytes(), int64(minBudgetBytes*3/4+2*responseBytes))
					time.Sleep(time.Millisecond)
				}
				if err == nil {
					err = r.ReserveBody(t.Context(), make([]byte, responseBytes))
					time.Sleep(evictionInterval)
				}
				r.Release()
				results <- err
			}()
		}
		for range responseCount {
			require.NoError(t, <-results)
		}
		assert.Zero(t, l.UsedBytes())
	})
}
