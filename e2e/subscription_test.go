package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var subscribers = flag.Int("subscribers", 0, "run the subscription drill with so many, and hold it to 1 s and 100 KB each")

// nextEvent waits for a subscription's next answer or errors, or else returns "complete" or why the connection ended.
type nextEvent func() string

var transports = map[string]func(client, obj) nextEvent{"SSE": client.subscribeByEvents, "WebSocket": client.subscribeBySocket}

func (c client) subscribeByEvents(operation obj) nextEvent {
	body, err := json.Marshal(operation)
	require.NoError(c.t, err)
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.origin+"/graphql", bytes.NewReader(body))
	require.NoError(c.t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	answer, err := c.http.Do(request) //nolint:bodyclose // It is closed with the test.
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = answer.Body.Close() })
	require.Contains(c.t, answer.Header.Get("Content-Type"), "text/event-stream")
	lines := bufio.NewReader(answer.Body)
	return func() string {
		for {
			line, err := lines.ReadString('\n')
			if err != nil {
				return err.Error()
			}
			if text, ok := strings.CutPrefix(line, "data: "); ok {
				return strings.TrimSpace(text)
			} else if line == "event: complete\n" {
				return "complete"
			}
		}
	}
}

type socket struct {
	t    *testing.T
	conn *websocket.Conn
}

func (c client) dial() socket {
	options := &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}}
	conn, _, err := websocket.Dial(c.t.Context(), c.origin+"/graphql", options) //nolint:bodyclose // The connection owns it.
	require.NoError(c.t, err)
	conn.SetReadLimit(-1)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	return socket{c.t, conn}
}

func (s socket) send(frames ...obj) socket {
	for _, frame := range frames {
		require.NoError(s.t, wsjson.Write(s.t.Context(), s.conn, frame))
	}
	return s
}

func (s socket) next() string {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	for {
		var frame struct {
			Type    string
			Payload json.RawMessage
		}
		switch err := wsjson.Read(ctx, s.conn, &frame); {
		case err != nil:
			return fmt.Sprint("closed ", int(websocket.CloseStatus(err)))
		case frame.Payload != nil:
			return string(frame.Payload)
		case frame.Type == "complete":
			return frame.Type
		}
	}
}

func subscribeFrame(id any, operation obj) obj {
	return obj{"type": "subscribe", "id": fmt.Sprint(id), "payload": operation}
}

func (c client) subscribeBySocket(operation obj) nextEvent {
	hello := obj{"type": "connection_init"}
	if c.token != "" {
		hello["payload"] = obj{"Authorization": "Bearer " + c.token}
	}
	return c.dial().send(hello, subscribeFrame(1, operation)).next
}

func stockOf(skuID, selection string) obj {
	return obj{"query": `subscription ($id: ID!) { stockChanged(skuId: $id) { ` + selection + ` } }`, "variables": obj{"id": skuID}}
}

func available(units int) string {
	return fmt.Sprintf(`{"data":{"stockChanged":{"available":%d}}}`, units)
}

func TestStockChanged(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		server := s.larder("serve")
		guest := server.guest()
		admin := s.admin(guest)
		writer := admin
		if !s.engines.Embedded() {
			writer = admin.via(s.serve())
		}
		open := map[string]nextEvent{}
		for name, subscribe := range transports {
			sku, mei := writer.product(name, 5, nil), admin.user("mei")
			guests, meis := subscribe(guest, stockOf(sku, "available")), subscribe(mei, stockOf(sku, "available"))
			idle := subscribe(mei, stockOf(sku, "id"))
			assert.Equal(t, available(5), guests(), name)
			assert.Equal(t, available(5), meis(), name)
			assert.Contains(t, idle(), "stock_", name)
			writer.do(adjustStock, adjustment(sku, 2))
			assert.Equal(t, available(7), subscribe(guest, stockOf(sku, "available"))(), "a newcomer's first answer is fresh")
			assert.Equal(t, available(7), guests(), name)
			assert.Equal(t, available(7), meis(), name)

			mei.via(writer).do(signOut, nil)
			assert.Contains(t, idle(), "UNAUTHENTICATED", name)
			assert.Contains(t, meis(), "UNAUTHENTICATED", name)
			writer.do(adjustStock, adjustment(sku, 1))
			assert.Equal(t, available(8), guests(), name)
			open[name] = guests

			unknown := subscribe(guest, stockOf("sku_999", "available"))
			assert.Contains(t, unknown(), "BAD_USER_INPUT", name)
			assert.Equal(t, "complete", unknown(), name)
		}
		server.terminate()
		assert.Equal(t, "EOF", open["SSE"]())
		assert.Equal(t, "closed 1001", open["WebSocket"]())
		server.succeeds()
	})
}

func TestSubscribersShareOnlyWhatIsPublic(t *testing.T) {
	t.Parallel()
	for _, cached := range []string{"true", "false"} {
		s := bareSite(t).with("LARDER_CACHE=" + cached)
		token := s.admin(client{}).token // A server with no cache must be alone on its database.
		guest := s.serve()
		admin := guest.as(token)
		sku := admin.product("SOY", 5, nil)
		operation := stockOf(sku, "available reserved")
		admins, guests := admin.subscribeByEvents(operation), guest.subscribeBySocket(operation)
		for range 5 {
			assert.Contains(t, admins(), `"reserved":0`)
			assert.NotContains(t, guests(), `"reserved":0`)
			admin.do(adjustStock, adjustment(sku, 1))
		}
	}
}

func TestOnlySubscriptionsStream(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	guest := s.serve()
	live, hello := stockOf(s.admin(guest).product("SOY", 5, nil), "available"), obj{"type": "connection_init"}

	asUrqlDoes := guest.post(obj{"query": signOut}, "Accept", "application/json, text/event-stream")
	assert.Equal(t, []string{"UNAUTHENTICATED"}, asUrqlDoes.codes(t))
	assert.Equal(t, []string{"BAD_USER_INPUT"}, guest.post(live).codes(t))
	assert.Equal(t, []string{"BAD_USER_INPUT"}, guest.post([]obj{live}, "Accept", "text/event-stream").codes(t))
	assert.Contains(t, guest.subscribeBySocket(obj{"query": "{ __typename }"})(), "BAD_USER_INPUT")

	assert.Equal(t, "closed 4401", guest.dial().send(subscribeFrame(1, live)).next())
	assert.Equal(t, "closed 4403", guest.dial().send(obj{"type": "connection_init", "payload": obj{"authorization": "Bearer unknown"}}).next())
	assert.Equal(t, "closed 4429", guest.dial().send(hello, hello).next())
	assert.Equal(t, "closed 4400", guest.dial().send(hello, obj{"type": "start"}).next())

	full := guest.dial().send(hello)
	for id := range 100 {
		require.Equal(t, available(5), full.send(subscribeFrame(id, live)).next())
	}
	assert.Contains(t, full.send(subscribeFrame(100, live)).next(), "RATE_LIMITED")
	assert.Equal(t, available(5), full.send(obj{"type": "complete", "id": "0"}, subscribeFrame(0, live)).next())
	assert.Equal(t, "closed 4409", full.send(subscribeFrame(0, live)).next())
}

func TestAStalledSubscriberHoldsUpNeitherOthersNorAShutdown(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	server := s.larder("serve")
	guest := server.guest()
	admin := s.admin(guest)
	sku, selection := admin.product("SOY", 0, obj{"description": strings.Repeat("酱", 20_000)}), "available"
	for i := range 30 { // Each event is about 2 MB, so that a few fill the sockets' buffers.
		selection += fmt.Sprintf(" a%d: sku { description }", i)
	}
	for _, subscribe := range transports {
		subscribe(guest, stockOf(sku, selection))
	}
	reader := guest.subscribeByEvents(stockOf(sku, selection))
	for units := range 10 {
		require.True(t, strings.Contains(reader(), fmt.Sprintf(`"available":%d,`, units)))
		admin.do(adjustStock, adjustment(sku, 1))
	}
	server.terminate()
	server.succeeds()
	assert.NotContains(t, server.stderr.String(), "did not finish")
}

func TestManySubscribersGetTheFinalValue(t *testing.T) {
	const changes = 20
	count := max(*subscribers, 100)
	for name, subscribe := range transports {
		t.Run(name, func(t *testing.T) {
			s := bareSite(t)
			server := s.larder("serve")
			guest := server.guest()
			admin := s.admin(guest)
			sku, idle := admin.product("SOY", 0, nil), server.residentBytes()

			arrivals := make(chan time.Time, count)
			for range count {
				next := subscribe(guest, stockOf(sku, "available"))
				require.Equal(t, available(0), next())
				go func() {
					event := next()
					for event != available(changes) && strings.HasPrefix(event, `{"data"`) {
						event = next()
					}
					assert.Equal(t, available(changes), event)
					arrivals <- time.Now()
				}()
			}
			for range changes {
				admin.do(adjustStock, adjustment(sku, 1))
			}
			written, slowest := time.Now(), time.Duration(0)
			for range count {
				slowest = max(slowest, (<-arrivals).Sub(written))
			}
			each := (server.residentBytes() - idle) / count
			t.Logf("%d subscribers: the last had the final value after %s; %d bytes each", count, slowest, each)
			if *subscribers > 0 {
				assert.Less(t, slowest, time.Second)
				assert.Less(t, each, 100_000)
			}
		})
	}
}

// residentBytes is 0 where there is no /proc.
func (p *process) residentBytes() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid))
	match := regexp.MustCompile(`VmRSS:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kibibytes, err := strconv.Atoi(string(match[1]))
	require.NoError(p.t, err)
	return kibibytes << 10
}
