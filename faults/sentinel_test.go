//go:build linux

package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

// sentinel is a primary, two replicas and three sentinels.
type sentinel struct{ data, sentinels nodes }

func startSentinel(t *testing.T, ports *ports) topology {
	primary := startNode(t, ports)
	s := &sentinel{data: nodes{primary}}
	for range 2 {
		s.data = append(s.data, startNode(t, ports, fmt.Sprint("replicaof ", localhost, " ", primary.port)))
	}
	// A sentinel that finds no replicas at first looks again only after ten seconds.
	await(t, "the replicas", func() error { return primary.says("info replication", "connected_slaves:2") })
	for range 3 {
		s.sentinels = append(s.sentinels, startRedisServer(t, ports, []string{
			fmt.Sprintf("sentinel monitor larder %s %d 2", localhost, primary.port),
			"sentinel down-after-milliseconds larder 2000",
			"sentinel failover-timeout larder 4000",
			"sentinel parallel-syncs larder 2",
		}, "--sentinel"))
	}
	return s
}

func (s *sentinel) url(server int) string {
	return fmt.Sprintf("redis+sentinel://%s&master_name=larder&username=%s&password=%s", s.sentinels.seeds(), serverUser(server), password)
}

func (s *sentinel) nodes() nodes             { return s.data }
func (s *sentinel) cutOff(server int) func() { return s.data.lockOut(serverUser(server)) }

func (s *sentinel) health() error {
	primaries := s.data.primaries()
	if len(primaries) != 1 {
		return fmt.Errorf("%d nodes are primaries", len(primaries))
	}
	err := primaries[0].says("info replication", "connected_slaves:2")
	for _, n := range s.data {
		err = errors.Join(err, n.inStep())
	}
	for _, n := range s.sentinels {
		err = errors.Join(err, n.says("sentinel master larder", fmt.Sprint(" port ", primaries[0].port), "flags master ", "num-other-sentinels 2"))
		if replicas := fmt.Sprint(n.must("sentinel", "replicas", "larder").Val()); strings.Count(replicas, "flags slave ") != 2 {
			err = errors.Join(err, fmt.Errorf("%s does not see two sound replicas: %s", n.name, replicas))
		}
	}
	return err
}
