package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/internal/redisconn"
)

// Slots is how many hash slots a Cluster has. The one primary of another topology counts as holding them all.
const Slots = 16384

// RedisState is a Redis at one moment.
type RedisState struct {
	Topology redisconn.Topology
	// Nodes are in order of address. One that has failed stays, for as long as the others list it.
	Nodes []Node
	// LayoutErr is why servers that answered would not list the nodes.
	LayoutErr error
}

// Unserved counts the slots that have no primary which answers.
func (s RedisState) Unserved() int {
	unserved := Slots
	for _, node := range s.Nodes {
		if node.Err == nil && node.Role == Primary {
			unserved -= node.Slots
		}
	}
	return unserved
}

// Redis inspects each server of a Redis over a connection of its own. It is not for concurrent use.
type Redis struct {
	target   *redisconn.Target
	patience time.Duration
	clients  map[string]*redis.Client
	// members is the last list that any server gave, or the seeds.
	members []Member
}

// NewRedis waits so long for each round of questions, of which [Redis.Inspect] asks at most three.
func NewRedis(target *redisconn.Target, patience time.Duration) *Redis {
	return &Redis{target, patience, map[string]*redis.Client{}, seedsOf(target)}
}

// Inspect asks the members that it knows, then the seeds if none of those lists the nodes, and then any new ones.
func (r *Redis) Inspect(ctx context.Context) RedisState {
	answers := map[string]*answer{}
	r.ask(ctx, r.members, answers)
	newest, err := newestLayout(answers)
	if newest == nil {
		r.ask(ctx, seedsOf(r.target), answers)
		newest, err = newestLayout(answers)
	}
	if newest != nil {
		r.members = newest.members
		r.ask(ctx, r.members, answers)
	}

	state := RedisState{Topology: r.target.Topology, LayoutErr: err}
	for _, member := range r.members {
		state.Nodes = append(state.Nodes, answers[member.Addr].describe(member))
	}
	// A node that was replaced at its address can be listed twice for a while.
	slices.SortFunc(state.Nodes, func(a, b Node) int { return cmp.Or(strings.Compare(a.Addr, b.Addr), b.Slots-a.Slots) })
	state.Nodes = slices.CompactFunc(state.Nodes, func(a, b Node) bool { return a.Addr == b.Addr })
	for addr, client := range r.clients {
		if answers[addr] == nil {
			_ = client.Close() // The node has left.
			delete(r.clients, addr)
		}
	}
	return state
}

// answer is what one server said.
type answer struct {
	err       error
	info      *Info
	layout    *layout
	layoutErr error
}

// ask adds the answers of the members that have not been asked yet.
func (r *Redis) ask(ctx context.Context, members []Member, answers map[string]*answer) {
	ctx, cancel := context.WithTimeout(ctx, r.patience)
	defer cancel()
	var asking sync.WaitGroup
	for _, member := range members {
		if answers[member.Addr] != nil {
			continue
		}
		if r.clients[member.Addr] == nil {
			r.clients[member.Addr] = r.target.OpenServer(member.Addr, member.Hostname)
		}
		a, client := new(answer), r.clients[member.Addr]
		answers[member.Addr] = a
		asking.Go(func() {
			if a.err = client.Ping(ctx).Err(); a.err == nil {
				a.info = readInfo(ctx, client)
				a.layout, a.layoutErr = readLayout(ctx, client, r.target, member)
			}
		})
	}
	asking.Wait()
}

// Close closes the connections.
func (r *Redis) Close() (err error) {
	for _, client := range r.clients {
		err = errors.Join(err, client.Close())
	}
	return err
}
