package redisconn

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/internal/tlsconfig"
)

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// maxConcurrentHandshakes is for each pool. Redis runs handshakes on its only thread, so a burst of them makes commands
// time out. Each timeout closes a connection and causes another handshake, and a busy Redis then never recovers.
const maxConcurrentHandshakes = 2

// chooseDialLimit keeps the URL's max_concurrent_dials. Zero is the library's default, which is the pool's size.
func chooseDialLimit(requested int, config *tls.Config) int {
	if requested == 0 && config != nil {
		return maxConcurrentHandshakes
	}
	return requested
}

// configureTLS applies the URL's parameters to config, which is nil unless the scheme is rediss.
func (t *Target) configureTLS(config *tls.Config, parameters tlsconfig.Parameters) error {
	if config == nil {
		if parameters.IsZero() {
			return nil
		}
		return errors.New("tls_ca, tls_cert, tls_key and tls_server_name need a scheme that starts with rediss")
	}
	t.verifiesEachNode = t.Topology != Standalone && parameters.ServerName == ""
	if config.ServerName != "" { // The library's tls_verify_node_host clears it.
		for _, seed := range t.Seeds {
			host, _, _ := net.SplitHostPort(seed)
			t.seedHosts = append(t.seedHosts, host)
		}
	}
	return parameters.Apply(config)
}

// newDialer returns nil if the library's dialer will do. That one verifies every node against the URL's first host,
// which fails when each has its own certificate. This one accepts the host that it dials, a host in the URL (nodes
// often announce IP addresses that their certificates lack), or announcedHost.
func (t *Target) newDialer(config *tls.Config, dialTimeout time.Duration, announcedHost string) dialFunc {
	if !t.verifiesEachNode {
		return nil
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, err := net.SplitHostPort(address)
		if err != nil {
			return nil, err
		}
		names := slices.Concat([]string{host, announcedHost}, t.seedHosts)
		// SNI cannot carry an IP address, so the first DNS name is sent.
		index := max(0, slices.IndexFunc(names, func(name string) bool { return name != "" && net.ParseIP(name) == nil }))
		options := redis.Options{DialTimeout: dialTimeout, TLSConfig: tlsconfig.WithAlternativeNames(config, names[index], names)}
		return options.NewDialer()(ctx, network, address)
	}
}
