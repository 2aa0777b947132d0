package server

import (
	"log/slog"
	"net/http"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnUntrustedHopYieldsTheAddressThatItAppended(t *testing.T) {
	for _, c := range []struct{ peer, header, expectedClient, expectedForwardedFor string }{
		{"[::1]:5", "192.0.2.1", "192.0.2.1", ""},
		{"10.0.0.1:5", "203.0.113.9, 192.0.2.1", "10.0.0.1", "192.0.2.1"},
		{"127.0.0.1:5", "192.0.2.1, 10.0.0.1", "10.0.0.1", "192.0.2.1"},
		{"10.0.0.1:5", "192.0.2.1, unknown", "10.0.0.1", ""},
	} {
		client, forwardedFor := LoopbackProxies.resolveClient(&http.Request{RemoteAddr: c.peer, Header: http.Header{"X-Forwarded-For": {c.header}}})
		assert.Equal(t, c.expectedClient, client.String(), "%q", c)
		assert.Equal(t, parseAddress(c.expectedForwardedFor), forwardedFor, "%q", c)
	}
}

func TestForgersNeitherDisplaceAProxyNorFloodTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		p, proxy := NewUntrustedProxies(slog.New(slog.NewTextHandler(&log, nil))), netip.MustParseAddr("10.0.0.1")
		for i := range 100 {
			address := proxy
			if i >= 5 {
				address = netip.AddrFrom4([4]byte{192, 0, 2, byte(i)})
			}
			p.observe(address)
			time.Sleep(proxySampleInterval)
		}
		assert.Len(t, p.listUnexpired(), maxUntrustedProxies)
		assert.Contains(t, p.listUnexpired(), proxy)
		assert.Equal(t, 1, strings.Count(log.String(), proxy.String()))
		assert.Equal(t, maxUntrustedProxies, strings.Count(log.String(), "\n"))
		time.Sleep(untrustedProxyTTL)
		assert.Empty(t, p.listUnexpired())
	})
}
