package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeployNamesOnlyMetricsThatExist(t *testing.T) {
	rules, err := os.ReadFile("../deploy/alerts.yaml")
	require.NoError(t, err)
	dashboard, err := os.ReadFile("../deploy/grafana.json")
	require.NoError(t, err)
	require.True(t, json.Valid(dashboard))
	require.Equal(t, strings.Count(string(rules), "- alert:"), strings.Count(string(rules), "action:"), "each alert says what to do")
	named := map[string]bool{}
	for _, name := range regexp.MustCompile(`\b(larder|go|process)_\w+`).FindAllString(string(rules)+string(dashboard), -1) {
		named[name] = true
	}
	require.Greater(t, len(named), 30)

	everywhere(t, func(t *testing.T, s site) {
		if s.engines.Embedded() || raceDetector {
			t.Skip("some of the metrics need a real Redis and RocketMQ")
		}
		server, ops := s.withBroker().monitored("serve")
		guest := server.guest()
		for first := 1; first < 400; first += 100 { // A flood, for a Bloom filter.
			ids := make([]string, 100)
			for i := range ids {
				ids[i] = fmt.Sprint("cookbook_", first+i)
			}
			guest.do(`query ($ids: [ID!]!) { nodes(ids: $ids) { id } }`, obj{"ids": ids})
		}
		ops.awaitSample("larder_cache_bloom_filters{")
		ops.awaitSample("larder_broker_lag_messages ")
		exposed := ops.metrics()
		for name := range named {
			assert.True(t, regexp.MustCompile(`(?m)^`+name+`[ {]`).MatchString(exposed), "%s is not exposed", name)
		}
	})
}
