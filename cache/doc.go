// Package cache is a typed cache-aside layer, process memory over Redis, that
// does not serve stale values, and that shields the database when Redis fails.
//
// Declare a [Table] for each kind of value, with a function that loads a batch
// of them from the database. After committing a write, pass the keys that it
// touched to [Cache.Invalidate]. While Redis works, any read that starts after
// Invalidate returns sees the write, in every process.
//
// Values are shared between callers and must not be modified. They are stored
// as MessagePack, so only exported fields survive. Big ones are compressed, and
// kept in parts of under 128 KiB.
//
// # Staying fresh
//
//   - Invalidate deletes keys in Redis and then appends them to a stream.
//   - A read uses process memory only after [Cache.CatchUp] has read that
//     stream to its end. Concurrent callers share one such read, so a hot key
//     causes no Redis traffic of its own.
//   - A miss takes a lease under the key itself, and stores what it loaded only
//     if the lease is still there. An invalidation deletes the lease, so a slow
//     load cannot put an old value back. The lease also makes any number of
//     concurrent misses, in all processes, cost one load.
//
// # Healing
//
// A writer can crash before it invalidates, and a Redis that fails over or is
// restored can forget deletes. Give the cache a [Journal], which writes add
// their keys to in their own transactions, and it repairs both: a value is then
// at most five seconds behind, whatever fails. When the journal cannot be read
// for four seconds, reads go to the database, unless they [AllowStale].
//
// # Shielding the database
//
// At most [Options.MaxLoads] loads run at once. When Redis stops answering, a
// breaker keeps reads from waiting on it, and the journal keeps memory current
// in its place. Missing rows are remembered briefly, and a table that has a
// [TableOptions.Scan] answers a flood of them from a Bloom filter. A background
// audit repairs values that differ from the database. [Cache.Report] shows all
// of this, each tier's hits and misses, and the hottest and largest keys. A read
// under a recording OpenTelemetry span adds to its trace.
//
// # Keeping results
//
// A [Recorder] notes which values some work has read. What that work produced
// can then be kept, in a [Memo] or as a value's [Rendering], until one of them
// changes.
package cache
