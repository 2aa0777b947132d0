package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// monitored starts a command, and returns it with a client of its operators' address.
func (s site) monitored(args ...string) (*process, client) {
	p := s.with("LARDER_LOG_LEVEL=debug").larder(args...)
	return p, client{t: s.t, http: p.http, origin: "http://" + p.await(`"msg":"serving operators".*?"address":"([^"]+)"`)}
}

func (c client) metrics() string { return string(c.get("/metrics").body) }

// awaitSample waits for a line of the metrics, given as a pattern.
func (c client) awaitSample(pattern string) {
	c.t.Helper()
	line := regexp.MustCompile("(?m)^" + pattern)
	until(c.t, "the metrics have "+pattern, func() bool { return line.MatchString(c.metrics()) })
}

func TestSubscriptionsAndTheWorkerAreCounted(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	server, ops := s.monitored("serve")
	guest := server.guest()
	sku := s.admin(guest).product("RICE", 5, nil)
	for _, subscribe := range transports {
		require.JSONEq(t, available(5), subscribe(guest, stockOf(sku, "available"))())
	}
	require.Contains(t, guest.subscribeBySocket(obj{"query": "{ feed { nodes { id } } }"})(), "BAD_USER_INPUT")
	require.Equal(t, "closed 4403", guest.as("wrong").subscribeBySocket(stockOf(sku, "available"))())
	require.Equal(t, "closed 4400", guest.dial().send(obj{"type": "nonsense"}).next())

	exposed := ops.metrics()
	for _, sample := range []string{
		`larder_subscriptions 2`,
		`larder_requests_total{operation="subscription stockChanged",outcome="ok"} 2`,
		`larder_requests_total{operation="query feed",outcome="bad_user_input"} 1`,
		`larder_requests_total{operation="invalid",outcome="unauthenticated"} 1`,
		`larder_requests_total{operation="invalid",outcome="bad_user_input"} 1`,
	} {
		assert.Contains(t, exposed, sample+"\n")
	}
	ops.awaitSample(`larder_worker_messages_total{outcome="handled"} [1-9]`)
	ops.awaitSample(`larder_worker_jobs_total{name="relay",outcome="ok"} [1-9]`)
}

func TestAWorkerAloneHasMetrics(t *testing.T) {
	t.Parallel()
	_, ops := bareSite(t).monitored("worker")
	ops.awaitSample(`larder_worker_jobs_total{name="relay",outcome="ok"} [1-9]`)
	assert.Contains(t, ops.metrics(), `larder_cache_reads_total{result="hit",tier="redis"}`)
	assert.NotContains(t, ops.metrics(), "larder_requests_total")
}
