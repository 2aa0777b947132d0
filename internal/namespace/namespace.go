// Package namespace makes all the processes of one database share one set of
// Redis keys, which the processes of no other database use, not even of a copy.
//
// The database stores the namespace, and a dump carries that along. So three
// more facts decide whether a new process may use it:
//
//   - The presence lock, in the database, is held while any process runs on that very database.
//   - The heartbeat, in Redis, shows that the namespace is in this Redis, and when it was last used.
//   - The lease, in Redis, belongs to the holder of the presence lock. If that cannot get it,
//     two databases have the same namespace or lineage.
//
// A process that is not alone joins the others, and is refused if its Redis is not
// theirs. One that is alone starts a new namespace, unless the heartbeat exists, the
// lease is free and the database is where it was.
package namespace

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/internal/database"
)

// PresenceLock is the name of the [database.Lock].
const PresenceLock = "presence"

const (
	retryInterval = 200 * time.Millisecond
	// conflictTimeout is how long processes may take to follow a failover, or to refill a flushed Redis.
	conflictTimeout = 5 * time.Second
)

var (
	// ErrSplitCache means that this process cannot run beside the others.
	ErrSplitCache = errors.New("another Larder process is using this database with a different Redis, or with its own embedded one, " +
		"so each would serve what the other has changed; give them all the same LARDER_REDIS_URL, or stop the other")
	// ErrSuperseded means that the database has a new namespace, which a new [Claim] would join.
	ErrSuperseded = errors.New("another Larder process has given this database a new cache namespace")

	errUndecided = errors.New("running processes may be about to reconnect")
)

// Claim is one process's right to a namespace.
type Claim struct {
	// Namespace starts the cache's keys. Lineage starts those that outlive a namespace, and changes only in a copy.
	Namespace, Lineage string
	// RedisErr is why Redis could not be checked at the start, if it could not.
	RedisErr error

	db        *database.DB
	redis     redis.UniversalClient
	presence  database.Lock
	processID string
	isTrusted atomic.Bool // whether this is known to be the right Redis
}

// Acquire joins or starts the database's namespace. The caller must then run [Claim.Keep].
func Acquire(ctx context.Context, db *database.DB, client redis.UniversalClient) (*Claim, error) {
	c := &Claim{db: db, redis: client, presence: db.Lock(PresenceLock), processID: newID()}
	for deadline := time.Now().Add(conflictTimeout); ; time.Sleep(retryInterval) {
		canWait := time.Now().Before(deadline)
		// The rows stay locked meanwhile, so processes that start together decide one at a time.
		err := updateRecord(ctx, db, func(r *record) error { return c.decide(ctx, r, canWait) })
		if err == nil {
			return c, nil
		}
		if isConflict := errors.Is(err, ErrSplitCache) || errors.Is(err, errUndecided); !isConflict || !canWait {
			return nil, errors.Join(err, c.presence.Close())
		}
	}
}

func (c *Claim) decide(ctx context.Context, r *record, canWait bool) error {
	isAlone, err := c.presence.Hold(ctx, 0)
	if err != nil {
		return err
	}
	c.Namespace, c.Lineage = r.namespace, r.lineage
	var heartbeat heartbeatState
	heartbeat, c.RedisErr = c.readHeartbeat(ctx)
	hasMoved := r.location != locationOf(c.db)

	if !isAlone && r.namespace != "" {
		switch {
		case r.lineage == "":
			r.forkLineage(locationOf(c.db), "")
		case hasMoved && canWait: // The others are about to store their own record.
			return errUndecided
		}
		if heartbeat == heartbeatMissing && c.RedisErr == nil {
			return ErrSplitCache
		}
		c.Lineage = r.lineage
		c.isTrusted.Store(heartbeat != heartbeatMissing)
		return nil
	}

	isContested := !hasMoved && c.RedisErr == nil && c.isLeaseContested(ctx)
	// In a failover, the running processes reach this server in a moment. In a copy, they never do.
	if canWait && (isContested || (hasMoved && heartbeat == heartbeatRecent)) {
		return errors.Join(errUndecided, c.presence.Close())
	}
	if hasMoved && heartbeat == heartbeatRecent {
		// The lease is free if they are on a read-only server. They then take this one for its replacement, and stop reading it.
		c.updateLease(ctx, fenceLeaseLifetime)
	}
	if hasMoved || isContested {
		var overwritten string
		if r.namespace != "" { // A dump may be older than the lineage of the database that it was loaded over.
			overwritten = c.readLineageAtLocation(ctx)
		}
		r.forkLineage(locationOf(c.db), overwritten)
	}
	if hasMoved || isContested || heartbeat == heartbeatMissing {
		r.replaceNamespace()
		c.Namespace, c.Lineage = r.namespace, r.lineage
		c.RedisErr = c.writeHeartbeat(ctx)
	}
	c.isTrusted.Store(true)
	return nil
}
