package rocketmq

import (
	"context"
	"time"
)

const (
	minBackoff = 100 * time.Millisecond
	maxBackoff = 2 * time.Second

	// An outage is logged when it begins, and this often while it lasts.
	outageLogInterval = time.Minute
)

// Consume passes messages to handle until ctx ends, and returns once the
// running calls have. It waits out any outage of RocketMQ.
//
// Each call gets ctx and up to 32 bodies, and calls run concurrently. If one
// returns an error or panics, all its bodies are delivered again after the
// broker's retry delay; after 16 retries they go to the group's dead-letter
// topic. Reporting failures is left to handle. A message that was handled may also come again.
//
// Consumers of a topic share its messages, within a process or across several.
// The first one ever starts from the oldest message.
func (t *Topic) Consume(ctx context.Context, handle func(ctx context.Context, bodies [][]byte) error) {
	backoff := minBackoff
	var warnedAt time.Time
	healthy := func() {
		if !warnedAt.IsZero() {
			t.log.InfoContext(ctx, "consuming from RocketMQ again")
		}
		backoff, warnedAt = minBackoff, time.Time{}
	}

	for {
		err := t.consumeWhileHealthy(ctx, handle, healthy)
		if ctx.Err() != nil {
			return
		}
		if time.Since(warnedAt) >= outageLogInterval {
			t.log.WarnContext(ctx, "cannot consume from RocketMQ; retrying", "error", err)
			warnedAt = time.Now()
		}
		if sleep(ctx, backoff) != nil {
			return
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

// consumeWhileHealthy runs one subscription until ctx ends or a broker loses
// sight of it. Left alone through a broker's restart, the library waits out its
// pulls, its heartbeat and its rebalance, 20 to 30 s each; a new subscription
// starts at once.
func (t *Topic) consumeWhileHealthy(ctx context.Context, handle handler, healthy func()) error {
	brokers, err := t.setUp(ctx, true)
	if err != nil {
		return err
	}
	w, err := t.newWatch(ctx, brokers)
	if err != nil {
		return err
	}
	defer w.close()

	sub := newSubscription(handle, t.log)
	defer sub.stop()
	if err := sub.start(ctx, t); err != nil {
		return err
	}

	for {
		if err := w.check(ctx, sub.instance); err != nil {
			return err
		}
		healthy()
		if err := sleep(ctx, watchInterval); err != nil {
			return err
		}
	}
}
