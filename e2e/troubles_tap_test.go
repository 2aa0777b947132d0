//go:build unix

package e2e

import (
	"bytes"
	"context"
	"io"
	"net"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// tap stands between a server and MariaDB. It counts fills, and can slow or cut the link.
type tap struct {
	t               *testing.T
	address, target string
	delay           atomic.Int64 // for each statement, in nanoseconds

	mu             sync.Mutex
	link           context.Context // the connections end with it
	cutLink        context.CancelFunc
	fills          map[string]fills // by table
	filling, crest int              // how many are running now, and the most so far
}

type fills struct{ queries, ids int64 }

// A fill is a read of some rows by a list of keys.
var fillPattern = regexp.MustCompile("^\x03SELECT .*? FROM `?(\\w+)`? WHERE [`\\w.]+ IN \\(([^)]*)\\)($| UNION )")

func newTap(t *testing.T, target string) *tap {
	listener := listen(t)
	t.Cleanup(func() { listener.Close() })
	p := &tap{t: t, address: listener.Addr().String(), target: target, fills: map[string]fills{}}
	p.connect()
	go func() {
		for {
			server, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(server)
		}
	}()
	return p
}

func (p *tap) connect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.link, p.cutLink = context.WithCancel(p.t.Context())
}

// disconnect closes every connection, and new ones until connect.
func (p *tap) disconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cutLink()
}

func (p *tap) filled(table string) fills {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.fills[table]
}

func (p *tap) mostFillsAtOnce() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.crest
}

func (p *tap) serve(server net.Conn) {
	defer server.Close()
	p.mu.Lock()
	ctx, hangUp := context.WithCancel(p.link)
	p.mu.Unlock()
	defer hangUp()
	database, err := new(net.Dialer).DialContext(ctx, "tcp", p.target)
	if err != nil {
		return
	}
	defer database.Close()

	go func() {
		defer hangUp()
		_, _ = io.Copy(server, database) // Either end may hang up.
	}()
	go func() {
		defer hangUp()
		for p.forward(database, server) == nil {
		}
	}()
	<-ctx.Done()
}

// forward passes on one packet: three bytes of length, a sequence number, and the payload.
func (p *tap) forward(to io.Writer, from io.Reader) error {
	const headerBytes, query = 4, "\x03"
	packet := make([]byte, headerBytes)
	if _, err := io.ReadFull(from, packet); err != nil {
		return err
	}
	packet = append(packet, make([]byte, int(packet[0])|int(packet[1])<<8|int(packet[2])<<16)...)
	payload := packet[headerBytes:]
	if _, err := io.ReadFull(from, payload); err != nil {
		return err
	}
	if bytes.HasPrefix(payload, []byte(query)) && !bytes.HasPrefix(payload, []byte(query+"SET ")) {
		end := p.begin(payload)
		time.Sleep(time.Duration(p.delay.Load()))
		end()
	}
	_, err := to.Write(packet)
	return err
}

// begin counts a statement if it is a fill, and has it count as running until end is called.
func (p *tap) begin(statement []byte) (end func()) {
	match := fillPattern.FindSubmatch(statement)
	if match == nil {
		return func() {}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.fills[string(match[1])]
	p.fills[string(match[1])] = fills{before.queries + 1, before.ids + 1 + int64(bytes.Count(match[2], []byte(",")))}
	p.filling++
	p.crest = max(p.crest, p.filling)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.filling--
	}
}
