package namespace

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	heartbeatInterval = time.Second
	heartbeatLifetime = 72 * time.Hour // longer than any unread value's
	leaseLifetime     = 2 * time.Second
	// Every process looks at the lease within this time.
	fenceLeaseLifetime = 3 * time.Second
	locationLifetime   = 31 * 24 * time.Hour // as long as a lineage's history
	redisTimeout       = time.Second
)

func heartbeatKey(namespace string) string { return namespace + ":claim" }

// WaitForHeartbeat reports whether the processes that run under a namespace use this Redis.
func WaitForHeartbeat(ctx context.Context, client redis.UniversalClient, namespace string) (bool, error) {
	observer := &Claim{Namespace: namespace, redis: client}
	for deadline := time.Now().Add(3 * heartbeatInterval); ; time.Sleep(retryInterval) {
		if heartbeat, err := observer.readHeartbeat(ctx); heartbeat != heartbeatMissing || err != nil || time.Now().After(deadline) {
			return heartbeat != heartbeatMissing, err
		}
	}
}

type heartbeatState int

const (
	heartbeatMissing heartbeatState = iota
	heartbeatOld
	heartbeatRecent // a process is probably running
)

func (c *Claim) readHeartbeat(ctx context.Context) (heartbeatState, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	if c.Namespace == "" {
		return heartbeatMissing, nil
	}
	switch remaining, err := c.redis.PTTL(ctx, heartbeatKey(c.Namespace)).Result(); {
	case err != nil || remaining < 0:
		return heartbeatMissing, err
	case heartbeatLifetime-remaining > 2*heartbeatInterval:
		return heartbeatOld, nil
	default:
		return heartbeatRecent, nil
	}
}

func (c *Claim) writeHeartbeat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	pipe := c.redis.Pipeline()
	pipe.Set(ctx, heartbeatKey(c.Namespace), 1, heartbeatLifetime)
	pipe.Set(ctx, c.locationKey(), c.Lineage, locationLifetime)
	_, err := pipe.Exec(ctx)
	return err
}

func (c *Claim) locationKey() string { return "larder:location:" + locationOf(c.db) }

// readLineageAtLocation returns the lineage that last ran where the database is now, or "".
func (c *Claim) readLineageAtLocation(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	return c.redis.Get(ctx, c.locationKey()).Val()
}

// The lease holds "<process id> <server>". The script takes or renews it for ARGV[3] milliseconds, or
// releases it if that is 0. If another process has the lease, it returns that one's server, and otherwise "".
var leaseScript = redis.NewScript(`
local process, server = string.match(redis.call('GET', KEYS[1]) or '', '(%S+) (%S+)')
if process and process ~= ARGV[1] then return server end
if ARGV[3] == '0' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[1] .. ' ' .. ARGV[2], 'PX', ARGV[3]) end
return ''`)

// updateLease returns the digest of the holder's server, or "" if no other process is known to hold the lease.
func (c *Claim) updateLease(ctx context.Context, lifetime time.Duration) (otherServer string) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	serverID, _ := c.db.Server()
	// Two databases can share either name without the other.
	for _, name := range []string{c.Lineage, c.Namespace} {
		if name != "" && otherServer == "" {
			otherServer, _ = leaseScript.Run(ctx, c.redis, []string{name + ":lease"}, c.processID, digest(serverID), lifetime.Milliseconds()).Text()
		}
	}
	return otherServer
}

// isLeaseContested takes or renews the lease, unless another process has it.
func (c *Claim) isLeaseContested(ctx context.Context) bool {
	return c.updateLease(ctx, leaseLifetime) != ""
}
