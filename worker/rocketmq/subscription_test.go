package rocketmq

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/hooks"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var oneMessage = []*primitive.MessageExt{{Message: primitive.Message{Body: []byte("a")}}}

func quietSubscription(handle handler) *subscription {
	return newSubscription(handle, slog.New(slog.DiscardHandler))
}

func TestDeliverMapsOutcomes(t *testing.T) {
	for _, tc := range []struct {
		name   string
		handle handler
		want   consumer.ConsumeResult
	}{
		{"success", func(context.Context, [][]byte) error { return nil }, consumer.ConsumeSuccess},
		{"error", func(context.Context, [][]byte) error { return errors.New("no") }, consumer.ConsumeRetryLater},
		{"panic", func(context.Context, [][]byte) error { panic("no") }, consumer.ConsumeRetryLater},
	} {
		t.Run(tc.name, func(t *testing.T) {
			require.Equal(t, tc.want, quietSubscription(tc.handle).deliver(t.Context(), oneMessage))
		})
	}
}

func TestStopWaitsForHandlersButNotForTheLibrary(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := quietSubscription(func(context.Context, [][]byte) error {
			time.Sleep(time.Hour)
			return nil
		})
		go s.deliver(t.Context(), oneMessage)
		synctest.Wait()

		began := time.Now()
		s.stop()
		require.Equal(t, time.Hour+settleTime+shutdownTimeout, time.Since(began))
	})
}

func TestStopHoldsMessagesUntilTheLibraryIsDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		calls := 0
		s := quietSubscription(func(ctx context.Context, _ [][]byte) error {
			calls++
			<-ctx.Done()
			return ctx.Err()
		})
		released := make(chan struct{}, 3)
		deliver := func(ctx context.Context) {
			assert.Equal(t, consumer.ConsumeRetryLater, s.deliver(ctx, oneMessage))
			released <- struct{}{}
		}

		go deliver(ctx)
		synctest.Wait()
		cancel()
		s.stop()
		go deliver(t.Context())
		go func() {
			messages, err := s.holdLatePull(&hooks.FilterMessageContext{Msg: oneMessage})
			assert.NoError(t, err)
			assert.Equal(t, oneMessage, messages, "the library commits past messages that are filtered out")
			released <- struct{}{}
		}()
		synctest.Wait()
		assert.Empty(t, released)

		close(s.down)
		synctest.Wait()
		assert.Len(t, released, 3)
		assert.Equal(t, 1, calls)
	})
}
