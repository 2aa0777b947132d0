//go:build linux

package faults

import (
	"bytes"
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// proxy is the network between one server and one service.
type proxy struct {
	t       *testing.T
	address string
	target  atomic.Pointer[string] // of new connections
	stalled sync.RWMutex           // held for writing while nothing gets through
	trap    atomic.Pointer[trap]

	mu      sync.Mutex
	link    context.Context // the connections end with it
	cutLink context.CancelFunc
}

func newProxy(t *testing.T, target string) *proxy {
	listener, err := listen(t, 0)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &proxy{t: t, address: listener.Addr().String()}
	p.target.Store(&target)
	p.connect()
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p
}

// stall delays everything until resume, as a network that drops packets does.
func (p *proxy) stall()  { p.stalled.Lock() }
func (p *proxy) resume() { p.stalled.Unlock() }

// disconnect closes all connections, and new ones until connect.
func (p *proxy) disconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cutLink()
}

func (p *proxy) connect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.link, p.cutLink = context.WithCancel(p.t.Context())
}

func (p *proxy) serve(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	ctx, hangUp := context.WithCancel(p.link)
	p.mu.Unlock()
	defer hangUp()

	service, err := new(net.Dialer).DialContext(ctx, "tcp", *p.target.Load())
	if err != nil {
		return
	}
	defer service.Close()
	var talk conversation
	forward := func(from, to net.Conn) {
		defer hangUp()
		for buffer := make([]byte, 32<<10); ; {
			size, err := from.Read(buffer)
			if err != nil {
				return
			}
			if trap := p.trap.Load(); trap != nil && talk.completes(trap, buffer[:size]) && from == service {
				trap.hold(ctx)
			}
			p.stalled.RLock()
			_, err = to.Write(buffer[:size])
			p.stalled.RUnlock()
			if err != nil {
				return
			}
		}
	}
	go forward(client, service)
	go forward(service, client)
	<-ctx.Done()
}

// trap holds back the replies on any connection that has carried some texts, in order and in either direction.
type trap struct {
	texts            []string
	sprung, released chan struct{}
	once             sync.Once
}

func (p *proxy) setTrap(texts ...string) *trap {
	t := &trap{texts: texts, sprung: make(chan struct{}), released: make(chan struct{})}
	p.trap.Store(t)
	return t
}

func (p *proxy) releaseTrap() { close(p.trap.Swap(nil).released) }

func (t *trap) hold(ctx context.Context) {
	t.once.Do(func() { close(t.sprung) })
	select {
	case <-t.released:
	case <-ctx.Done():
	}
}

// conversation is how far one connection has come through a trap's texts.
type conversation struct {
	mu      sync.Mutex
	trap    *trap
	awaited []string
}

func (c *conversation) completes(t *trap, data []byte) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trap != t {
		c.trap, c.awaited = t, t.texts
	}
	if len(c.awaited) > 0 && bytes.Contains(data, []byte(c.awaited[0])) {
		c.awaited = c.awaited[1:]
	}
	return len(c.awaited) == 0
}
