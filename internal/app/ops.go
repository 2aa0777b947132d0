package app

import (
	"cmp"
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/internal/inspect"
	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/server"
	"github.com/larder/larder/internal/shop"
)

// startOps serves the operators' address in the group, until ctx ends.
func (in *invocation) startOps(ctx context.Context, group *errgroup.Group, s *shop.Shop, registry *prometheus.Registry) error {
	services, err := in.inspectServices(s)
	if err != nil {
		return err
	}
	registry.MustRegister(services)
	listener, err := listen(ctx, cmp.Or(in.OpsListen, defaultOpsListen), "LARDER_OPS_LISTEN")
	if err != nil {
		if in.OpsListen != "" {
			return err
		}
		// A server and a worker on one machine both try the default.
		in.logger.Warn("going on without the operators' address", "error", err)
		return nil
	}
	in.logger.Info("serving operators", "address", listener.Addr().String(), "dashboard", originOf(listener)+"/")
	routes := server.Ops(server.OpsOptions{Ready: in.probes.Coalesce(readiness(s)), Cache: s.Cache, Metrics: registry})
	group.Go(func() error {
		defer func() { _ = services.Close() }() // It has only read.
		return server.Serve(ctx, listener, routes, &in.probes, in.logger)
	})
	return nil
}

func (in *invocation) inspectServices(s *shop.Shop) (_ *inspect.Collector, err error) {
	o := inspect.Options{DB: s.DB, Embedded: in.RedisURL == ""}
	if o.Embedded {
		o.Redis = redisconn.Single(s.Redis.(*redis.Client).Options())
	} else if o.Redis, err = redisconn.Parse(in.RedisURL); err != nil {
		return nil, err
	}
	if len(in.RocketMQ) > 0 {
		if o.Broker, err = in.topic(""); err != nil {
			return nil, err
		}
	}
	return inspect.NewCollector(o), nil
}
