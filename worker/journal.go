package worker

import (
	"context"
	"math/rand/v2"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/batch"
	"github.com/larder/larder/ent/outbox"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
)

const (
	// unbatched is the batch of an outbox row that is in none yet.
	unbatched    = 0
	rowsPerSeal  = 1000
	keysPerBatch = 10_000
)

// Journal is the outbox as a [cache.Journal]. Outbox ids do not commit in
// order, so "after the last id" would skip rows; batches form a chain as they
// are stored. Their numbers come from the clock, so a database that was restored
// from a backup never gives out one that Redis knows from the history it lost.
//
// It takes no lock, so a server that freezes while sealing holds up no other.
// Of two that follow the same batch, a unique index refuses one; and a row that
// ends up in two batches is merely invalidated twice.
type Journal struct {
	db     *database.DB
	client *ent.Client
}

// NewJournal returns the journal of the outbox in db.
func NewJournal(db *database.DB) Journal { return Journal{db, db.Journal} }

// Seal implements [cache.Journal].
func (j Journal) Seal(ctx context.Context) (int64, error) {
	for due := outbox.Batch(unbatched); ; {
		rows, err := readOutboxRows(ctx, j.client.Outbox.Query().Where(due).Limit(rowsPerSeal))
		if err != nil {
			return 0, err
		}
		// Read second, so that it covers the rows which another server has just sealed.
		newest, err := newestBatch(ctx, j.client)
		if err != nil {
			return 0, err
		}
		more := len(rows) == rowsPerSeal
		if !more { // After losing a race, later rows must not keep it racing.
			due = outbox.And(outbox.Batch(unbatched), outbox.IDIn(idsOf(rows)...))
		}
		for len(rows) > 0 && err == nil {
			newest, rows, err = j.store(ctx, newest, rows)
		}
		if !ent.IsConstraintError(err) && (err != nil || !more) {
			return newest, err
		}
	}
}

func newestBatch(ctx context.Context, client *ent.Client, among ...predicate.Batch) (int64, error) {
	id, err := client.Batch.Query().Where(among...).Order(ent.Desc(batch.FieldID)).FirstID(ctx)
	return id, ent.MaskNotFound(err)
}

// store makes a batch of the first rows, and returns its number and the rest.
func (j Journal) store(ctx context.Context, previous int64, rows []outboxRow) (int64, []outboxRow, error) {
	if j.db.IsReadOnly() { // The server would let a privileged user write.
		return 0, nil, database.ErrReadOnly
	}
	var keys []cache.Key
	taken := 0
	for ; taken < len(rows) && len(keys) < keysPerBatch; taken++ {
		keys = append(keys, rows[taken].Keys...)
	}
	number := max(int64(clock.Now(ctx)), previous+1+rand.Int64N(1000)) // Not to be repeated even by a clock that is behind.
	if err := j.client.Batch.Create().SetID(number).SetPrevious(previous).SetCacheKeys(distinct(keys)).Exec(ctx); err != nil {
		return 0, nil, err
	}
	return number, rows[taken:], j.client.Outbox.Update().Where(outbox.IDIn(idsOf(rows[:taken])...)).SetBatch(number).Exec(ctx)
}

// Keys implements [cache.Journal].
func (j Journal) Keys(ctx context.Context, after, through int64, limit int) (keys []cache.Key, last int64, err error) {
	// The batch to go on from is read too: a seal that straddled a restore may follow one that is gone.
	batches, err := readBatchRows(ctx, j.client.Batch.Query().Where(batch.IDGTE(after), batch.IDLTE(through)).Order(batch.ByID()).Limit(limit+1))
	if after != 0 {
		if len(batches) == 0 || batches[0].ID != after {
			return []cache.Key{cache.All}, through, err
		}
		batches = batches[1:]
	}
	batches = batches[:min(len(batches), limit)]
	last = after
	for _, b := range batches {
		if b.Previous != last {
			return []cache.Key{cache.All}, through, nil
		}
		keys, last = append(keys, b.Keys...), b.ID
	}
	if last < through && len(batches) < limit {
		return []cache.Key{cache.All}, through, err
	}
	return distinct(keys), last, err
}
