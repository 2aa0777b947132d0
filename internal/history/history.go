// Package history keeps in Redis what a restored database must not forget: the
// highest ids that it has issued, and the tokens that were revoked.
package history

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
)

const (
	// lifetime outlasts a token that was last used when it was revoked.
	lifetime       = 31 * 24 * time.Hour
	maxRevocations = 500_000
	pageSize       = 1000
	// maxMark is the largest integer that a sorted set's score keeps exact.
	maxMark = 1 << 53
)

// Marks holds a high-water mark for each counter: the highest value that it has issued.
type Marks map[string]int64

// The counters of the ledger. Any other is named after the table whose ids it generates.
const (
	lastReservation = "last_reservation"
	lastGroup       = "last_group"
	lastChange      = "last_change"
)

// OfLedger returns the ledger's counters.
func OfLedger(ledger *ent.Ledger) Marks {
	return Marks{lastReservation: ledger.LastReservation, lastGroup: ledger.LastGroup, lastChange: ledger.LastChange}
}

// Raise brings the ledger's counters up to the marks.
func (m Marks) Raise(ledger *ent.Ledger) {
	ledger.LastReservation = max(ledger.LastReservation, m[lastReservation])
	ledger.LastGroup = max(ledger.LastGroup, m[lastGroup])
	ledger.LastChange = max(ledger.LastChange, m[lastChange])
}

// History is that of one lineage: a database, through its restores and failovers.
// Every call fails at once while Redis is known to be down.
type History struct {
	cache                                   *cache.Cache
	marksKey, revocationsKey, checkpointKey string
}

// New returns the history whose Redis keys start with lineage.
func New(c *cache.Cache, lineage string) *History {
	return &History{c, lineage + ":marks", lineage + ":revocations", lineage + ":checkpoint"}
}

func (h *History) pipeline(ctx context.Context, queue func(context.Context, redis.Pipeliner)) error {
	return h.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		pipe := client.Pipeline()
		queue(ctx, pipe)
		_, err := pipe.Exec(ctx)
		return err
	})
}

// Record raises marks, and adds the hashes of revoked tokens. Call it only for what has been committed.
func (h *History) Record(ctx context.Context, marks Marks, revokedHashes []string) error {
	var counters, revocations []redis.Z
	for counter, mark := range marks {
		counters = append(counters, redis.Z{Member: counter, Score: float64(min(mark, maxMark))})
	}
	now := time.Now()
	for _, hash := range revokedHashes {
		revocations = append(revocations, redis.Z{Member: hash, Score: float64(now.Unix())})
	}
	return h.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		if len(counters) > 0 {
			pipe.ZAddGT(ctx, h.marksKey, counters...)
			pipe.PExpire(ctx, h.marksKey, lifetime)
		}
		if len(revocations) > 0 {
			pipe.ZAddGT(ctx, h.revocationsKey, revocations...)
			pipe.ZRemRangeByScore(ctx, h.revocationsKey, "-inf", strconv.FormatInt(now.Add(-lifetime).Unix(), 10))
			pipe.ZRemRangeByRank(ctx, h.revocationsKey, 0, -maxRevocations-1)
			pipe.PExpire(ctx, h.revocationsKey, lifetime)
		}
	})
}

// Marks returns every mark.
func (h *History) Marks(ctx context.Context) (Marks, error) {
	marks := Marks{}
	return marks, h.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		counters, err := client.ZRangeWithScores(ctx, h.marksKey, 0, -1).Result()
		for _, counter := range counters {
			marks[counter.Member.(string)] = int64(counter.Score)
		}
		return err
	})
}

// ScanRevocations passes the hashes of the revoked tokens to visit, in pages. It
// starts from the newest, so that a concurrent [History.Record] makes it skip none.
func (h *History) ScanRevocations(ctx context.Context, visit func(hashes []string) error) error {
	for offset := int64(0); ; offset += pageSize {
		var hashes []string
		err := h.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) (err error) {
			hashes, err = client.ZRangeArgs(ctx, redis.ZRangeArgs{Key: h.revocationsKey, Start: offset, Stop: offset + pageSize - 1, Rev: true}).Result()
			return err
		})
		if err != nil || len(hashes) == 0 {
			return err
		}
		if err := visit(hashes); err != nil {
			return err
		}
	}
}

// Inherit adds what another lineage has recorded so far.
func (h *History) Inherit(ctx context.Context, lineage string) error {
	parent := New(h.cache, lineage)
	marks, err := parent.Marks(ctx)
	if err != nil {
		return err
	}
	return errors.Join(h.Record(ctx, marks, nil),
		parent.ScanRevocations(ctx, func(hashes []string) error { return h.Record(ctx, nil, hashes) }))
}

// Checkpoint is what one check for a restore leaves for the next.
type Checkpoint struct {
	// Fingerprint is a digest of the server and the tables that the cached values were read from.
	Fingerprint string `json:"fingerprint"`
	// PendingSkips has the tables that have yet to skip their issued ids, and the id to skip to.
	PendingSkips Marks `json:"pendingSkips,omitempty"`
}

// Checkpoint returns the last one stored, or the zero value.
func (h *History) Checkpoint(ctx context.Context) (checkpoint Checkpoint, err error) {
	err = h.cache.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error {
		encoded, err := client.Get(ctx, h.checkpointKey).Bytes()
		if err != nil {
			return err
		}
		return json.Unmarshal(encoded, &checkpoint)
	})
	if errors.Is(err, redis.Nil) {
		err = nil
	}
	return checkpoint, err
}

// SetCheckpoint stores a checkpoint.
func (h *History) SetCheckpoint(ctx context.Context, checkpoint Checkpoint) error {
	encoded, err := json.Marshal(checkpoint)
	if err != nil {
		return err
	}
	return h.pipeline(ctx, func(ctx context.Context, pipe redis.Pipeliner) {
		pipe.Set(ctx, h.checkpointKey, encoded, lifetime)
		pipe.PExpire(ctx, h.revocationsKey, lifetime) // Counts as a use, so that LRU eviction spares it.
	})
}
