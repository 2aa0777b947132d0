package cache

import (
	"context"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/redis/go-redis/v9"
)

const (
	streamLength   = 20_000
	changesPerRead = 1000
	keysPerChange  = 32 // Every catch-up reads the newest entry again, so entries stay small.
	keysPerSend    = 2048
	changeField    = "k"
	hashBytes      = 8
)

// change is an entry of the stream. Its body is a random number, which tells
// it from another entry that has the same id after a failover, and then the
// hashes of the invalidated keys.
type change struct{ id, body string }

func changeBody(hashes []uint64) string {
	body := binary.LittleEndian.AppendUint64(make([]byte, 0, hashBytes*(1+len(hashes))), rand.Uint64())
	for _, hash := range hashes {
		body = binary.LittleEndian.AppendUint64(body, hash)
	}
	return string(body)
}

func (c change) hashes() []uint64 {
	var hashes []uint64
	for at := hashBytes; at+hashBytes <= len(c.body); at += hashBytes {
		hashes = append(hashes, binary.LittleEndian.Uint64([]byte(c.body[at:at+hashBytes])))
	}
	return hashes
}

// invalidate deletes keys and then announces them. In the other order, a
// process could hear of the change, read the old value from Redis, and keep it.
func (r *remote) invalidate(ctx context.Context, keys []Key) error {
	for some := range slices.Chunk(keys, keysPerSend) {
		if err := r.deleteAndAppend(ctx, some); err != nil {
			r.suspect.Store(true)
			return err
		}
	}
	return nil
}

func (r *remote) deleteAndAppend(ctx context.Context, keys []Key) error {
	var names []string
	var failing bool
	for _, key := range keys {
		if names = append(names, r.name(key)); key == All {
			names = append(names, r.marks...)
		}
		failing = failing || r.breaker.isOpen(r.shardOf(key))
	}
	if !r.sharded() {
		return r.insist(ctx, failing, func(ctx context.Context, pipe redis.Pipeliner) {
			pipe.Unlink(ctx, names...)
			r.queueChanges(ctx, pipe, hashesOf(keys))
			r.queueChunkCleanup(ctx, pipe, keys)
		})
	}
	// A pipeline keeps its order only within one node, and only a command on one key follows a slot as it moves.
	err := r.insist(ctx, failing, func(ctx context.Context, pipe redis.Pipeliner) {
		for _, name := range names {
			pipe.Unlink(ctx, name)
		}
		r.queueChunkCleanup(ctx, pipe, keys)
	})
	// A node that missed the delete probably cannot be read either, so announcing still helps.
	return errors.Join(err, r.announce(ctx, hashesOf(keys)))
}

func (r *remote) announce(ctx context.Context, hashes []uint64) error {
	for some := range slices.Chunk(hashes, keysPerSend) {
		err := r.insist(ctx, r.breaker.isOpen(r.streamShard), func(ctx context.Context, pipe redis.Pipeliner) { r.queueChanges(ctx, pipe, some) })
		if err != nil {
			return err
		}
	}
	return nil
}

// insist is [remote.exchange] for invalidations, which other processes rely on.
// They wait longer than reads do, and are tried briefly even on a failing shard:
// it may be failing for this process alone, or be back already.
func (r *remote) insist(ctx context.Context, failing bool, queue func(context.Context, redis.Pipeliner)) error {
	if !failing {
		return r.attempt(ctx, 2*r.options.RedisTimeout, r.pipelined(queue))
	}
	ctx, cancel := context.WithTimeout(ctx, r.options.RedisTimeout/8)
	defer cancel()
	return r.pipelined(queue)(ctx)
}

func (r *remote) queueChanges(ctx context.Context, pipe redis.Pipeliner, hashes []uint64) {
	for some := range slices.Chunk(hashes, keysPerChange) {
		r.queueChange(ctx, pipe, changeBody(some))
	}
}

func (r *remote) queueChange(ctx context.Context, pipe redis.Pipeliner, body string) *redis.StringCmd {
	id := pipe.XAdd(ctx, &redis.XAddArgs{Stream: r.stream, MaxLen: streamLength, Approx: true, Values: []string{changeField, body}})
	pipe.PExpire(ctx, r.stream, r.options.Lifetime) // An abandoned namespace leaves nothing behind.
	return id
}

// changesFrom returns up to changesPerRead entries, from the one with this id.
func (r *remote) changesFrom(ctx context.Context, id string) ([]change, error) {
	return r.readChanges(ctx, func(ctx context.Context) *redis.XMessageSliceCmd {
		return r.client.XRangeN(ctx, r.stream, id, "+", changesPerRead)
	})
}

// newestChange returns the stream's last entry. It gives an empty stream one,
// since only a missing entry can show that history was lost.
func (r *remote) newestChange(ctx context.Context) (change, error) {
	changes, err := r.readChanges(ctx, func(ctx context.Context) *redis.XMessageSliceCmd {
		return r.client.XRevRangeN(ctx, r.stream, "+", "-", 1)
	})
	if err != nil {
		return change{}, err
	}
	if len(changes) == 1 {
		return changes[0], nil
	}
	var id *redis.StringCmd
	body := changeBody(nil)
	err = r.exchange(ctx, func(ctx context.Context, pipe redis.Pipeliner) { id = r.queueChange(ctx, pipe, body) })
	return change{id.Val(), body}, err
}

func (r *remote) readChanges(ctx context.Context, read func(context.Context) *redis.XMessageSliceCmd) (changes []change, err error) {
	err = r.attempt(ctx, r.options.RedisTimeout, func(ctx context.Context) error {
		messages, err := read(ctx).Result()
		for _, message := range messages {
			body, _ := message.Values[changeField].(string)
			changes = append(changes, change{message.ID, body})
		}
		return err
	})
	return changes, err
}
