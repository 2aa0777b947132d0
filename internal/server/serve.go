package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	// For a request's header, and for all of it.
	headerTimeout, readTimeout = 10 * time.Second, 20 * time.Second
	// Orchestrators allow 30 seconds between SIGTERM and SIGKILL.
	drainTimeout = 25 * time.Second
	// Shutdown closes idle connections, even under a request that is on its way. Busy clients send theirs within this
	// time, and are told to hang up.
	lastCall = 50 * time.Millisecond
)

// Serve answers requests until ctx ends. It then sees its clients off, finishes the requests in flight and ends the
// subscriptions.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, probes *Probes, logger *slog.Logger) error {
	stopping, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	streams, exit := &streams{stopping: stopping}, newExit(handler, probes)
	base := context.WithValue(context.WithoutCancel(ctx), streamsKey{}, streams)
	server := &http.Server{
		Handler:           exit,
		BaseContext:       func(net.Listener) context.Context { return base },
		ConnContext:       withConn,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(corkListener{listener}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()

	exit.announce(context.Cause(ctx))
	_ = listener.Close() // It is given up either way.
	if err := <-failed; !errors.Is(err, net.ErrClosed) {
		logger.Warn("the listener failed while stopping", "error", err)
	}
	time.Sleep(lastCall)
	stop()
	err := server.Shutdown(draining)
	if errors.Is(err, context.DeadlineExceeded) {
		logger.Warn("closing connections whose requests did not finish", "after", drainTimeout)
		return server.Close()
	}
	streams.open.Wait()
	return err
}
