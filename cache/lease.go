package cache

import (
	"context"
	"crypto/rand"
	"strings"
)

// A key in Redis holds one of three things, told apart by the first byte.
const (
	valueKind  = "V" // followed by the shard's generation and the encoded value
	absentKind = "A" // followed by the generation: there is no such row
	leaseKind  = "L" // followed by a token: somebody is loading it
)

func newLease() string { return leaseKind + rand.Text() }

// held is what a key holds, and the generation of its shard. It is zero when
// the shard does not answer, or is behind the journal.
type held struct{ content, generation string }

// open returns what follows the generation, if the content is of this kind and still counts.
func (h held) open(kind string) (string, bool) {
	rest, ok := strings.CutPrefix(h.content, kind)
	if !ok {
		return "", false
	}
	return strings.CutPrefix(rest, h.generation)
}

// seal returns the content to replace a lease with.
func (h held) seal(kind, rest string) string { return kind + h.generation + rest }

// Reading and locking are one step, so there is no window for a double check to
// close. A value of another generation or fingerprint counts as missing. A full
// Redis refuses the lease, and still gives the values that it has.
var readOrLeaseScript = newScript(`
local fingerprint, lease, leaseTime, trustAbsent, swept, newMark, markTime = unpack(ARGV)
local held = redis.call('MGET', unpack(KEYS))
local function put(i, content, time)
  held[i] = redis.pcall('SET', KEYS[i], content, 'PX', time).err and '' or content
end
if not held[1] then put(1, newMark, markTime) end
if (tonumber(held[1]:sub(7)) or -1) < tonumber(swept) then return {} end
local generation = held[1]:sub(1, 6)
local header, absent = 'V' .. generation .. fingerprint, trustAbsent == '1' and 'A' .. generation
for i = 2, #KEYS do
  local v = held[i]
  if not (v and (v:sub(1, #header) == header or v:sub(1, 1) == 'L' or v == absent)) then put(i, lease, leaseTime) end
end
return held`)

// readOrLease returns what each key holds, having put the lease in those that held nothing usable.
func (r *remote) readOrLease(ctx context.Context, keys []Key, fingerprint, lease string, trustAbsent bool) []held {
	groups, swept := r.groups(keys), r.swept.Load()
	args := []any{fingerprint, lease, r.options.LoadTimeout.Milliseconds(), trustAbsent, swept, string(newMark(swept)), r.markLifetime().Milliseconds()}
	calls := make([]*call, len(groups))
	for n, g := range groups {
		calls[n] = &call{names: g.names, args: args}
	}
	_ = r.run(ctx, readOrLeaseScript, calls) // What Redis does not give, the database does.
	found := make([]held, len(keys))
	for n, c := range calls {
		for at := 1; at < len(c.reply); at++ {
			found[groups[n].indexes[at-1]] = held{c.reply[at], mark(c.reply[0]).generation()}
		}
	}
	return found
}

// A full Redis refuses the value, and is left with no lease for others to wait on.
var redeemScript = newScript(orphanChunksLua + `
local refused = {}
for i, key in ipairs(KEYS) do
  local content, lifetime = ARGV[2 * i], ARGV[2 * i + 1]
  if redis.call('GET', key) == ARGV[1] and (content == '' or redis.pcall('SET', key, content, 'PX', lifetime).err) then
    refused[#refused + 1] = key
  end
end
if #refused > 0 then redis.call('DEL', unpack(refused)) end
deleteOrphanChunks(KEYS, 1)
return {}`)

// redeem replaces the lease with the contents, in the keys that still hold it.
// Empty content gives the lease up.
func (r *remote) redeem(ctx context.Context, keys []Key, lease string, contents []string) {
	var calls []*call
	for _, g := range r.groups(keys) {
		args := append(make([]any, 0, 1+2*len(g.indexes)), lease)
		for _, i := range g.indexes {
			lifetime := r.lifetime
			if strings.HasPrefix(contents[i], absentKind) {
				lifetime = r.absentLifetime
			}
			args = append(args, contents[i], lifetime().Milliseconds())
		}
		calls = append(calls, &call{names: g.names[1:], args: args})
	}
	_ = r.run(ctx, redeemScript, calls) // The lease expires, and the next reader fills the key.
}
