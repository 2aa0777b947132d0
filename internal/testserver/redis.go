package testserver

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

// RedisOptions configures a node or a sentinel.
type RedisOptions struct {
	// Host is a loopback address. The default is 127.0.0.1.
	Host string
	// CA turns TLS on, and plain TCP off. The certificate is for CertificateHost, or else Host.
	CA              *CA
	CertificateHost string
	// Password is the default user's.
	Password string
	// Config holds more lines of redis.conf.
	Config []string

	isSentinel bool
}

// Redis is a running server, with a client of its default user.
type Redis struct {
	*redis.Client
	Host, Port, Addr string
}

// StartRedis runs redis-server, or the program in LARDER_TEST_REDIS_SERVER, such as valkey-server.
func StartRedis(t testing.TB, o RedisOptions) *Redis {
	requireVariable(t, "LARDER_TEST_REDIS_URL")
	directory, r := t.TempDir(), &Redis{Host: cmp.Or(o.Host, "127.0.0.1"), Port: strconv.Itoa(allocatePorts(t, 1))}
	r.Addr = net.JoinHostPort(r.Host, r.Port)
	clientOptions := &redis.Options{Addr: r.Addr, Password: o.Password, Protocol: 2, DialerRetries: 1}
	config := []string{"bind " + r.Host, "dir " + directory, `save ""`, "repl-diskless-sync-delay 0", "protected-mode no", fmt.Sprintf("requirepass %q", o.Password)}
	if o.CA == nil {
		config = append(config, "port "+r.Port)
	} else {
		certificate := o.CA.Issue(t, cmp.Or(o.CertificateHost, r.Host))
		config = append(config, "port 0", "tls-port "+r.Port, "tls-cluster yes", "tls-replication yes",
			"tls-ca-cert-file "+o.CA.CertFile, "tls-cert-file "+certificate.CertFile, "tls-key-file "+certificate.KeyFile)
		clientOptions.TLSConfig = &tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{certificate.KeyPair}}
	}
	arguments := []string{filepath.Join(directory, "redis.conf")}
	require.NoError(t, os.WriteFile(arguments[0], []byte(strings.Join(append(config, o.Config...), "\n")), 0o600))
	if o.isSentinel {
		arguments = append(arguments, "--sentinel")
	}
	r.Client = redis.NewClient(clientOptions)
	t.Cleanup(func() { require.NoError(t, r.Close()) })
	startProcess(t, func() error { return r.Ping(t.Context()).Err() }, cmp.Or(os.Getenv("LARDER_TEST_REDIS_SERVER"), "redis-server"), arguments...)
	return r
}

// StartSentinel monitors primary under the name "larder", with a quorum of one.
func StartSentinel(t testing.TB, primary *Redis, o RedisOptions) *Redis {
	o.isSentinel = true
	o.Config = append([]string{fmt.Sprintf("sentinel monitor larder %s %s 1", primary.Host, primary.Port)}, o.Config...)
	if password := primary.Options().Password; password != "" {
		o.Config = append(o.Config, "sentinel auth-pass larder "+password)
	}
	return StartRedis(t, o)
}

// StartCluster starts one primary for each of the options, and shares the slots among them.
func StartCluster(t testing.TB, options ...RedisOptions) (nodes []*Redis) {
	const slotCount = 16384
	firstBusPort := allocatePorts(t, len(options))
	for i, o := range options {
		o.Config = append([]string{"cluster-enabled yes", fmt.Sprint("cluster-port ", firstBusPort+i), "cluster-announce-ip " + cmp.Or(o.Host, "127.0.0.1")}, o.Config...)
		node := StartRedis(t, o)
		node.Run(t, "cluster", "addslotsrange", slotCount*i/len(options), slotCount*(i+1)/len(options)-1)
		for j, other := range nodes {
			node.Run(t, "cluster", "meet", other.Host, other.Port, firstBusPort+j)
		}
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		node.WaitForReply(t, "cluster_state:ok", "cluster", "info")
	}
	return nodes
}

// Run runs a command that must succeed.
func (r *Redis) Run(t testing.TB, arguments ...any) {
	t.Helper()
	require.NoError(t, r.Do(t.Context(), arguments...).Err())
}

// WaitForReply repeats a command until its reply contains expected.
func (r *Redis) WaitForReply(t testing.TB, expected string, arguments ...any) {
	t.Helper()
	WaitUntil(t, func() error {
		if reply := r.Do(t.Context(), arguments...); !strings.Contains(fmt.Sprint(reply.Val()), expected) {
			return fmt.Errorf("expected %q in %s", expected, reply)
		}
		return nil
	})
}
