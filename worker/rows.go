package worker

import (
	"context"
	"encoding/json"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/batch"
	"github.com/larder/larder/ent/outbox"
	"github.com/larder/larder/internal/clock"
)

// keyList is a cache_keys column. One that cannot be decoded counts as
// [cache.All]: an error would stop the sweep and the relay at its row for good.
type keyList []cache.Key

func (k *keyList) Scan(value any) error {
	encoded, _ := value.([]byte)
	if text, isText := value.(string); isText {
		encoded = []byte(text)
	}
	if json.Unmarshal(encoded, (*[]cache.Key)(k)) != nil {
		*k = keyList{cache.All}
	}
	return nil
}

type outboxRow struct {
	ID        int64         `sql:"id"`
	Keys      keyList       `sql:"cache_keys"`
	Trace     string        `sql:"trace"`
	CreatedAt clock.Instant `sql:"created_at"`
}

func readOutboxRows(ctx context.Context, query *ent.OutboxQuery) (rows []outboxRow, err error) {
	err = query.Select(outbox.FieldID, outbox.FieldCacheKeys, outbox.FieldTrace, outbox.FieldCreatedAt).Scan(ctx, &rows)
	return rows, err
}

func idsOf(rows []outboxRow) []int64 {
	ids := make([]int64, len(rows))
	for i, row := range rows {
		ids[i] = row.ID
	}
	return ids
}

type batchRow struct {
	ID       int64   `sql:"id"`
	Previous int64   `sql:"previous"`
	Keys     keyList `sql:"cache_keys"`
}

func readBatchRows(ctx context.Context, query *ent.BatchQuery) (rows []batchRow, err error) {
	err = query.Select(batch.FieldID, batch.FieldPrevious, batch.FieldCacheKeys).Scan(ctx, &rows)
	return rows, err
}
