package rocketmq

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience bounds every wait. It is far longer than a busy machine needs, yet
// shorter than the library's 20 and 30 s timers, so a test fails if it has to
// rely on them.
const patience = 15 * time.Second

func newTopic(t *testing.T, opts Options) *Topic {
	t.Helper()
	if opts.Topic == "" {
		opts.Topic = "test-" + rand.Text()
	}
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	topic, err := New(opts)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, topic.Close()) })
	return topic
}

// consume runs Consume until stop is called or the test ends.
func consume(t *testing.T, topic *Topic, handle handler) (stop func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		topic.Consume(ctx, handle)
	}()
	stop = func() {
		cancel()
		receive(t, done)
	}
	t.Cleanup(stop)
	return stop
}

func receive[T any](t *testing.T, ch <-chan T) T {
	t.Helper()
	select {
	case value := <-ch:
		return value
	case <-time.After(patience):
		require.FailNow(t, "timed out")
		panic("unreachable")
	}
}

// serve runs accept for each connection to a loopback port, and returns the
// port's address. Connections close when accept returns or the test ends.
func serve(t *testing.T, accept func(net.Conn)) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				hangUp := func() { _ = socket.Close() }
				defer hangUp()
				defer context.AfterFunc(t.Context(), hangUp)()
				accept(socket)
			})
		}
	})
	t.Cleanup(func() {
		require.NoError(t, listener.Close())
		running.Wait()
	})
	return listener.Addr().String()
}

// logLines is a log destination that a test can wait on. It drops lines once full.
type logLines chan string

func newLogLines() (logLines, *slog.Logger) {
	lines := make(logLines, 100)
	return lines, slog.New(slog.NewTextHandler(lines, nil))
}

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}
