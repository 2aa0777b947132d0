//go:build linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"
)

// The client would log each connection that a killed node refuses.
func init() { logging.Disable() }

// topology is one way to run Redis.
type topology interface {
	// url is one server's LARDER_REDIS_URL.
	url(server int) string
	// nodes are the processes that hold data.
	nodes() nodes
	// health is nil once every node is up, in step and agreed on who the primaries are.
	health() error
	// cutOff keeps one server from Redis until the function that it returns is called.
	cutOff(server int) (reconnect func())
}

// Each server and the replicas sign in as users of their own, so that each can be locked out alone.
const replicaUser, password = "replica", "secret"

func serverUser(server int) string { return fmt.Sprint("server", server) }

// node is a redis-server process.
type node struct {
	*process
	*redis.Client
	port int
	dump string
}

func startNode(t *testing.T, ports *ports, settings ...string) *node {
	settings = append(settings, `save ""`, "repl-diskless-sync-delay 0", "masteruser "+replicaUser, "masterauth "+password)
	users := []string{replicaUser}
	for server := range servers {
		users = append(users, serverUser(server))
	}
	for _, user := range users {
		settings = append(settings, fmt.Sprintf("user %s on >%s ~* &* +@all", user, password))
	}
	return startRedisServer(t, ports, settings)
}

// startRedisServer puts the settings in a file, where Sentinel keeps a node's role across restarts.
func startRedisServer(t *testing.T, ports *ports, settings []string, flags ...string) *node {
	home, port := t.TempDir(), ports.take(1)
	file := filepath.Join(home, "redis.conf")
	text := fmt.Sprintf("bind %s\nport %d\ndir %q\n%s\n", localhost, port, home, strings.Join(settings, "\n"))
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))

	n := &node{port: port, dump: filepath.Join(home, "dump.rdb")}
	n.process = launch(t, fmt.Sprint("redis-", port), nil, append([]string{"redis-server", file}, flags...)...)
	n.Client = redis.NewClient(&redis.Options{Addr: loopback(port), Protocol: 2, DialerRetries: 1})
	t.Cleanup(func() { n.Close() })
	await(t, n.name, func() error { return n.Ping(t.Context()).Err() })
	return n
}

// must runs a command that has to succeed.
func (n *node) must(command ...any) *redis.Cmd {
	n.t.Helper()
	result := n.Do(n.t.Context(), command...)
	require.NoError(n.t, result.Err(), "%s: %v", n.name, command)
	return result
}

// count runs a command whose answer is a number.
func (n *node) count(command ...any) int {
	number, err := n.must(command...).Int()
	require.NoError(n.t, err)
	return number
}

// says is nil if the answer to a command has all the texts.
func (n *node) says(command string, texts ...string) error {
	var args []any
	for word := range strings.FieldsSeq(command) {
		args = append(args, word)
	}
	answer, err := n.Do(n.t.Context(), args...).Result()
	for _, text := range texts {
		if err == nil && !strings.Contains(fmt.Sprint(answer), text) {
			err = fmt.Errorf("%s lacks %q in its answer to %s: %v", n.name, text, command, answer)
		}
	}
	return err
}

// figure returns a number from INFO.
func (n *node) figure(name string) (number int64) {
	_, rest, _ := strings.Cut(n.must("info").String(), "\n"+name+":")
	_, err := fmt.Sscan(rest, &number)
	require.NoError(n.t, err, "%s of %s", name, n.name)
	return number
}

func (n *node) isPrimary() bool { return n.says("info replication", "role:master") == nil }

// inStep is nil for a primary, and for a replica that follows one.
func (n *node) inStep() error {
	if n.isPrimary() {
		return nil
	}
	return n.says("info replication", "master_link_status:up")
}

func (n *node) keys(pattern string) []string {
	keys, err := n.must("keys", pattern).StringSlice()
	require.NoError(n.t, err)
	return keys
}

// sample returns up to count keys that match a pattern. Unlike keys, it does not block a node that has millions.
func (n *node) sample(pattern string, count int) (keys []string) {
	const step = 1000
	scan := n.Scan(n.t.Context(), 0, pattern, step).Iterator()
	for key := range scan.Vals(n.t.Context()) {
		if keys = append(keys, key); len(keys) == count {
			break
		}
	}
	require.NoError(n.t, scan.Err())
	return keys
}

// save returns a dump of what the node holds.
func (n *node) save() []byte {
	n.must("save")
	dump, err := os.ReadFile(n.dump)
	require.NoError(n.t, err)
	return dump
}

func (n *node) startFrom(dump []byte) {
	require.NoError(n.t, os.WriteFile(n.dump, dump, 0o600))
	n.start()
}

func (n *node) startEmpty() {
	require.NoError(n.t, os.RemoveAll(n.dump))
	n.start()
}

type nodes []*node

func (all nodes) primaries() (primaries nodes) {
	for _, n := range all {
		if n.isPrimary() {
			primaries = append(primaries, n)
		}
	}
	return primaries
}

// keys returns the primaries' keys that match a pattern.
func (all nodes) keys(pattern string) (keys []string) {
	for _, n := range all.primaries() {
		keys = append(keys, n.keys(pattern)...)
	}
	return keys
}

// lockOut ends a user's connections and refuses new ones. It works where no proxy can, as nodes give out their own addresses.
func (all nodes) lockOut(user string) (admit func()) {
	for _, n := range all {
		n.must("acl", "setuser", user, "off")
		n.must("client", "kill", "user", user)
	}
	return func() {
		for _, n := range all {
			n.must("acl", "setuser", user, "on")
		}
	}
}

// seeds writes addresses as a URL of several nodes has them.
func (all nodes) seeds() string {
	var others []string
	for _, n := range all[1:] {
		others = append(others, "addr="+loopback(n.port))
	}
	return loopback(all[0].port) + "?" + strings.Join(others, "&")
}
