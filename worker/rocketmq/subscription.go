package rocketmq

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	client "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/hooks"
	"github.com/apache/rocketmq-client-go/v2/primitive"
)

const (
	maxBodiesPerCall = 32

	// settleTime lets the library finish, before its shutdown, what it does
	// out of our sight: queueing the last pull and recording the last result.
	settleTime = 100 * time.Millisecond

	// shutdownTimeout bounds the wait for offsets to be saved. Offsets that
	// are lost only cause redelivery.
	shutdownTimeout = time.Second
)

type handler = func(ctx context.Context, bodies [][]byte) error

// A subscription is the life of one of the library's consumers, which cannot
// be restarted and does not wait for its handlers.
type subscription struct {
	instance string // unique, as clients with the same name share their state
	handle   handler
	log      *slog.Logger

	mu       sync.Mutex
	stopping bool
	handlers sync.WaitGroup

	drained chan struct{} // closed when the consumer may shut down
	down    chan struct{} // closed when it has
}

func newSubscription(handle handler, log *slog.Logger) *subscription {
	return &subscription{
		instance: rand.Text(),
		handle:   handle,
		log:      log,
		drained:  make(chan struct{}),
		down:     make(chan struct{}),
	}
}

// start must be followed by stop, even if it fails.
func (s *subscription) start(ctx context.Context, t *Topic) error {
	started := make(chan error, 1)
	// The library takes no context, and may block for many seconds.
	go func() {
		defer close(s.down)
		c, err := s.startConsumer(ctx, t)
		started <- err
		if err != nil {
			return
		}
		<-s.drained
		if err := c.Shutdown(); err != nil {
			s.log.WarnContext(ctx, "cannot shut the RocketMQ consumer down", "error", err)
		}
	}()

	select {
	case err := <-started:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *subscription) startConsumer(ctx context.Context, t *Topic) (client.PushConsumer, error) {
	c, err := client.NewPushConsumer(
		consumer.WithNsResolver(t.resolver()),
		consumer.WithCredentials(t.credentials),
		consumer.WithGroupName(t.group()),
		consumer.WithInstance(s.instance),
		consumer.WithConsumeFromWhere(consumer.ConsumeFromFirstOffset),
		consumer.WithConsumeMessageBatchMaxSize(maxBodiesPerCall),
		consumer.WithFilterMessageHook([]hooks.FilterMessageHook{s.holdLatePull}),
	)
	if err != nil {
		return nil, err
	}
	everything := consumer.MessageSelector{Type: consumer.TAG, Expression: "*"}
	err = c.Subscribe(t.name, everything, func(_ context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
		return s.deliver(ctx, messages), nil
	})
	if err != nil {
		return nil, err
	}
	return c, c.Start()
}

// stop waits for the running handlers, then shuts the consumer down.
func (s *subscription) stop() {
	s.mu.Lock()
	s.stopping = true
	s.mu.Unlock()
	s.handlers.Wait()

	time.Sleep(settleTime)
	close(s.drained)
	select {
	case <-s.down:
	case <-time.After(shutdownTimeout):
	}
}

// holdLatePull keeps messages that arrive during a stop away from the library
// until it is down. Its shutdown closes the channel they would be sent on, and
// nothing recovers that panic.
func (s *subscription) holdLatePull(pull *hooks.FilterMessageContext) ([]*primitive.MessageExt, error) {
	s.mu.Lock()
	stopping := s.stopping
	s.mu.Unlock()
	if stopping {
		<-s.down
	}
	return pull.Msg, nil
}

func (s *subscription) deliver(ctx context.Context, messages []*primitive.MessageExt) consumer.ConsumeResult {
	if ctx.Err() == nil && s.admit() {
		err := s.callHandler(ctx, messages)
		s.handlers.Done()
		if err == nil {
			return consumer.ConsumeSuccess
		}
		if ctx.Err() == nil {
			s.log.DebugContext(ctx, "messages failed and go back to RocketMQ", "count", len(messages), "error", err)
			return consumer.ConsumeRetryLater
		}
	}
	// A stop is not the messages' fault. Once down, the library ignores the
	// result, so the next consumer gets them at once and no retry is spent.
	<-s.down
	return consumer.ConsumeRetryLater
}

func (s *subscription) admit() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.stopping {
		s.handlers.Add(1)
	}
	return !s.stopping
}

// callHandler turns a panic into an error. The library would neither retry nor
// acknowledge the messages, and their queue's offset would stick.
func (s *subscription) callHandler(ctx context.Context, messages []*primitive.MessageExt) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("panic: %v\n%s", value, debug.Stack())
		}
	}()
	bodies := make([][]byte, len(messages))
	for i, message := range messages {
		bodies[i] = message.Body
	}
	return s.handle(ctx, bodies)
}
