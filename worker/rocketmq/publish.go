package rocketmq

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	client "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
)

const (
	// maxBatchBytes is a quarter of a broker's default limit.
	maxBatchBytes = 1 << 20

	// The limit applies to messages as stored, each with its own header.
	messageOverheadBytes = 512
)

// Publish returns nil once a broker has accepted every body. After an error,
// any of them may still be delivered, and the caller should try again later.
//
// A body must not be empty, nor larger than the broker allows (4 MiB by default).
func (t *Topic) Publish(ctx context.Context, bodies [][]byte) error {
	if slices.ContainsFunc(bodies, func(body []byte) bool { return len(body) == 0 }) {
		return errors.New("rocketmq: a message body is empty")
	}
	for _, batch := range batches(bodies) {
		s, err := t.readySender(ctx)
		if err == nil {
			err = s.send(ctx, t.name, batch)
		}
		if err != nil {
			return fmt.Errorf("publish to %s: %w", t.name, err)
		}
	}
	return nil
}

// batches splits bodies into runs within maxBatchBytes. A larger body goes alone.
func batches(bodies [][]byte) [][][]byte {
	var all [][][]byte
	start, size := 0, 0
	for i, body := range bodies {
		stored := len(body) + messageOverheadBytes
		if i > start && size+stored > maxBatchBytes {
			all = append(all, bodies[start:i])
			start, size = i, 0
		}
		size += stored
	}
	if start < len(bodies) {
		all = append(all, bodies[start:])
	}
	return all
}

// A sender is one of the library's producers, and the brokers it was made for.
type sender struct {
	producer client.Producer
	brokers  []string
	failed   atomic.Bool // since the topic was last set up
}

// readySender sets the topic up before the first send and after a failed one:
// a broker may have come back at a new address, or without its data.
func (t *Topic) readySender(ctx context.Context) (*sender, error) {
	t.mu.Lock()
	s, closed := t.sender, t.closed
	t.mu.Unlock()
	if closed {
		return nil, ErrClosed
	}
	if s != nil && !s.failed.Load() {
		return s, nil
	}
	brokers, err := t.setUp(ctx, false)
	if err != nil {
		return nil, err
	}
	return t.senderFor(brokers)
}

// senderFor replaces the sender if the brokers have changed, which its producer
// would take up to 30 s to notice.
func (t *Topic) senderFor(brokers []string) (*sender, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, ErrClosed
	}
	if t.sender != nil && slices.Equal(t.sender.brokers, brokers) {
		t.sender.failed.Store(false)
		return t.sender, nil
	}
	if err := t.dropSender(); err != nil {
		return nil, err
	}

	p, err := client.NewProducer(
		producer.WithNsResolver(t.resolver()),
		producer.WithCredentials(t.credentials),
		producer.WithGroupName(t.producerGroup()),
		// Clients with the same instance name share their state.
		producer.WithInstanceName(rand.Text()),
		// One retry reaches another broker; the rest are the caller's.
		producer.WithRetry(1),
	)
	if err != nil {
		return nil, err
	}
	if err := p.Start(); err != nil {
		return nil, err
	}
	t.sender = &sender{producer: p, brokers: brokers}
	return t.sender, nil
}

// dropSender must be called with t.mu held.
func (t *Topic) dropSender() error {
	s := t.sender
	if s == nil {
		return nil
	}
	t.sender = nil
	return s.producer.Shutdown()
}

func (s *sender) send(ctx context.Context, topic string, bodies [][]byte) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	// The library's route look-ups and writes ignore cancellation, so a send
	// may outlive this call, and needs bodies of its own.
	messages := make([]*primitive.Message, len(bodies))
	for i, body := range bodies {
		messages[i] = primitive.NewMessage(topic, bytes.Clone(body))
	}
	done := make(chan error, 1)
	go func() {
		result, err := s.producer.SendSync(ctx, messages...)
		if err == nil && result.Status != primitive.SendOK {
			err = fmt.Errorf("the broker could not flush or replicate in time (status %d)", result.Status)
		}
		if err != nil {
			s.failed.Store(true)
			err = causeOr(ctx, err)
		}
		done <- err
	}()

	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
