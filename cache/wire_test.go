package cache_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"
)

var errCutOff = errors.New("cut off from Redis")

// wire watches and disturbs one client's traffic.
type wire struct {
	cutOff atomic.Bool
	// lostPrefix, if set, cuts off only the commands on keys that start with it.
	lostPrefix atomic.Pointer[string]
	refused    atomic.Int64 // round trips, other than the breaker's probes
	// between, if set, runs after each command of a pipeline, as another client could.
	between func()

	mu      sync.Mutex
	trips   [][]string
	held    string
	gate    *gate
	losing  bool
	lost    []byte
	resends int
}

// holdReply keeps the next good reply to a command from arriving. "eval" covers EVALSHA too.
func (w *wire) holdReply(t *testing.T, command string) *gate {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.held, w.gate = command, newGate(t)
	return w.gate
}

// takeTrips returns the commands of each round trip since the last call.
func (w *wire) takeTrips() (trips [][]string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	trips, w.trips = w.trips, nil
	return trips
}

func (w *wire) trip(commands []redis.Cmder, send func() error) error {
	var names []string
	for _, command := range commands {
		names = append(names, command.Name())
	}
	if len(names) == 0 || slices.Contains([]string{"hello", "client", "command", "cluster"}, names[0]) {
		return send()
	}
	if w.cutOff.Load() || slices.ContainsFunc(commands, w.isLost) {
		if names[0] != "unlink" {
			w.refused.Add(1)
		}
		for _, command := range commands {
			command.SetErr(errCutOff)
		}
		return errCutOff
	}
	err := send()
	var g *gate
	w.mu.Lock()
	w.trips = append(w.trips, names)
	if w.held != "" && strings.HasPrefix(names[0], w.held) && err == nil {
		g, w.held = w.gate, ""
	}
	w.mu.Unlock()
	if g != nil {
		g.pass()
	}
	return err
}

func (w *wire) isLost(command redis.Cmder) bool {
	prefix := w.lostPrefix.Load()
	return prefix != nil && slices.ContainsFunc(command.Args(), func(arg any) bool {
		name, _ := arg.(string)
		return strings.HasPrefix(name, *prefix)
	})
}

func (w *wire) DialHook(next redis.DialHook) redis.DialHook { return next }

func (w *wire) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		return w.trip([]redis.Cmder{command}, func() error { return next(ctx, command) })
	}
}

func (w *wire) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		return w.trip(commands, func() (err error) {
			if w.between == nil {
				return next(ctx, commands)
			}
			for one := range slices.Chunk(commands, 1) {
				err = errors.Join(err, next(ctx, one))
				w.between()
			}
			return err
		})
	}
}

// loseScriptReply breaks the connection once Redis has run the next script.
// It works on the socket, since the client's retries happen beneath its hooks.
func (w *wire) loseScriptReply() (resends func() int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.losing = true
	return func() int {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.resends
	}
}

func (w *wire) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &socket{Conn: conn, wire: w}, nil
}

type socket struct {
	net.Conn
	wire   *wire
	broken bool
}

func (s *socket) Write(data []byte) (int, error) {
	s.wire.mu.Lock()
	if s.wire.losing && bytes.Contains(data, []byte("evalsha")) {
		s.wire.losing, s.wire.lost, s.broken = false, bytes.Clone(data), true
	} else if bytes.Equal(data, s.wire.lost) {
		s.wire.resends++
	}
	s.wire.mu.Unlock()
	return s.Conn.Write(data)
}

func (s *socket) Read(data []byte) (int, error) {
	n, err := s.Conn.Read(data)
	if s.broken {
		return 0, io.EOF
	}
	return n, err
}
