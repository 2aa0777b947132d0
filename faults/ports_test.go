//go:build linux

package faults

import (
	"net"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	// These and their bus ports lie below the ephemeral range, so no connection takes the port of a killed process.
	firstPort, lastPort = 10_000, 13_000
	busOffset           = 10_000
	portsInBlock        = 50
)

// ports is a block of free ports. A listener on the first keeps other runs out of it.
type ports struct {
	t         *testing.T
	next, end int
}

func reservePorts(t *testing.T) *ports {
	for first := firstPort; first < lastPort; first += portsInBlock {
		claim, err := listen(t, first)
		if err != nil {
			continue
		}
		t.Cleanup(func() { claim.Close() })
		if areFree(t, first+1, first+portsInBlock) && areFree(t, first+busOffset, first+busOffset+portsInBlock) {
			return &ports{t, first + 1, first + portsInBlock}
		}
	}
	t.Fatalf("no %d free ports in a row from %d to %d", portsInBlock, firstPort, lastPort)
	return nil
}

// take returns the first of count ports in a row.
func (p *ports) take(count int) int {
	p.next += count
	require.LessOrEqual(p.t, p.next, p.end, "out of ports")
	return p.next - count
}

func areFree(t *testing.T, from, to int) bool {
	for port := from; port < to; port++ {
		listener, err := listen(t, port)
		if err != nil {
			return false
		}
		listener.Close()
	}
	return true
}

func listen(t *testing.T, port int) (net.Listener, error) {
	return new(net.ListenConfig).Listen(t.Context(), "tcp", loopback(port))
}

const localhost = "127.0.0.1"

func loopback(port int) string { return net.JoinHostPort(localhost, strconv.Itoa(port)) }
