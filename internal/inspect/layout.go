package inspect

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/internal/redisconn"
)

// Role is what a Redis server does.
type Role string

// The roles.
const (
	Primary  Role = "primary"
	Replica  Role = "replica"
	Sentinel Role = "sentinel"
	// Unknown is a Cluster's seed, until some node lists it.
	Unknown Role = "unknown"
)

// Member is a server as the URL, a sentinel or a Cluster's node lists it.
type Member struct {
	Addr  string
	Role  Role
	Slots int
	// Hostname is a Cluster node's cluster-announce-hostname, which its certificate may have in place of Addr.
	Hostname string
}

// layout is one server's list of the members.
type layout struct {
	members []Member
	// epoch rises with each failover.
	epoch int64
}

func seedsOf(target *redisconn.Target) (seeds []Member) {
	seed := map[redisconn.Topology]Member{
		redisconn.Standalone: {Role: Primary, Slots: Slots},
		redisconn.Cluster:    {Role: Unknown},
		redisconn.Sentinel:   {Role: Sentinel},
	}[target.Topology]
	for _, seed.Addr = range slices.Compact(slices.Sorted(slices.Values(target.Seeds))) {
		seeds = append(seeds, seed)
	}
	return seeds
}

// newestLayout returns an error only if there is no layout, and a server refused to give one.
func newestLayout(answers map[string]*answer) (newest *layout, err error) {
	for _, a := range answers {
		err = cmp.Or(err, a.layoutErr)
		// A node that came back with no data lists only itself.
		if l := a.layout; l != nil && (newest == nil || cmp.Or(cmp.Compare(l.epoch, newest.epoch), len(l.members)-len(newest.members)) > 0) {
			newest = l
		}
	}
	if newest != nil {
		return newest, nil
	}
	return nil, err
}

// readLayout returns nil for a server whose job is not to know the others.
func readLayout(ctx context.Context, client *redis.Client, target *redisconn.Target, server Member) (*layout, error) {
	switch {
	case target.Topology == redisconn.Cluster:
		text, err := client.ClusterNodes(ctx).Result()
		if err != nil {
			return nil, err
		}
		return parseClusterNodes(text, server.Addr), nil
	case server.Role == Sentinel:
		return askSentinel(ctx, client, target)
	}
	return nil, nil
}

func askSentinel(ctx context.Context, client *redis.Client, target *redisconn.Target) (*layout, error) {
	primary := redis.NewMapStringStringCmd(ctx, "sentinel", "master", target.MasterName)
	replicas := redis.NewMapStringStringSliceCmd(ctx, "sentinel", "replicas", target.MasterName)
	if err := cmp.Or(client.Process(ctx, primary), client.Process(ctx, replicas)); err != nil {
		return nil, fmt.Errorf("master_name %q: %w", target.MasterName, err)
	}
	addr := func(server map[string]string) string { return net.JoinHostPort(server["ip"], server["port"]) }
	l := &layout{append(seedsOf(target), Member{Addr: addr(primary.Val()), Role: Primary, Slots: Slots}), whole(primary.Val()["config-epoch"])}
	for _, replica := range replicas.Val() {
		l.members = append(l.members, Member{Addr: addr(replica), Role: Replica})
	}
	return l, nil
}

// parseClusterNodes reads lines of "id ip:port@bus,hostname flags primary ping pong epoch link slots...".
func parseClusterNodes(text, asked string) *layout {
	l := new(layout)
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 8 {
			continue
		}
		member, flags := Member{Role: Replica}, strings.Split(fields[2], ",")
		endpoint, extras, _ := strings.Cut(fields[1], "@")
		if parts := strings.Split(extras, ","); len(parts) > 1 {
			member.Hostname = parts[1]
		}
		switch colon := strings.LastIndex(endpoint, ":"); {
		case slices.Contains(flags, "handshake"):
			continue
		case colon > 0: // An IPv6 address has no brackets here.
			member.Addr = net.JoinHostPort(endpoint[:colon], endpoint[colon+1:])
		case slices.Contains(flags, "myself"): // A node learns its address from the others.
			member.Addr = asked
		default: // Another node has taken its address, so all that is left is its id.
			member.Addr = fields[0]
		}
		if slices.Contains(flags, "master") {
			member.Role = Primary
		}
		for _, slots := range fields[8:] {
			if !strings.HasPrefix(slots, "[") { // A slot on the move is listed under its owner too.
				first, last, _ := strings.Cut(slots, "-")
				member.Slots += int(whole(cmp.Or(last, first))-whole(first)) + 1
			}
		}
		l.members, l.epoch = append(l.members, member), max(l.epoch, whole(fields[6]))
	}
	return l
}
