package cache

import (
	"math/rand/v2"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// buckets is how many hash tags the keys are spread over. One script can touch
// all the keys of a bucket, on Redis Cluster too.
const buckets = 64

// remote is the Redis side of the cache.
//
// A shard is keys that fail, and roll back, together: on Redis Cluster a bucket
// or the stream, and otherwise all of them.
type remote struct {
	options     Options
	client      redis.UniversalClient
	tasks       *tasks
	stream      string
	prefixes    [buckets]string
	marks       []string // the name of the mark of each shard of values
	streamShard int

	breaker breaker
	looks   looks
	// swept is the journal's last batch that this process has applied.
	swept atomic.Int64
	// suspect is set by any sign that Redis may have missed an invalidation.
	suspect atomic.Bool
}

func newRemote(o Options, t *tasks) *remote {
	r := &remote{options: o, client: o.Redis, tasks: t, stream: o.Namespace + ":changes"}
	for bucket := range r.prefixes {
		r.prefixes[bucket] = o.Namespace + ":{" + strconv.Itoa(bucket) + "}:"
	}
	if _, single := o.Redis.(*redis.Client); !single {
		r.streamShard = buckets
	}
	for _, prefix := range r.prefixes[:max(1, r.streamShard)] {
		r.marks = append(r.marks, prefix+"mark") // Every other name has one more colon.
	}
	r.breaker.open = make([]atomic.Bool, r.streamShard+1)
	return r
}

func (r *remote) sharded() bool { return len(r.marks) > 1 }

func (r *remote) shardOf(key Key) int { return int(key.hash() % uint64(len(r.marks))) }

// name is the key in Redis. Its hash tag comes first, so braces in an id mean nothing.
func (r *remote) name(key Key) string { return r.prefixes[key.hash()%buckets] + string(key) }

// lifetime returns a time to live for a value.
func (r *remote) lifetime() time.Duration {
	return r.options.Lifetime + rand.N(r.options.Lifetime/24*5)
}

// absentLifetime returns a time to live for an absent mark.
func (r *remote) absentLifetime() time.Duration {
	return r.options.AbsentLifetime + rand.N(r.options.AbsentLifetime)
}

// markLifetime outlasts every value.
func (r *remote) markLifetime() time.Duration { return 2 * r.options.Lifetime }

// group is some keys of one shard, which one command may touch.
type group struct {
	shard   int
	names   []string // the shard's mark, and then the keys
	indexes []int    // where each key came from
}

// groups leaves out the keys of shards that are not answering.
func (r *remote) groups(keys []Key) []group {
	var groups []group
	var places [buckets]int // in groups, from 1
	for i, key := range keys {
		shard := r.shardOf(key)
		if r.breaker.isOpen(shard) {
			continue
		}
		if places[shard] == 0 {
			size := 1 + len(keys)/len(r.marks)
			groups = append(groups, group{shard, append(make([]string, 0, 1+size), r.marks[shard]), make([]int, 0, size)})
			places[shard] = len(groups)
		}
		g := &groups[places[shard]-1]
		g.names, g.indexes = append(g.names, r.name(key)), append(g.indexes, i)
	}
	return groups
}
