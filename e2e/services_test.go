package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// servicePassword replaces the documented "secret", so that a test can look for it in the output.
const servicePassword = "hunter2-hunter2"

// readServicesExample returns the code block of docs/services.md that contains marker.
func readServicesExample(t *testing.T, marker string) string {
	manual, err := os.ReadFile("../docs/services.md")
	require.NoError(t, err)
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		if strings.Contains(block[1], marker) {
			return strings.ReplaceAll(block[1], "secret", servicePassword)
		}
	}
	require.FailNow(t, "docs/services.md has no example with "+marker)
	return ""
}

// requireDoctorProblem expects a problem whose text, followed by its advice, matches pattern.
func requireDoctorProblem(s site, pattern string) {
	s.t.Helper()
	run := s.larder("doctor")
	stderr := run.fails()
	require.Regexp(s.t, "PROBLEM .*"+pattern, strings.ReplaceAll(run.stdout.String(), "\n           ->", " ->"))
	require.NotContains(s.t, stderr+run.stdout.String(), servicePassword)
}

// createAdminToken retries a timeout: the command gives Redis one second, which TLS handshakes can exceed on a busy machine.
func createAdminToken(s site) (token string) {
	until(s.t, "`larder token` reaches Redis", func() bool {
		run := s.larder("token", "staff:admin", "--admin")
		if run.wait() != 0 {
			require.Regexp(s.t, "deadline exceeded|timeout", run.stderr.String())
		}
		token = strings.TrimSpace(run.stdout.String())
		return token != ""
	})
	return token
}

// checkShopWorks writes, reads and reserves through a new server, and returns it with a client of its operators' address.
func checkShopWorks(s site) (admin, ops client) {
	server, ops := s.with("LARDER_RATE_LIMIT=100000").monitored("serve")
	s.t.Cleanup(func() { assert.NotContains(s.t, server.stderr.String(), servicePassword) })
	guest := server.guest()
	admin = guest.as(createAdminToken(s))
	sku, cookbook := admin.product("TEA", 5, nil), admin.publish(nil)
	admin.hold(sku, 1)
	assert.Equal(s.t, "4", admin.query(`{ sku(id: %q) { stock { available } } }`, sku).text("sku.stock.available"))
	assert.Equal(s.t, []string{cookbook}, admin.query(`{ feed { nodes { id } } }`).texts("feed.nodes.id"))
	ops.awaitSample(`larder_worker_messages_total{outcome="handled"} [1-9]`)
	ops.awaitSample(`larder_redis_serving 1`)
	ops.awaitSample(`larder_cache_breaker_open_shards 0`)
	return admin, ops
}
