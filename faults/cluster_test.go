//go:build linux

package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const firstShards, slots = 3, 16384

// cluster is a Redis Cluster whose shards are each a primary and a replica.
type cluster struct {
	t        *testing.T
	ports    *ports
	settings []string
	all      nodes
}

func startCluster(t *testing.T, ports *ports) topology { return startClusterWith(t, ports) }

func startClusterWith(t *testing.T, ports *ports, settings ...string) *cluster {
	c := &cluster{t: t, ports: ports, settings: append(settings, "cluster-enabled yes", "cluster-node-timeout 2000",
		"cluster-replica-validity-factor 0", "cluster-allow-replica-migration no")}
	for shard, primary := range c.addShards(firstShards) {
		primary.must("cluster", "addslotsrange", shard*slots/firstShards, (shard+1)*slots/firstShards-1)
	}
	return c
}

// addShards returns the new primaries, which have no slots.
func (c *cluster) addShards(count int) nodes {
	for range 2 * count {
		n := startNode(c.t, c.ports, c.settings...)
		for _, other := range c.all {
			n.must("cluster", "meet", localhost, other.port)
		}
		c.all = append(c.all, n)
	}
	added := c.all[len(c.all)-2*count:]
	for shard, replica := range added[count:] {
		await(c.t, "a replica to meet its primary", func() error { return replica.says("cluster replicate " + added[shard].id()) })
	}
	return added[:count]
}

func (n *node) id() string { return fmt.Sprint(n.must("cluster", "myid").Val()) }

func (c *cluster) url(server int) string {
	return fmt.Sprintf("redis+cluster://%s:%s@%s", serverUser(server), password, c.all.seeds())
}

func (c *cluster) nodes() nodes             { return c.all }
func (c *cluster) cutOff(server int) func() { return c.all.lockOut(serverUser(server)) }

func (c *cluster) health() (err error) {
	agreed := c.all[0].layout()
	for _, n := range c.all {
		err = errors.Join(err, n.inStep(), n.says("cluster info", "cluster_state:ok", fmt.Sprint("cluster_known_nodes:", len(c.all))))
		if layout := n.layout(); layout != agreed || strings.Contains(layout, "fail") {
			err = errors.Join(err, fmt.Errorf("%s sees:\n%s", n.name, layout))
		}
	}
	return err
}

// layout is each node's id, flags, primary and slots, as this one sees them.
func (n *node) layout() string {
	var members []string
	for line := range strings.Lines(n.ClusterNodes(n.t.Context()).Val()) {
		field := strings.Fields(strings.Replace(line, "myself,", "", 1))
		members = append(members, fmt.Sprintln(field[0], field[2:4], field[8:]))
	}
	slices.Sort(members)
	return strings.Join(members, "")
}

// slotsOf returns the slots of the first few hundred of the node's keys that match a pattern.
func (n *node) slotsOf(pattern string) (used []int) {
	for _, key := range n.sample(pattern, 500) {
		used = append(used, int(n.ClusterKeySlot(n.t.Context(), key).Val()))
	}
	slices.Sort(used)
	return slices.Compact(used)
}

// move takes redis-cli's steps to move a slot, slowly enough that clients meet it half moved.
func (c *cluster) move(slot int, from, to *node) {
	const fullBatch, pause = 1024, 50 * time.Millisecond
	owner := to.id()
	to.must("cluster", "setslot", slot, "importing", from.id())
	from.must("cluster", "setslot", slot, "migrating", owner)
	for batch := 1; ; batch = min(2*batch, fullBatch) {
		keys, err := from.must("cluster", "getkeysinslot", slot, batch).Slice()
		require.NoError(c.t, err)
		if len(keys) == 0 {
			break
		}
		from.must(append([]any{"migrate", localhost, to.port, "", 0, patience.Milliseconds(), "keys"}, keys...)...)
		if batch < fullBatch {
			time.Sleep(pause)
		}
	}
	for _, n := range (nodes{to, from}) { // The others hear of it from these.
		n.must("cluster", "setslot", slot, "node", owner)
	}
}
