//go:build !race

// These tests stay out of race runs, as the client library has races of its own.

package rocketmq

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// realNameServer returns the address of the name server to test against.
func realNameServer(t *testing.T) string {
	t.Helper()
	addr := os.Getenv("LARDER_TEST_ROCKETMQ")
	if addr == "" {
		const reason = "LARDER_TEST_ROCKETMQ is not set; see scripts/services"
		require.NotEqual(t, "1", os.Getenv("LARDER_TEST_REAL"), reason)
		t.Skip(reason)
	}
	return addr
}

func realTopic(t *testing.T) *Topic {
	t.Helper()
	return newTopic(t, Options{NameServers: []string{realNameServer(t)}})
}

func numbered(prefix string, count int) [][]byte {
	bodies := make([][]byte, count)
	for i := range bodies {
		bodies[i] = fmt.Appendf(nil, "%s%d", prefix, i)
	}
	return bodies
}

// An inbox remembers the bodies it has handled.
type inbox struct {
	bodies sync.Map
}

func (in *inbox) handle(_ context.Context, bodies [][]byte) error {
	for _, body := range bodies {
		in.bodies.Store(string(body), true)
	}
	return nil
}

func (in *inbox) await(t *testing.T, bodies [][]byte) {
	t.Helper()
	require.Eventually(t, func() bool {
		for _, body := range bodies {
			if _, ok := in.bodies.Load(string(body)); !ok {
				return false
			}
		}
		return true
	}, patience, 10*time.Millisecond, "some messages did not arrive")
}

func TestPublisherCreatesTheTopic(t *testing.T) {
	topic := realTopic(t)
	// Together these exceed the broker's limit, by overhead and by size.
	bodies := numbered("small", 30_000)
	bodies = append(bodies, numbered(strings.Repeat("large", 300_000), 3)...)
	require.NoError(t, topic.Publish(t.Context(), bodies))

	var in inbox
	consume(t, topic, func(ctx context.Context, bodies [][]byte) error {
		assert.LessOrEqual(t, len(bodies), maxBodiesPerCall)
		return in.handle(ctx, bodies)
	})
	in.await(t, bodies)
}

func TestTopicsInOneProcessStayApart(t *testing.T) {
	for _, name := range []string{"first", "second"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			topic := realTopic(t)
			var in inbox
			consume(t, topic, func(ctx context.Context, bodies [][]byte) error {
				assert.Contains(t, string(bodies[0]), name)
				return in.handle(ctx, bodies)
			})
			bodies := numbered(name, 3)
			require.NoError(t, topic.Publish(t.Context(), bodies))
			in.await(t, bodies)
		})
	}
}

func TestExistingTopicKeepsItsQueues(t *testing.T) {
	topic := realTopic(t)
	nameServer, err := topic.dial(t.Context(), realNameServer(t))
	require.NoError(t, err)
	defer nameServer.close()
	brokers, err := allBrokers(t.Context(), nameServer)
	require.NoError(t, err)
	_, err = topic.ensureTopic(t.Context(), nameServer, topic.name, 3, brokers)
	require.NoError(t, err)

	require.NoError(t, topic.Publish(t.Context(), numbered("a", 1)))

	var route struct {
		QueueDatas []struct{ ReadQueueNums int }
	}
	require.NoError(t, nameServer.call(t.Context(), lookUpRoute, map[string]string{"topic": topic.name}, &route))
	require.Equal(t, 3, route.QueueDatas[0].ReadQueueNums)
}

func TestRefusalsAreReported(t *testing.T) {
	reserved := newTopic(t, Options{NameServers: []string{realNameServer(t)}, Topic: "rmq_sys_larder"})
	require.ErrorContains(t, reserved.Publish(t.Context(), numbered("a", 1)), "system topic")

	topic := realTopic(t)
	tooLarge := make([]byte, 5<<20)
	_, _ = rand.Read(tooLarge) // so that compression does not save it
	require.Error(t, topic.Publish(t.Context(), [][]byte{tooLarge}))
	require.NoError(t, topic.Publish(t.Context(), numbered("a", 1)))
}

func TestFailedMessagesComeAgain(t *testing.T) {
	topic := realTopic(t)
	var in inbox
	var calls atomic.Int32
	consume(t, topic, func(ctx context.Context, bodies [][]byte) error {
		switch calls.Add(1) {
		case 1:
			return errors.New("not yet")
		case 2:
			panic("not yet")
		}
		return in.handle(ctx, bodies)
	})
	bodies := numbered("a", 1)
	require.NoError(t, topic.Publish(t.Context(), bodies))
	in.await(t, bodies)
}

func TestInterruptedMessagesGoToTheNextConsumer(t *testing.T) {
	topic := realTopic(t)
	bodies := numbered("a", 5)
	require.NoError(t, topic.Publish(t.Context(), bodies))

	var running atomic.Int32
	stop := consume(t, topic, func(ctx context.Context, _ [][]byte) error {
		running.Add(1)
		defer running.Add(-1)
		<-ctx.Done()
		return ctx.Err()
	})
	require.Eventually(t, func() bool { return running.Load() > 0 }, patience, 10*time.Millisecond)
	stop()
	require.Zero(t, running.Load())

	var in inbox
	consume(t, topic, in.handle)
	in.await(t, bodies)
}

func TestConsumersShareAndTakeOver(t *testing.T) {
	first := realTopic(t)
	second := newTopic(t, Options{NameServers: first.nameServers, Topic: first.name})
	var in inbox
	var firstWorked, secondWorked atomic.Bool
	noting := func(worked *atomic.Bool) handler {
		return func(ctx context.Context, bodies [][]byte) error {
			worked.Store(true)
			return in.handle(ctx, bodies)
		}
	}
	stopFirst := consume(t, first, noting(&firstWorked))
	consume(t, second, noting(&secondWorked))

	require.Eventually(t, func() bool {
		assert.NoError(t, first.Publish(t.Context(), numbered("shared", 1)))
		return firstWorked.Load() && secondWorked.Load()
	}, patience, 10*time.Millisecond)

	stopFirst()
	// Each Publish goes to the next queue.
	bodies := numbered("left", queuesPerBroker)
	for _, body := range bodies {
		require.NoError(t, first.Publish(t.Context(), [][]byte{body}))
	}
	in.await(t, bodies)
}

// forwarder passes connections on to target while open is true, and otherwise
// hangs up. It returns its address, with a host name in it.
func forwarder(t *testing.T, target string, open *atomic.Bool) string {
	t.Helper()
	addr := serve(t, func(near net.Conn) {
		if !open.Load() {
			return
		}
		far, err := new(Topic).dial(t.Context(), target)
		if err != nil {
			return
		}
		defer far.close()
		go func() { _, _ = io.Copy(near, far.socket) }()
		_, _ = io.Copy(far.socket, near)
	})
	return strings.Replace(addr, "127.0.0.1", "localhost", 1)
}

func TestNameServerThatComesLate(t *testing.T) {
	var open atomic.Bool
	lines, log := newLogLines()
	topic := newTopic(t, Options{NameServers: []string{forwarder(t, realNameServer(t), &open)}, Logger: log})
	bodies := numbered("a", 3)

	var in inbox
	consume(t, topic, in.handle)
	for !strings.Contains(receive(t, lines), "cannot consume") {
		continue
	}
	require.ErrorContains(t, topic.Publish(t.Context(), bodies), "name server localhost:")

	open.Store(true)
	require.NoError(t, topic.Publish(t.Context(), bodies))
	in.await(t, bodies)
}

func TestSetUpPassesOverADeadNameServer(t *testing.T) {
	live := realNameServer(t)
	dead := serve(t, func(net.Conn) {})
	topic := newTopic(t, Options{NameServers: []string{dead, live}})
	for range 10 {
		_, err := topic.setUp(t.Context(), true)
		require.NoError(t, err)
	}
}

func TestWatchNoticesALostConsumer(t *testing.T) {
	topic := realTopic(t)
	brokers, err := topic.setUp(t.Context(), true)
	require.NoError(t, err)
	w, err := topic.newWatch(t.Context(), brokers)
	require.NoError(t, err)
	defer w.close()

	sub := quietSubscription(new(inbox).handle)
	stop := sync.OnceFunc(sub.stop)
	defer stop()
	require.NoError(t, sub.start(t.Context(), topic))
	require.NoError(t, w.check(t.Context(), sub.instance))
	require.ErrorContains(t, w.check(t.Context(), "another"), "does not list")

	stop()
	require.Eventually(t, func() bool { return w.check(t.Context(), sub.instance) != nil }, patience, 10*time.Millisecond)
}

func TestSenderFollowsItsBrokers(t *testing.T) {
	topic := realTopic(t)
	require.NoError(t, topic.Publish(t.Context(), numbered("a", 1)))
	original := topic.sender

	original.failed.Store(true)
	require.NoError(t, topic.Publish(t.Context(), numbered("b", 1)))
	require.Same(t, original, topic.sender)

	original.failed.Store(true)
	original.brokers = nil
	require.NoError(t, topic.Publish(t.Context(), numbered("c", 1)))
	require.NotSame(t, original, topic.sender)
}
