package redisconn_test

import (
	"crypto/tls"
	"net/url"
	"os"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/testserver"
)

func pingServer(t *testing.T, redisURL, address, announcedHost string) error {
	target, err := redisconn.Parse(redisURL)
	require.NoError(t, err)
	client := target.OpenServer(address, announcedHost)
	defer client.Close()
	return client.Ping(t.Context()).Err()
}

func TestNodeCertificateVerification(t *testing.T) {
	ca, otherCA := testserver.NewCA(t), testserver.NewCA(t)
	const wrongName, wrongCA = "certificate is valid for", "unknown authority"
	for _, c := range []struct {
		name                                                 string
		issuer                                               *testserver.CA
		certificateHost, query, announcedHost, expectedError string
	}{
		{"the node's own address", ca, "127.0.0.1", "", "", ""},
		{"the URL's host", ca, "seed.test", "", "", ""},
		{"another seed", ca, "second.test", "&addr=second.test:1", "", ""},
		{"the announced hostname", ca, "node.test", "", "node.test", ""},
		{"an unrelated name", ca, "other.test", "", "node.test", wrongName},
		{"another CA", otherCA, "127.0.0.1", "", "", wrongCA},
		{"tls_server_name", ca, "other.test", "&tls_server_name=other.test", "", ""},
		{"tls_server_name excludes the rest", ca, "seed.test", "&tls_server_name=other.test", "", wrongName},
		{"tls_verify_node_host excludes the URL's host", ca, "seed.test", "&tls_verify_node_host=true", "", "IP SANs"},
		{"skip_verify skips the name", ca, "other.test", "&skip_verify=true", "", ""},
		{"skip_verify still checks tls_ca", otherCA, "127.0.0.1", "&skip_verify=true", "", wrongCA},
	} {
		t.Run(c.name, func(t *testing.T) {
			node, err := miniredis.RunTLS(&tls.Config{Certificates: []tls.Certificate{c.issuer.Issue(t, c.certificateHost).KeyPair}})
			require.NoError(t, err)
			defer node.Close()
			// Only the node is dialed, never a seed.
			err = pingServer(t, "rediss+cluster://seed.test:1?tls_ca="+ca.CertFile+c.query, node.Addr(), c.announcedHost)
			if c.expectedError == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.expectedError)
			}
		})
	}
}

func TestRenewedClientCertificateIsUsedWithoutARestart(t *testing.T) {
	ca := testserver.NewCA(t)
	server := testserver.StartRedis(t, testserver.RedisOptions{CA: ca})
	untrusted, renewed := testserver.NewCA(t).Issue(t), ca.Issue(t)
	target, err := redisconn.Parse("rediss://" + server.Addr + "?tls_ca=" + ca.CertFile + "&tls_cert=" + untrusted.CertFile + "&tls_key=" + untrusted.KeyFile)
	require.NoError(t, err)
	connect := func() error {
		client := target.OpenServer(server.Addr, "")
		defer client.Close()
		return client.Ping(t.Context()).Err()
	}
	require.Error(t, connect())

	require.NoError(t, os.Rename(renewed.CertFile, untrusted.CertFile))
	require.NoError(t, os.Rename(renewed.KeyFile, untrusted.KeyFile))
	require.NoError(t, connect())

	require.NoError(t, os.Rename(ca.Issue(t).CertFile, untrusted.CertFile))
	require.NoError(t, connect(), "the last valid pair is used while the certificate and the key do not match")
}

func TestOnlyTLSLimitsConcurrentDials(t *testing.T) {
	for redisURL, expected := range map[string]int{
		"rediss+cluster://127.0.0.1:1": 2, "rediss+cluster://127.0.0.1:1?max_concurrent_dials=8": 8, "redis+cluster://127.0.0.1:1": 0,
	} {
		client, err := redisconn.Open(redisURL)
		require.NoError(t, err)
		require.Equal(t, expected, client.(*redis.ClusterClient).Options().MaxConcurrentDials, redisURL)
		require.NoError(t, client.Close())
	}
}

func TestInvalidTLSParametersAreNamed(t *testing.T) {
	ca := testserver.NewCA(t)
	key, err := os.ReadFile(ca.KeyFile)
	require.NoError(t, err)
	for query, expected := range map[string]string{
		"tls_ca=" + ca.CertFile + ".missing":                                   "tls_ca: open",
		"tls_ca=" + ca.KeyFile:                                                 "contains no PEM certificate",
		"tls_key=" + ca.KeyFile:                                                "without tls_cert",
		"tls_cert=" + ca.CertFile + "&tls_key=" + ca.Issue(t).KeyFile:          "does not match",
		"tls_cert=" + ca.CertFile + "&tls_key=" + url.QueryEscape(string(key)): "not their contents",
	} {
		_, err := redisconn.Parse("rediss://:hunter2@127.0.0.1:1?" + query)
		require.ErrorContains(t, err, expected)
		require.NotRegexp(t, "hunter2|PRIVATE", err.Error())
	}
	_, err = redisconn.Parse("redis://127.0.0.1:1?tls_ca=" + ca.CertFile)
	require.ErrorContains(t, err, "starts with rediss")
}
