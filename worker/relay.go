package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/larder/larder/ent/batch"
	"github.com/larder/larder/ent/outbox"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/tracing"
)

const (
	relayInterval  = 250 * time.Millisecond
	rowsPerPublish = 200
	// A row with more keys is a bulk change, such as an import. Refilling it
	// would push out what people are reading, so it is not published.
	maxKeysPerMessage = 256
	// With no broker, a row that the handlers fail on is retried until it is this old.
	handlerRetryTimeout = 10 * time.Second

	// A Redis that comes back from further behind than this starts afresh.
	keepBatches = time.Hour
	// A rebuild this late is of no use, and the table must not grow without
	// end while the broker is down.
	keepUnpublished = 24 * time.Hour
)

// Publish sends on, and deletes, the rows that the sweep has passed. Any
// sooner, and the sweep would delete what the handlers refill.
func (w *Worker) Publish(ctx context.Context) error {
	table, swept := w.Outbox.db.Write.Outbox, w.Outbox.cache.Swept()
	for {
		// Handlers take rows in any order, and MySQL cannot sort a large JSON column.
		rows, err := readOutboxRows(ctx, table.Query().Where(outbox.BatchGT(unbatched), outbox.BatchLTE(swept)).Limit(rowsPerPublish))
		if err != nil || len(rows) == 0 {
			return err
		}
		if err := w.relayRows(ctx, rows); err != nil || len(rows) < rowsPerPublish {
			return err
		}
	}
}

// relayRows sends rows and deletes them. A broker sets aside a message that the handlers keep
// failing on. Without one, this does: it bisects the rows, and in the end drops that one.
func (w *Worker) relayRows(ctx context.Context, rows []outboxRow) error {
	switch err := w.send(ctx, rows); {
	case err == nil:
	case w.Broker != nil || ctx.Err() != nil || database.IsUnavailable(err) || w.Outbox.cache.Report().FailingShards > 0:
		return err
	case len(rows) > 1:
		return errors.Join(w.relayRows(ctx, rows[:len(rows)/2]), w.relayRows(ctx, rows[len(rows)/2:]))
	case clock.Now(ctx) < rows[0].CreatedAt.Add(handlerRetryTimeout):
		return err
	default:
		w.Outbox.logger.Warn("dropping an outbox row that the handlers fail on; readers will fill its keys", "id", rows[0].ID, "error", err)
	}
	_, err := w.Outbox.db.Write.Outbox.Delete().Where(outbox.IDIn(idsOf(rows)...)).Exec(ctx)
	return err
}

func (w *Worker) send(ctx context.Context, rows []outboxRow) (err error) {
	var bodies [][]byte
	var publishing spans
	defer func() {
		if publishing.end(err); err == nil {
			w.Metrics.countMessages(published, len(bodies))
			w.Metrics.countMessages(skipped, len(rows)-len(bodies))
		}
	}()
	for _, row := range rows {
		if len(row.Keys) > maxKeysPerMessage {
			continue
		}
		traced := publishing.resume(ctx, w.Tracer, row.Trace, "publish", trace.SpanKindProducer)
		// A relay that does not trace still passes the trace on.
		body, err := json.Marshal(message{row.Keys, cmp.Or(tracing.Parent(traced), row.Trace)})
		if err != nil {
			return err
		}
		bodies = append(bodies, body)
	}
	switch {
	case len(bodies) == 0:
		return nil
	case w.Broker == nil:
		return w.handle(ctx, bodies)
	default:
		return w.Broker.Publish(ctx, bodies)
	}
}

// Prune deletes old batches, but for the last, which the rest follow; and
// old rows that were never published, but only those that are in a batch.
func (w *Worker) Prune(ctx context.Context) error {
	client, now := w.Outbox.db.Write, clock.Now(ctx)
	lastOld, err := newestBatch(ctx, client, batch.IDLT(int64(now.Add(-keepBatches))))
	if err != nil {
		return err
	}
	err = DeleteInBatches(func(limit int) ([]int64, error) {
		return client.Batch.Query().Where(batch.IDLT(lastOld)).Limit(limit).IDs(ctx)
	}, func(ids []int64) (int, error) {
		return client.Batch.Delete().Where(batch.IDIn(ids...)).Exec(ctx)
	})
	if err != nil {
		return err
	}
	return DeleteInBatches(func(limit int) ([]int64, error) {
		return client.Outbox.Query().Where(outbox.BatchGT(unbatched), outbox.BatchLT(int64(now.Add(-keepUnpublished)))).Limit(limit).IDs(ctx)
	}, func(ids []int64) (int, error) {
		return client.Outbox.Delete().Where(outbox.IDIn(ids...)).Exec(ctx)
	})
}
