package cache

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// A value that is too big for one key is kept in parts, and its key holds only
// their count and the lease that they were written under. Each part starts with
// that lease too, so a reader never mixes the parts of two versions.
//
// Parts are not renewed: when one expires or is evicted, the value is loaded again.
const (
	maxPartBytes     = 96 << 10 // under 128 KiB with the allocator's rounding
	partsPerExchange = 16
)

// partName cannot be a value's name, since no table's is empty.
func (r *remote) partName(key Key, n int) string {
	return r.prefixes[key.hash()%buckets] + ":" + strconv.Itoa(n) + ":" + string(key)
}

// orphanChunksLua defines deleteOrphanChunks, which follows every delete or
// replacement of a value. It deletes the chunks (parts) of names[first:] whose
// lease is neither in the value's key nor in its description, so it is
// idempotent and safe beside a concurrent load.
//
// The description may be gone already, so it probes for chunks, and tolerates
// gaps left by eviction. Chunks have their value's hash tag. While Cluster
// migrates that slot, pcall fails and they are left to expire.
const orphanChunksLua = `
local function getChunkName(name, index)
  local tagEnd = name:find('}', 1, true)
  return name:sub(1, tagEnd + 1) .. ':' .. index .. name:sub(tagEnd + 1)
end
local function hasChunks(names, first, last)
  local chunks = {}
  for i = first, last do
    chunks[#chunks + 1] = getChunkName(names[i], '0')
    chunks[#chunks + 1] = getChunkName(names[i], '1')
  end
  local count = redis.pcall('EXISTS', unpack(chunks))
  return type(count) == 'number' and count > 0
end
local function deleteOrphanChunksOf(name)
  local header, index, lastFound, maxGap = redis.pcall('GETRANGE', name, 0, 63), 0, 0, 16
  while type(header) == 'string' and index <= lastFound + maxGap do
    local chunk = getChunkName(name, index)
    local lease = redis.pcall('GETRANGE', chunk, 0, 26)
    if type(lease) == 'string' and lease ~= '' then
      lastFound = index
      if not header:find(lease, 1, true) then redis.pcall('UNLINK', chunk) end
    end
    index = index + 1
  end
end
local function deleteOrphanChunks(names, first)
  for batchFirst = first, #names, 100 do
    local batchLast = math.min(batchFirst + 99, #names)
    if hasChunks(names, batchFirst, batchLast) then
      for i = batchFirst, batchLast do
        if hasChunks(names, i, i) then deleteOrphanChunksOf(names[i]) end
      end
    end
  end
end`

// queueChunkCleanup adds the deletion of the keys' orphan chunks to an
// invalidation's pipeline. It uses EVAL, since NOSCRIPT would cost a round trip,
// and declares one key, since Cluster rejects several in a migrating slot.
func (r *remote) queueChunkCleanup(ctx context.Context, pipe redis.Pipeliner, keys []Key) {
	namesByShard := map[int][]any{}
	for _, key := range keys {
		shard := r.shardOf(key)
		namesByShard[shard] = append(namesByShard[shard], r.name(key))
	}
	for _, names := range namesByShard {
		pipe.Eval(ctx, orphanChunksLua+"\ndeleteOrphanChunks(ARGV, 1)\nreturn {}", []string{names[0].(string)}, names...)
	}
}

// A load whose lease is void must not overwrite the parts of its successor.
var storePartScript = newScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return {} end
redis.call('SET', KEYS[2], ARGV[2], 'PX', ARGV[3])
return {'stored'}`)

// divide returns what to keep under a leased key: a small value itself, or the
// description of a big one, whose parts it has stored.
func (r *remote) divide(ctx context.Context, key Key, lease, encoded string) (_ string, ok bool) {
	if len(encoded) <= maxPartBytes {
		return encoded, true
	}
	var calls []*call
	for rest, lifetime := encoded, r.lifetime().Milliseconds(); rest != ""; {
		size := min(len(rest), maxPartBytes)
		calls = append(calls, &call{names: []string{r.name(key), r.partName(key, len(calls))}, args: []any{lease, lease + rest[:size], lifetime}})
		rest = rest[size:]
	}
	for some := range slices.Chunk(calls, partsPerExchange) {
		if r.run(ctx, storePartScript, some) != nil || len(some[len(some)-1].reply) == 0 {
			return "", false
		}
	}
	return encoded[:fingerprintBytes] + partedForm + strconv.Itoa(len(calls)) + " " + lease, true
}

// assemble undoes divide. It returns "" if any part is missing or of another version.
func (r *remote) assemble(ctx context.Context, key Key, stored string) string {
	description, parted := strings.CutPrefix(stored[min(len(stored), fingerprintBytes):], partedForm)
	if !parted {
		return stored
	}
	digits, lease, _ := strings.Cut(description, " ")
	count, _ := strconv.Atoi(digits)
	var parts []string
	for len(parts) < count {
		replies := make([]*redis.StringCmd, min(count-len(parts), partsPerExchange))
		_ = r.exchange(ctx, func(ctx context.Context, pipe redis.Pipeliner) { // A failed read has no value.
			for i := range replies {
				replies[i] = pipe.Get(ctx, r.partName(key, len(parts)+i))
			}
		})
		for _, reply := range replies {
			part, ours := strings.CutPrefix(reply.Val(), lease)
			if !ours || part == "" {
				return ""
			}
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "")
}
