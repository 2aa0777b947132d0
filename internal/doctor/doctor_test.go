package doctor_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/larder/larder/internal/doctor"
	"github.com/larder/larder/internal/inspect"
	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/worker/rocketmq"
)

const clean = "Problems: 0. Warnings: 0."

// expect checks what a section prints, and whether it fails the command.
func expect(t *testing.T, s doctor.Section, printed string, fails bool) {
	t.Helper()
	assert.Regexp(t, printed, doctor.Report{s}.String())
	assert.Equal(t, fails, doctor.Report{s}.Err() != nil, doctor.Report{s})
}

func TestMySQL(t *testing.T) {
	for printed, change := range map[string]func(*inspect.MySQL){
		clean:                                 func(m *inspect.MySQL) { m.Binlog, m.SyncBinlog = false, 0 },
		"MariaDB 10.6.2 is older":             func(m *inspect.MySQL) { m.Version = "10.6.2-MariaDB-log" },
		"MySQL 8.0.12 is older":               func(m *inspect.MySQL) { m.Version = "8.0.12" },
		"MySQL 5.7.44 is older":               func(m *inspect.MySQL) { m.Version = "5.7.44" },
		"flush_log_at_trx_commit is 2":        func(m *inspect.MySQL) { m.FlushLog = 2 },
		"sync_binlog is 0":                    func(m *inspect.MySQL) { m.SyncBinlog = 0 },
		"warning +max_connections is 50":      func(m *inspect.MySQL) { m.MaxConnections = 50 },
		"max_allowed_packet is 4.0 MiB":       func(m *inspect.MySQL) { m.MaxPacketBytes = 4 << 20 },
		"is 128 MiB, for 2.0 GiB of data":     func(m *inspect.MySQL) { m.DataBytes = 2 << 30 },
		"PROBLEM +binlog_format is STATEMENT": func(m *inspect.MySQL) { m.BinlogFormat = "STATEMENT" },
		"PROBLEM +the server is read":         func(m *inspect.MySQL) { m.ReadOnly = true },
	} {
		m := inspect.MySQL{Version: "8.4.2", FlushLog: 1, SyncBinlog: 1, Binlog: true, MaxConnections: 151, MaxPacketBytes: 64 << 20, BufferPoolBytes: 128 << 20}
		change(&m)
		var s doctor.Section
		s.MySQL(m)
		expect(t, s, printed, m.ReadOnly || m.BinlogFormat != "")
	}
}

func TestBacklogIsOnlyAWarning(t *testing.T) {
	var s doctor.Section
	s.Outbox(inspect.Outbox{Rows: 7, Lag: time.Hour})
	expect(t, s, "warning .* waited 1h0m0s", false)
}

func TestRedis(t *testing.T) {
	good := inspect.Info{Version: "7.0.15", Mode: "standalone", Policy: "allkeys-lru", MemoryBytes: 1, MaxMemoryBytes: 2}
	node := func(role inspect.Role, slots int, info *inspect.Info, err error) inspect.Node {
		return inspect.Node{Member: inspect.Member{Addr: "node:1", Role: role, Slots: slots}, Info: info, Err: err}
	}
	primary := func(change func(*inspect.Info)) inspect.Node {
		info := good
		change(&info)
		return node(inspect.Primary, inspect.Slots, &info, nil)
	}
	sound, silent := primary(func(*inspect.Info) {}), context.DeadlineExceeded
	of := func(topology redisconn.Topology, nodes ...inspect.Node) inspect.RedisState {
		return inspect.RedisState{Topology: topology, Nodes: nodes}
	}
	for _, c := range []struct {
		state   inspect.RedisState
		printed string
		fails   bool
	}{
		{of("", sound), clean, false},
		{of("", primary(func(i *inspect.Info) { i.Policy = "noeviction" })), "noeviction on node:1\n.*allkeys-lru", false},
		{of("", primary(func(i *inspect.Info) { i.Policy = "allkeys-random" })), "ignores how keys are used", false},
		{of("", primary(func(i *inspect.Info) { i.MaxMemoryBytes = 0 })), "maxmemory is not set", false},
		{of("", primary(func(i *inspect.Info) { i.Version = "6.0.9" })), "older than 6.2", false},
		{of("", primary(func(i *inspect.Info) { i.Mode = "cluster" })), `redis\+cluster://`, true},
		{of("", node(inspect.Primary, inspect.Slots, nil, nil)), "forbids INFO", false},
		{of("", node(inspect.Primary, inspect.Slots, nil, silent)), "does not answer: no answer in time", true},
		{of("", node(inspect.Replica, inspect.Slots, &good, nil)), "no primary answers", true},
		{of(redisconn.Sentinel, sound, node(inspect.Replica, 0, nil, silent), node(inspect.Sentinel, 0, nil, silent)), "Warnings: 2", false},
		{of(redisconn.Cluster, sound, node(inspect.Primary, 0, nil, silent)), "all 16384 slots are served", false},
		{of(redisconn.Cluster, node(inspect.Primary, 16000, &good, nil), node(inspect.Primary, 384, nil, silent)), "384 of the 16384 slots", true},
	} {
		var s doctor.Section
		s.Redis(c.state)
		expect(t, s, c.printed, c.fails)
	}
}

func TestBroker(t *testing.T) {
	up, down := []rocketmq.Server{{Addr: "up:1"}}, []rocketmq.Server{{Addr: "down:1", Err: errors.New("refused")}}
	for _, c := range []struct {
		status  rocketmq.Status
		printed string
		fails   bool
	}{
		{rocketmq.Status{NameServers: up, Brokers: up, Exists: true}, clean, false},
		{rocketmq.Status{NameServers: up, Brokers: up}, "topic changes does not exist", false},
		{rocketmq.Status{NameServers: up, Brokers: up, Exists: true, Lag: 50_000}, "warning .* 50000 messages behind", false},
		{rocketmq.Status{NameServers: append(down, up...), Brokers: up, Exists: true}, "warning +name server down:1", false},
		{rocketmq.Status{NameServers: up, Brokers: down, Exists: true}, "PROBLEM +broker down:1", true},
		{rocketmq.Status{NameServers: down}, "PROBLEM +name server down:1", true},
	} {
		var s doctor.Section
		s.Broker("changes", c.status)
		expect(t, s, c.printed, c.fails)
	}
}
