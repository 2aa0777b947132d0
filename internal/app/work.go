package app

import (
	"context"
	"fmt"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/internal/reservations"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/worker"
	"github.com/larder/larder/worker/rocketmq"
)

// reservationsSuffix makes the name of the order system's topic from that of Larder's own.
const reservationsSuffix = "-reservations"

// work runs the shop's worker until ctx ends, with one more job: to tell the
// order system of each change to a reservation.
func (in *invocation) work(ctx context.Context, s *shop.Shop, metrics *worker.Metrics, tracer trace.Tracer) error {
	var broker worker.Broker
	var orderSystem reservations.Publisher
	if len(in.RocketMQ) > 0 {
		changes, err := in.topic("")
		if err != nil {
			return err
		}
		orders, err := in.topic(reservationsSuffix)
		if err != nil {
			return err
		}
		defer func() { _, _ = changes.Close(), orders.Close() }() // What they did not send is still in the database.
		broker, orderSystem = changes, orders
		// The order system's consumer cannot start until its topic exists.
		var creating sync.WaitGroup
		defer creating.Wait()
		creating.Go(func() { orders.Create(ctx) })
	}
	w := s.Worker(broker)
	w.Metrics, w.Tracer, w.Jobs = metrics, tracer, append(w.Jobs, s.Reservations.Announcing(orderSystem))
	w.Run(ctx)
	return nil
}

// topic returns Larder's own topic, or the one with a suffix. It needs closing only after it has published.
func (in *invocation) topic(suffix string) (*rocketmq.Topic, error) {
	topic, err := rocketmq.New(rocketmq.Options{
		NameServers: trimmed(in.RocketMQ), Topic: in.RocketMQTopic + suffix,
		AccessKey: in.RocketMQAccessKey, SecretKey: in.RocketMQSecretKey, Logger: in.logger,
	})
	if err != nil {
		return nil, fmt.Errorf("LARDER_ROCKETMQ or LARDER_ROCKETMQ_TOPIC: %w", err)
	}
	return topic, nil
}
