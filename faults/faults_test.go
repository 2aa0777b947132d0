//go:build linux

package faults

import (
	"errors"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	// brief outlasts the time that Larder has to recover in, and long the time that an answer may lag.
	brief = recovery + 1500*time.Millisecond
	long  = maxLag + 1500*time.Millisecond
)

// fault breaks something and repairs it.
type fault struct {
	name   string
	inject func(*trial)
	// short names the topologies that have it in the short form, and only those that can have it, if not all can.
	short, only []string
}

var faults = []fault{
	{name: "kill-redis", inject: killRedis, short: []string{"cluster"}},
	{name: "freeze-redis", inject: freezeRedis, short: []string{"standalone"}},
	{name: "flush", inject: flush, short: []string{"cluster"}},
	{name: "old-dump", inject: restoreOldDump, short: []string{"standalone"}},
	{name: "missed-deletes", inject: promoteLaggingReplica, short: []string{"sentinel", "cluster"}, only: []string{"sentinel", "cluster"}},
	{name: "reshard", inject: reshard, short: []string{"cluster"}, only: []string{"cluster"}},
	{name: "cut-off", inject: cutOffServer, short: []string{"sentinel"}},
	{name: "freeze-server", inject: freezeServer, short: []string{"cluster"}},
	{name: "lost-invalidation", inject: loseInvalidation, short: []string{"standalone"}},
	{name: "blind-server", inject: blindServer, short: []string{"sentinel"}},
	{name: "late-fill", inject: delayFill, short: []string{"sentinel"}},
	{name: "restart-mysql", inject: restartMySQL, short: []string{"sentinel"}},
	{name: "lose-both", inject: loseBoth, short: []string{"cluster"}},
	{name: switchoverName, inject: switchOver, short: []string{"standalone"}},
	{name: "restore", inject: restoreBackup, short: []string{"sentinel"}},
	{name: stopBrokerName, inject: stopBroker, short: []string{"standalone"}},
}

func killRedis(r *trial) {
	victim := r.somePrimary()
	r.redisOutage(func() {
		victim.kill()
		r.stirFor(brief)
	}, victim.startEmpty)
}

func freezeRedis(r *trial) {
	victim := r.somePrimary()
	r.redisOutage(func() {
		victim.freeze()
		r.stirFor(long)
	}, victim.thaw)
}

func flush(r *trial) { r.redisOutage(r.load.stir, r.flushAll) }

func (r *trial) flushAll() {
	for _, n := range r.redis.nodes().primaries() {
		n.must("flushall")
	}
}

// restoreOldDump brings back values so old that serving one even once breaks Healing.
func restoreOldDump(r *trial) {
	dumps := map[*node][]byte{}
	for _, n := range r.redis.nodes() {
		dumps[n] = n.save()
	}
	r.stirFor(long)
	r.redisOutage(func() {
		for n := range dumps {
			n.kill()
		}
	}, func() {
		for n, dump := range dumps {
			n.startFrom(dump)
		}
	})
}

func promoteLaggingReplica(r *trial) {
	victim := r.somePrimary()
	nodes{victim}.lockOut(replicaUser) // Its restart admits them again.
	r.stirFor(long)
	r.redisOutage(func() { r.depose(victim) }, victim.startEmpty)
	// The others may have the new values in memory, and never look at what the replica kept.
	server := r.someServer()
	r.history.outage(serverKilled, server, r.servers[server].kill, r.servers[server].restart)
}

// depose kills a primary, and waits until a replica has taken its place.
func (r *trial) depose(victim *node) {
	all := r.redis.nodes()
	shards := len(all.primaries())
	victim.kill()
	await(r.t, "a promotion", func() error {
		if len(all.primaries()) < shards {
			return errors.New("a shard has no primary")
		}
		return nil
	})
}

// reshard adds a shard, the first time, and moves to it or to another the change stream and some buckets.
func reshard(r *trial) {
	const bucketsFromEach = 4
	c, target := r.redis.(*cluster), r.somePrimary()
	if len(c.all.primaries()) == firstShards {
		target = c.addShards(1)[0]
		r.awaitRedis()
	}
	r.redisOutage(func() {
		r.load.stir()
		for _, source := range c.all.primaries() {
			if source == target {
				continue
			}
			buckets := source.slotsOf("*}:card:*")
			r.random.Shuffle(len(buckets), func(i, j int) { buckets[i], buckets[j] = buckets[j], buckets[i] })
			for _, slot := range append(buckets[:min(len(buckets), bucketsFromEach)], source.slotsOf("*:changes")...) {
				c.move(slot, source, target)
			}
		}
	}, func() {})
}

func cutOffServer(r *trial) {
	var reconnect func()
	server := r.someServer()
	r.history.outage(redisFailed, server, func() {
		reconnect = r.redis.cutOff(server)
		r.stirFor(long)
	}, func() { reconnect() })
}

func freezeServer(r *trial) {
	server := r.someServer()
	r.load.away[server].Store(true)
	defer r.load.away[server].Store(false)
	r.history.outage(serverFrozen, server, func() {
		r.servers[server].freeze()
		r.stirFor(long)
	}, r.servers[server].thaw)
}

func loseInvalidation(r *trial) { r.killAfterCommit(r.someServer()) }

// blindServer loses an invalidation while another server has Redis but cannot read the outbox.
func blindServer(r *trial) {
	server := r.someServer()
	link := r.servers[server].dbLink
	r.history.outage(mysqlDown, server, func() {
		link.disconnect()
		r.killAfterCommit(r.another(server))
	}, link.connect)
}

// killAfterCommit has MySQL commit an edit, and kills the server before it hears so. The writer does not try again
// until the next fault, since that would invalidate.
func (r *trial) killAfterCommit(server int) {
	k, victim := r.quietCookbook(server), r.servers[server]
	defer k.writing.Unlock()
	committed := r.load.begin(commit, k, server)
	committed.Value = k.value + 1
	trap := victim.dbLink.setTrap(label(k.name, committed.Value), "COMMIT")
	defer victim.dbLink.releaseTrap()

	outcome := make(chan error, 1)
	go func() { outcome <- r.load.write(k, server) }()
	select {
	case <-trap.sprung:
		r.history.record(committed)
	case err := <-outcome:
		r.t.Fatalf("the edit ended before its commit was caught: %v", err)
	}
	r.history.outage(serverKilled, server, func() {
		victim.kill()
		require.Error(r.t, <-outcome)
		time.Sleep(long)
	}, victim.restart)
}

// delayFill holds a row on its way from MySQL to one server, until another server has replaced it.
func delayFill(r *trial) {
	const rounds = 5 // A sweep may hide the outcome of one.
	server := r.someServer()
	writer, link := r.another(server), r.servers[server].dbLink
	k := r.quietCookbook(writer)
	defer k.writing.Unlock()

	round := func() error {
		trap := link.setTrap(label(k.name, k.value+1))
		require.NoError(r.t, r.load.write(k, writer))
		r.evict("*}:card:*")
		filled := make(chan struct{})
		go func() {
			defer close(filled)
			r.load.read(read, k, k.views()[0], server)
		}()
		defer func() {
			link.releaseTrap()
			<-filled
			r.load.readEverywhere(k)
		}()
		select {
		case <-trap.sprung:
			err := r.load.write(k, writer)
			r.load.requests.Go(func() { r.load.readEverywhere(k) }) // These must not join the delayed fill.
			time.Sleep(pollInterval)
			return err
		case <-filled:
			return errors.New("another server filled the key first")
		}
	}
	for range rounds {
		await(r.t, "a fill to delay", round)
	}
}

func restartMySQL(r *trial) {
	r.history.outage(mysqlDown, everyServer, func() {
		r.db.kill()
		time.Sleep(long)
	}, r.db.restart)
	r.load.stir()
}

// loseBoth empties Redis while MySQL is down, which leaves only the last values that the servers knew.
func loseBoth(r *trial) {
	r.history.outage(mysqlDown, everyServer, func() {
		r.db.kill()
		r.redisOutage(r.flushAll, func() {})
		time.Sleep(long)
	}, r.db.restart)
}

// quietCookbook returns one with its writing lock held and no write in doubt, which every server has cached.
func (r *trial) quietCookbook(server int) *key {
	k := pick(r.random, slices.DeleteFunc(slices.Clone(r.load.quiet), func(k *key) bool {
		_, is := k.subject.(*cookbook)
		return !is
	}))
	k.writing.Lock()
	if k.unsure {
		require.NoError(r.t, r.load.write(k, server))
		r.load.readEverywhere(k)
	}
	return k
}

// evict deletes keys from Redis, as Redis may at any time.
func (r *trial) evict(pattern string) {
	for _, n := range r.redis.nodes().primaries() {
		for _, key := range n.keys(pattern) {
			n.must("del", key)
		}
	}
}

func (r *trial) someServer() int    { return r.random.IntN(len(r.servers)) }
func (r *trial) somePrimary() *node { return pick(r.random, r.redis.nodes().primaries()) }

func (r *trial) stirFor(d time.Duration) {
	r.load.stir()
	time.Sleep(d)
}

// redisOutage lasts until the topology is whole again.
func (r *trial) redisOutage(damage, repair func()) {
	r.history.outage(redisFailed, everyServer, damage, func() {
		repair()
		r.awaitRedis()
	})
}
