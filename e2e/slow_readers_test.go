package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var slowReaders = flag.Int("slow-readers", 0, "run TestUnreadResponses with this many 21 MiB responses and default settings, and limit RSS to 1.1 GiB")

// newLargeQuery returns a query whose response has 215 KiB for each of copyCount copies of cookbook 1.
func newLargeQuery(alias string, copyCount int) obj {
	return obj{"query": fmt.Sprintf(`{ nodes(ids: [%s]) { ... on Cookbook { %s: steps { imageUrl } } } }`, strings.Repeat(`"cookbook_1" `, copyCount), alias)}
}

// postWithoutReading sends a request on a new connection, and never reads from it.
func (c client) postWithoutReading(body any) net.Conn {
	encoded, err := json.Marshal(body)
	require.NoError(c.t, err)
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, c.origin+"/graphql", bytes.NewReader(encoded))
	require.NoError(c.t, err)
	request.Header = http.Header{"Content-Type": {"application/json"}}
	conn, err := new(net.Dialer).DialContext(c.t.Context(), "tcp", request.Host)
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(c.t, request.Write(conn))
	return conn
}

func parseNumber(t *testing.T, pattern, text string) float64 {
	match := regexp.MustCompile("(?m)^" + pattern).FindStringSubmatch(text)
	require.NotNil(t, match, pattern)
	number, err := strconv.ParseFloat(match[1], 64)
	require.NoError(t, err)
	return number
}

func TestUnreadResponses(t *testing.T) {
	t.Parallel()
	const stepCount, stepBytes = 200, 1090
	s, guestCount, copyCount, sendLimitBytes := bareSite(t), *slowReaders, 100, 128<<20
	if guestCount == 0 {
		s, guestCount, copyCount, sendLimitBytes = s.with("LARDER_MEMORY=64MiB"), 6, 40, 16<<20
	}
	responseBytes := copyCount * stepCount * stepBytes
	server, ops := s.monitored("serve")
	guest := server.guest()
	admin := s.admin(guest)
	require.Equal(t, "cookbook_1", admin.publish(obj{"steps": slices.Repeat([]obj{{"text": "Stir.", "imageUrl": "https://example.com/" + strings.Repeat("a", stepBytes-20)}}, stepCount)}))

	var conns []net.Conn
	for i := range guestCount {
		query := newLargeQuery(fmt.Sprint("alias", i), copyCount)
		conns = append(conns, guest.postWithoutReading([]any{query, []obj{query}}[i%2]))
	}
	assert.Equal(t, "1", guest.query(`{ feed { totalCount } }`).text("feed.totalCount"))
	if *slowReaders == 0 { // With no other waiter, a reader is not disconnected however slow the machine is.
		ops.awaitSample(fmt.Sprintf(`larder_requests_total{operation="query nodes",outcome="ok"} %d$`, guestCount))
		exposed := ops.metrics()
		assert.Less(t, parseNumber(t, `larder_response_memory_bytes (.+)`, exposed), float64(sendLimitBytes+responseBytes*3/2))
		assert.Positive(t, parseNumber(t, `larder_responses_aborted_total (.+)`, exposed))
	}
	large := guest.post(newLargeQuery("read", copyCount), "Accept-Encoding", "identity")
	require.Equal(t, http.StatusOK, large.status)
	assert.Greater(t, len(large.body), responseBytes)
	assert.True(t, json.Valid(large.body))

	var selection strings.Builder
	for i := range copyCount {
		fmt.Fprintf(&selection, "a%d: steps { imageUrl } ", i)
	}
	written := admin.post(obj{"query": `mutation { updateProfile(input: {bio: "Saved"}) { author { bio cookbooks(first: 1) { nodes { ` + selection.String() + `}}}}}`})
	assert.True(t, bytes.HasPrefix(written.body, []byte(`{"data":{"updateProfile":{"author":{"bio":"Saved"`)), "%.300s", written.body)
	assert.Greater(t, len(written.body), responseBytes)

	if *slowReaders > 0 {
		inTime(t, "every response has been built or shed", func() bool { return strings.Contains(ops.metrics(), "\nlarder_response_memory_bytes 0\n") })
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.command.Process.Pid))
		require.NoError(t, err)
		peakMiB := parseNumber(t, `VmHWM:\s+(\d+) kB`, string(status)) / 1024
		t.Logf("peak RSS: %.0f MiB", peakMiB)
		assert.Less(t, peakMiB, 1.1*1024)
	}
	for _, conn := range conns {
		require.NoError(t, conn.Close())
	}
	ops.awaitSample(`larder_response_memory_bytes 0$`)
}

func TestLargeEventsArriveWholeAndReleaseTheirMemory(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	server, ops := s.monitored("serve")
	guest := server.guest()
	admin, description := s.admin(guest), strings.Repeat("酱", 20_000)
	sku := admin.product("SOY", 0, obj{"description": description})
	var streams []nextEvent
	for _, subscribe := range transports {
		streams = append(streams, subscribe(guest, stockOf(sku, "available sku { a: description b: description c: description }")))
	}
	for units := range 3 {
		for _, next := range streams {
			expected := fmt.Sprintf(`{"data":{"stockChanged":{"available":%d,"sku":{"a":%[2]q,"b":%[2]q,"c":%[2]q}}}}`, units, description)
			actual := next()
			require.True(t, expected == actual, "%.300s", actual)
		}
		ops.awaitSample(`larder_response_memory_bytes 0$`)
		admin.do(adjustStock, adjustment(sku, 1))
	}
}
