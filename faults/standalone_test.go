//go:build linux

package faults

import "testing"

// standalone is one Redis, which each server reaches through a proxy of its own.
type standalone struct {
	node  *node
	links [servers]*proxy
}

func startStandalone(t *testing.T, ports *ports) topology {
	s := &standalone{node: startNode(t, ports)}
	for server := range s.links {
		s.links[server] = newProxy(t, loopback(s.node.port))
	}
	return s
}

func (s *standalone) url(server int) string { return "redis://" + s.links[server].address }
func (s *standalone) nodes() nodes          { return nodes{s.node} }
func (s *standalone) health() error         { return s.node.says("ping", "PONG") }

func (s *standalone) cutOff(server int) func() {
	s.links[server].stall()
	return s.links[server].resume
}
