//go:build linux

package faults

import (
	"fmt"
	"os/exec"
	"slices"
	"sync/atomic"
	"testing"
)

// site is one installation: its services, and servers that each have a worker.
type site struct {
	t          *testing.T
	binary     string
	redis      topology
	db         *database
	standby    *database // nil unless it is needed
	schema     string
	broker     *broker // nil unless it is needed
	servers    []*server
	adminToken string
	// suffix ends the names of what the load creates, in a database that earlier runs have used.
	suffix string
}

type server struct {
	*process
	guest  client
	ops    string // the operators' address
	dbLink *proxy // nil unless faults may cut it
	// unready is set while a balancer keeps clients away.
	unready atomic.Bool
}

func startSite(t *testing.T, binary string, startRedis func(*testing.T, *ports) topology, chosen []fault) *site {
	ports := reservePorts(t)
	s := &site{t: t, binary: binary, redis: startRedis(t, ports), db: startMariaDB(t, ports), schema: defaultSchema}
	for _, f := range chosen {
		switch f.name {
		case stopBrokerName:
			s.broker = startBroker(t, ports)
		case switchoverName:
			s.standby = startMariaDB(t, ports)
		}
	}
	s.awaitRedis()
	s.signInAdmin()
	for range servers {
		link := newProxy(t, s.db.address)
		s.addServer(ports, link.address).dbLink = link
	}
	s.awaitServers()
	return s
}

func (s *site) signInAdmin() { s.adminToken = s.command("token", "admin", "--admin") }

func (s *site) addServer(ports *ports, dbAddress string) *server {
	i, public, ops := len(s.servers), loopback(ports.take(1)), loopback(ports.take(1))
	env := append(s.settings(dbAddress, i), "LARDER_LISTEN="+public, "LARDER_OPS_LISTEN="+ops)
	added := &server{
		process: launch(s.t, fmt.Sprint(s.schema, "-server-", i), env, s.binary, "serve"),
		guest:   client{s.t.Context(), "http://" + public, ""}, ops: ops,
	}
	added.showLogOnFailure()
	s.servers = append(s.servers, added)
	return added
}

func (s *site) settings(dbAddress string, server int) []string {
	env := environment("LARDER_MYSQL_DSN="+dsn(dbAddress, s.schema), "LARDER_REDIS_URL="+s.redis.url(server), "LARDER_RATE_LIMIT=off")
	if s.broker != nil {
		env = append(env, "LARDER_ROCKETMQ="+s.broker.address, "LARDER_ROCKETMQ_TOPIC="+s.schema)
	}
	return env
}

// command runs larder to its end, and returns what it printed.
func (s *site) command(args ...string) string { return output(s.t, s.larder(args...)) }

func (s *site) larder(args ...string) *exec.Cmd {
	command := exec.CommandContext(s.t.Context(), s.binary, args...)
	command.Env = s.settings(s.db.address, 0)
	return command
}

func (s *site) guest(server int) client { return s.servers[server].guest }
func (s *site) admin() client           { return s.guest(s.route(0)).as(s.adminToken) }
func (s *site) awaitRedis()             { await(s.t, "Redis", s.redis.health) }
func (s *site) another(server int) int  { return (server + 1) % len(s.servers) }

// route returns the server that takes a request meant for this one.
func (s *site) route(server int) int {
	if s.servers[server].unready.Load() {
		return s.another(server)
	}
	return server
}

func (s *site) awaitServers() {
	for _, server := range s.servers {
		server.awaitReady()
	}
}

// stripToMySQL kills every server, and runs one of them with no cache until its next restart.
func (s *site) stripToMySQL(server int) {
	for _, server := range s.servers {
		server.kill()
	}
	stripped, usual := s.servers[server], s.servers[server].env
	stripped.env = slices.Concat(usual, []string{"LARDER_CACHE=false", "LARDER_REDIS_URL=", "LARDER_ROCKETMQ="})
	stripped.restart()
	stripped.env = usual
}

func (s *server) restart() {
	s.kill()
	s.start()
	s.awaitReady()
}

func (s *server) awaitReady() {
	await(s.t, s.name, func() error {
		_, err := s.guest.ask(nil, "{ it: __typename }")
		return err
	})
}
