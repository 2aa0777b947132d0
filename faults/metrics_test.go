//go:build linux

package faults

import (
	"context"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
)

// metrics has the value of each series, by its name and labels as Prometheus writes them.
type metrics map[string]float64

func (s *server) metrics() metrics {
	status, text, err := get(s.t.Context(), "http://"+s.ops+"/metrics")
	require.NoError(s.t, err)
	require.Equal(s.t, http.StatusOK, status, "/metrics of %s", s.name)
	m := metrics{}
	for line := range strings.Lines(text) {
		if space := strings.LastIndexByte(line, ' '); space > 0 && line[0] != '#' {
			m[line[:space]], err = strconv.ParseFloat(strings.TrimSpace(line[space:]), 64)
			require.NoError(s.t, err)
		}
	}
	return m
}

// metrics adds up those of the servers.
func (s *site) metrics() metrics {
	total := metrics{}
	for _, server := range s.servers {
		for series, value := range server.metrics() {
			total[series] += value
		}
	}
	return total
}

func (m metrics) since(earlier metrics) metrics {
	for series := range m {
		m[series] -= earlier[series]
	}
	return m
}

func (m metrics) cacheReads(tier string) (hits, all float64) {
	series := func(result string) string {
		return `larder_cache_reads_total{result="` + result + `",tier="` + tier + `"}`
	}
	return m[series("hit")], m[series("hit")] + m[series("miss")]
}

func get(ctx context.Context, url string) (status int, body string, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}
