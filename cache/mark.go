package cache

import (
	"context"
	"crypto/rand"
	"strconv"

	"github.com/redis/go-redis/v9"
)

const generationLength = 6

// mark says how far a shard's values can be believed. A Redis that has
// forgotten deletes cannot be recognised from outside, but the mark is kept
// beside the values, and so rolls back with them.
//
// It is a random generation, which values must carry to count, and then the
// journal's last batch whose keys were deleted. A shard with no mark has "".
type mark string

// newMark disowns all of a shard's values, which is right at any batch.
func newMark(batch int64) mark { return mark(rand.Text()[:generationLength]).at(batch) }

func (m mark) generation() string { return string(m[:min(len(m), generationLength)]) }

// batch is -1 for anything but a mark.
func (m mark) batch() int64 {
	batch, err := strconv.ParseInt(string(m[len(m.generation()):]), 10, 64)
	if err != nil {
		return -1
	}
	return batch
}

func (m mark) at(batch int64) mark { return mark(m.generation() + strconv.FormatInt(batch, 10)) }

// readMarks returns the marks of the shards that answer.
func (r *remote) readMarks(ctx context.Context) map[int]mark {
	replies := map[int]*redis.SliceCmd{}
	_ = r.exchange(ctx, func(ctx context.Context, pipe redis.Pipeliner) { // Each command has its own error.
		for shard, name := range r.marks {
			if !r.breaker.isOpen(shard) {
				replies[shard] = pipe.MGet(ctx, name)
			}
		}
	})
	marks := map[int]mark{}
	for shard, reply := range replies {
		for _, value := range reply.Val() {
			text, _ := value.(string)
			marks[shard] = mark(text)
		}
	}
	return marks
}

// The keys go and the mark moves in one step, so that no replica or dump has
// one without the other. Deleting comes first: after that, even a full Redis
// lets a script write.
var moveMarkScript = newScript(orphanChunksLua + `
local mark = redis.call('GET', KEYS[1]) or ''
if mark ~= ARGV[1] then return {mark} end
for i = 1, #KEYS, 1000 do
  redis.call('UNLINK', unpack(KEYS, i, math.min(i + 999, #KEYS)))
end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
deleteOrphanChunks(KEYS, 2)
return {ARGV[2]}`)

// moveMarks deletes the keys of some shards and gives those their next marks,
// unless another process has moved them. It updates marks with what they are
// then, and drops the shards that failed.
func (r *remote) moveMarks(ctx context.Context, marks, next map[int]mark, keys []Key) {
	byShard, calls := map[int]*call{}, make([]*call, 0, len(next))
	for shard, to := range next {
		byShard[shard] = &call{names: []string{r.marks[shard]}, args: []any{string(marks[shard]), string(to), r.markLifetime().Milliseconds()}}
		calls = append(calls, byShard[shard])
	}
	for _, key := range keys {
		if c := byShard[r.shardOf(key)]; c != nil {
			c.names = append(c.names, r.name(key))
		}
	}
	_ = r.run(ctx, moveMarkScript, calls) // A mark that stays behind has its shard bypassed.
	for shard, c := range byShard {
		if delete(marks, shard); len(c.reply) == 1 {
			marks[shard] = mark(c.reply[0])
		}
	}
}
