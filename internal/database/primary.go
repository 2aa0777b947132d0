package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"syscall"
)

// ErrReadOnly means that the database address does not lead to a primary.
var ErrReadOnly = errors.New("the MySQL server is read-only")

// primaryTracker keeps all of a process's connections on one server. After a
// switchover the old primary goes on answering reads, and no error ever closes
// those connections. So each new connection reports its server, and one that
// reaches another writable server closes all the rest.
type primaryTracker struct {
	logger    *slog.Logger
	probePool *sql.DB // keeps no idle connection

	mu       sync.Mutex
	server   serverInfo
	sockets  map[*trackedSocket]struct{}
	isFenced bool
	epoch    int64
}

// admit registers a new connection's socket, unless its server must not be read.
func (p *primaryTracker) admit(socket *trackedSocket, server serverInfo) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	isFirst := p.server == serverInfo{}
	isOtherServer := !isFirst && server.id() != p.server.id()
	switch {
	case server.isReadOnly && (isOtherServer || p.isFenced):
		return fmt.Errorf("%w, and is not the current primary", ErrReadOnly)
	case isOtherServer:
		p.logger.Warn("MySQL has a new primary; moving every connection to it", "from", p.server.id(), "to", server.id())
		p.closeSockets()
	case server.mayHaveLostCommits(p.server):
		p.logger.Warn("MySQL has restarted, and innodb_flush_log_at_trx_commit lets it lose commits; invalidating every cached value")
		p.epoch++
	}
	p.server, p.isFenced = server, false
	p.sockets[socket] = struct{}{}
	return nil
}

// closeSockets makes statements in flight fail, and the pools discard their idle connections. The caller holds mu.
func (p *primaryTracker) closeSockets() {
	for socket := range p.sockets {
		_ = socket.rawSocket.Close() // The driver reports it at the next use.
	}
	clear(p.sockets)
	p.epoch++
}

func (p *primaryTracker) currentServer() serverInfo {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.server
}

// rawSocket includes [syscall.Conn], with which the driver checks an idle connection before it uses it.
type rawSocket interface {
	net.Conn
	syscall.Conn
}

type trackedSocket struct {
	rawSocket
	tracker *primaryTracker
}

func (s *trackedSocket) Close() error {
	s.tracker.mu.Lock()
	delete(s.tracker.sockets, s)
	s.tracker.mu.Unlock()
	return s.rawSocket.Close()
}

// socketKey passes a [trackedSocket] through the driver to dialSocket.
type socketKey struct{}

func dialSocket(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	socket := ctx.Value(socketKey{}).(*trackedSocket)
	socket.rawSocket = conn.(rawSocket)
	return socket, nil
}

// ProbePrimary opens a new connection, and so moves every pool if the address now leads to another primary.
func (db *DB) ProbePrimary(ctx context.Context) error {
	if db.primary.probePool == nil {
		return nil
	}
	return db.primary.probePool.PingContext(ctx)
}

// Fence stops all use of a read-only server that is known to have been replaced, until it is writable again.
func (db *DB) Fence(serverID string) {
	p := db.primary
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server.id() == serverID && p.server.isReadOnly && !p.isFenced {
		p.logger.Warn("other processes use a new MySQL primary, but this one's address still leads to the old one", "server", serverID)
		p.isFenced = true
		p.closeSockets()
	}
}

// Server identifies the server that the connections lead to, and reports whether it was read-only at the last new one.
func (db *DB) Server() (id string, isReadOnly bool) {
	server := db.primary.currentServer()
	return server.id(), server.isReadOnly
}

// IsReadOnly is the second result of [DB.Server].
func (db *DB) IsReadOnly() bool { return db.primary.currentServer().isReadOnly }

// Location tells this database from a copy that has another name, server or directory.
// Two MariaDB servers with identical settings give the same one.
func (db *DB) Location() string { return db.primary.currentServer().instance + "/" + db.name }

// Epoch increases whenever earlier reads may have come from data that is no longer the database's.
func (db *DB) Epoch() int64 {
	db.primary.mu.Lock()
	defer db.primary.mu.Unlock()
	return db.primary.epoch
}

// AdvanceEpoch is for a caller that has its own evidence of that.
func (db *DB) AdvanceEpoch() {
	db.primary.mu.Lock()
	defer db.primary.mu.Unlock()
	db.primary.epoch++
}
