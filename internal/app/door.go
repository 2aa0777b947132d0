package app

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/persisted"
	"github.com/larder/larder/internal/ratelimit"
	"github.com/larder/larder/internal/server"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/resolvers"
)

// door is the public address, and what runs in the background for it.
type door struct {
	listener net.Listener
	routes   *http.ServeMux

	shop     *shop.Shop
	executor *graph.Executor
	probes   *server.Probes
	logger   *slog.Logger
	// hangups is nil when no manifest is a file.
	hangups chan os.Signal

	untrustedProxies *server.UntrustedProxies
}

// openDoor reads the manifests, those built in and those in the settings, and then listens.
func (in *invocation) openDoor(ctx context.Context, s *shop.Shop, manifests ...persisted.Source) (_ *door, err error) {
	d := &door{shop: s, executor: graph.NewExecutor(s, resolvers.New(s)), probes: &in.probes, logger: in.logger}
	d.executor.Limits, d.executor.PersistedOnly = ratelimit.New(int(in.RateLimit)), in.PersistedOnly
	manifests = append(manifests, in.manifests()...)
	if d.executor.Manifests, err = persisted.Load(manifests, d.executor.Check); err != nil {
		return nil, fmt.Errorf("LARDER_PERSISTED_QUERIES: %w", err)
	}
	if in.PersistedOnly && len(manifests) == 0 {
		in.logger.Warn("only admins can use the API: LARDER_PERSISTED_ONLY is set and LARDER_PERSISTED_QUERIES is not")
	}

	d.untrustedProxies = server.NewUntrustedProxies(in.logger)
	options := server.Options{Executor: d.executor, Cache: s.Cache, Ready: in.probes.Coalesce(readiness(s)), UntrustedProxies: d.untrustedProxies}
	if len(in.TrustedProxies) == 0 {
		options.Proxies = server.LoopbackProxies
	}
	for _, trusted := range in.TrustedProxies {
		options.Proxies = append(options.Proxies, netip.Prefix(trusted))
	}
	for _, allowed := range in.CORSOrigins {
		options.Origins = append(options.Origins, string(allowed))
	}
	d.routes = server.Public(options)
	if d.listener, err = listen(ctx, in.Listen, "LARDER_LISTEN"); err != nil {
		return nil, err
	}
	if len(in.PersistedQueries) > 0 {
		d.hangups = make(chan os.Signal, 1)
		signal.Notify(d.hangups, syscall.SIGHUP)
	}
	return d, nil
}

func (s *Settings) manifests() (sources []persisted.Source) {
	for _, file := range trimmed(s.PersistedQueries) {
		sources = append(sources, persisted.Source{Name: file})
	}
	return sources
}

// serve answers until ctx ends. The background work outlasts the last request, which may still leave it some.
func (d *door) serve(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	background.Go(func() { d.shop.Run(serving) })
	background.Go(func() { d.executor.Limits.Share(serving, d.shop.Cache, d.shop.Namespace) })
	if d.hangups != nil {
		defer signal.Stop(d.hangups)
		background.Go(func() { d.executor.Manifests.Watch(serving, d.hangups, d.logger) })
	}
	return server.Serve(ctx, d.listener, d.routes, d.probes, d.logger)
}
