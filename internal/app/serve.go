package app

import (
	"context"
	"fmt"
	"net"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/internal/demo"
	"github.com/larder/larder/internal/server"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/telemetry"
	"github.com/larder/larder/worker"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, in *invocation) error {
	return in.withShop(ctx, resident, func(ctx context.Context, s *shop.Shop) error {
		if err := demo.Retire(ctx, s); err != nil {
			return err
		}
		public, err := in.openDoor(ctx, s)
		if err != nil {
			return err
		}
		in.logger.Info("serving", "address", public.listener.Addr().String(), "database", s.DB.Dialect, "worker", in.WithWorker)
		return in.reside(ctx, s, public)
	})
}

type workerCommand struct{}

func (workerCommand) Run(ctx context.Context, in *invocation) error {
	in.WithWorker = true
	return in.withShop(ctx, resident, func(ctx context.Context, s *shop.Shop) error {
		in.logger.Info("working", "database", s.DB.Dialect, "rocketmq", strings.Join(in.RocketMQ, ","))
		return in.reside(ctx, s, nil)
	})
}

// readiness passes while either store answers: each can serve reads without the other.
func readiness(s *shop.Shop) server.Readiness {
	return func(ctx context.Context) error {
		if ping(ctx, s.Redis) == nil {
			return nil
		}
		return s.DB.Ping(ctx)
	}
}

// reside runs the public address if there is one, the operators' routes
// and the worker, until ctx ends or one of them fails.
func (in *invocation) reside(ctx context.Context, s *shop.Shop, public *door) error {
	in.tuneCollector()
	tracer, flushTraces, err := telemetry.Start(ctx, release(), in.logger)
	if err != nil {
		return err
	}
	defer flushTraces()
	registry := newRegistry(s, public)
	ctx, stop := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	defer func() {
		stop()
		_ = group.Wait() // Only after a failure to start, which is the error to report.
	}()
	if public != nil {
		public.executor.Tracer = tracer
		group.Go(func() error { return public.serve(ctx) })
	}

	if err := in.startOps(ctx, group, s, registry); err != nil {
		return err
	}

	if in.WithWorker {
		group.Go(func() error { return in.work(ctx, s, worker.NewMetrics(registry), tracer) })
	}
	return group.Wait()
}

func listen(ctx context.Context, address, setting string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; set %s to another address", err, setting)
	}
	return listener, nil
}

func trimmed(texts []string) []string {
	for i, text := range texts {
		texts[i] = strings.TrimSpace(text)
	}
	return texts
}
