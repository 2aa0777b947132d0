package doctor

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/larder/larder/internal/inspect"
	"github.com/larder/larder/internal/redisconn"
)

// Redis adds the findings on a Redis. A node that is down is a problem only if it leaves slots unserved.
func (s *Section) Redis(state inspect.RedisState) {
	unserved, answering := state.Unserved(), 0
	for _, node := range state.Nodes {
		switch {
		case node.Err == nil:
			answering++
			s.redisNode(node)
		case unserved > 0 && node.Role != inspect.Replica:
			s.Fail("%s does not answer: %s", nameOf(node), node.Err).
				Advise("%s", GetConnectionAdvice(node.Err, "LARDER_REDIS_URL", "Start it, or correct the address, password or scheme in LARDER_REDIS_URL. A TLS port needs rediss, and usually tls_cert and tls_key."))
		default:
			s.Warn("%s does not answer: %s", nameOf(node), node.Err).
				Advise("%s", GetConnectionAdvice(node.Err, "LARDER_REDIS_URL", "Start it again, or remove it. Larder does not need it now."))
		}
	}

	switch first := state.Nodes[0]; {
	case answering == 0:
	case state.LayoutErr != nil:
		s.Fail("Redis does not list its nodes: %s", state.LayoutErr).
			Advise("%s", GetConnectionAdvice(state.LayoutErr, "LARDER_REDIS_URL",
				"Make LARDER_REDIS_URL match the servers: redis:// for one, redis+cluster:// for a Cluster, redis+sentinel:// for the sentinels."))
	case state.Topology == redisconn.Standalone && first.Info != nil && slices.Contains([]string{"cluster", "sentinel"}, first.Info.Mode):
		s.Fail("%s runs in %s mode", first.Addr, first.Info.Mode).Advise("Start LARDER_REDIS_URL with redis+%s://.", first.Info.Mode)
	case state.Topology == redisconn.Cluster && unserved > 0:
		s.Fail("%d of the %d slots have no primary that answers", unserved, inspect.Slots).
			Advise("Start the nodes that are down, or assign the slots with `redis-cli --cluster fix`.")
	case unserved > 0:
		s.Fail("no primary answers").Advise("Point LARDER_REDIS_URL at the primary, or wait for the failover to finish.")
	case state.Topology == redisconn.Cluster:
		s.OK("all %d slots are served", inspect.Slots)
	}
	s.redisSetup(state.Nodes)
}

func (s *Section) redisNode(node inspect.Node) {
	switch info := node.Info; {
	case info == nil:
		s.Warn("%s answers, but forbids INFO", nameOf(node)).Advise("Allow Larder's user +info, to have its version, memory and policy checked and charted.")
	case node.Role == inspect.Sentinel || info.MemoryBytes == 0:
		s.OK("%s answers", nameOf(node))
	default:
		s.OK("%s runs %s %s, with %s keys in %s", nameOf(node), info.Product, info.Version, humanize.Comma(info.Keys), size(info.MemoryBytes))
	}
}

// redisSetup gives each warning once, for all the nodes that earn it. A replica may be the next primary.
func (s *Section) redisSetup(nodes []inspect.Node) {
	warn := func(fact, advice string, earns func(*inspect.Info) bool) {
		var addrs []string
		for _, node := range nodes {
			if node.Info != nil && node.Info.Policy != "" && node.Role != inspect.Sentinel && earns(node.Info) {
				addrs = append(addrs, node.Addr)
			}
		}
		if len(addrs) > 0 {
			s.Warn("%s on %s", fact, strings.Join(addrs, ", ")).Advise("%s", advice)
		}
	}
	warn("Redis is older than 6.2", "Upgrade it: Larder uses commands that 6.2 added.",
		func(i *inspect.Info) bool { return older(i.Version, "6.2") })
	warn("maxmemory is not set", "Set it to about three quarters of the memory that Redis may have, or the cache can grow until Redis is killed.",
		func(i *inspect.Info) bool { return i.MaxMemoryBytes == 0 })
	warn("maxmemory-policy is noeviction", "Set it to allkeys-lru. A full Redis that cannot evict stores nothing, and the database takes the reads.",
		func(i *inspect.Info) bool { return i.Policy == "noeviction" })
	warn("maxmemory-policy ignores how keys are used", "Set it to allkeys-lru, so that the values which are being read stay.",
		func(i *inspect.Info) bool {
			return strings.HasSuffix(i.Policy, "-random") || strings.HasSuffix(i.Policy, "-ttl")
		})
}

func nameOf(node inspect.Node) string {
	if node.Role == inspect.Unknown {
		return node.Addr
	}
	return string(node.Role) + " " + node.Addr
}

func size(bytes int64) string { return humanize.IBytes(uint64(max(0, bytes))) }
