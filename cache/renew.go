package cache

import (
	"context"
	"slices"
)

const (
	renewalsPerLifetime = 576 // every five minutes, for a lifetime of two days
	keysPerRenewal      = 500
)

// Leases and absent marks must stay short-lived, so only values are renewed,
// and only those that have used up their random share. The shard's mark is too.
var renewScript = newScript(`
for i = 2, #KEYS do
  if redis.call('PTTL', KEYS[i]) < tonumber(ARGV[1]) and redis.call('GETRANGE', KEYS[i], 0, 0) == 'V' then
    redis.call('PEXPIRE', KEYS[i], ARGV[i + 1])
  end
end
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return {}`)

// renew extends the life in Redis of the values read since the last call, among
// those that memory holds: a read need do no more than set a flag there.
func (c *Cache) renew(ctx context.Context) {
	c.period.Add(1)
	var read []Key
	for at, r := range c.memory.All() {
		if entry, ok := r.(cached); ok && entry.takeRead() {
			read = append(read, at.key())
		}
	}
	for keys := range slices.Chunk(read, keysPerRenewal) {
		var calls []*call
		for _, g := range c.remote.groups(keys) {
			args := []any{c.options.Lifetime.Milliseconds(), c.remote.markLifetime().Milliseconds()}
			for range g.indexes {
				args = append(args, c.remote.lifetime().Milliseconds())
			}
			calls = append(calls, &call{names: g.names, args: args})
		}
		_ = c.remote.run(ctx, renewScript, calls) // There are hundreds more chances before a value expires.
	}
}
