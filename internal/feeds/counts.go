package feeds

import (
	"context"
	"time"

	"entgo.io/ent/dialect/sql"

	"github.com/larder/larder/ent/tally"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

// However often a cookbook is viewed, the count that readers see changes only
// this often, and with it the cached answers that show it.
const publishInterval = 30 * time.Second

func (f *Feeds) loadViewCounts(ctx context.Context, cookbookIDs []int64) (map[int64]*int, error) {
	rows, err := f.db.Read.Tally.Query().Where(tally.IDIn(cookbookIDs...)).Select(tally.FieldPublished).All(ctx)
	counts := database.Index(cookbookIDs, func(id int64) (int64, *int) { return id, new(0) })
	for _, row := range rows {
		counts[row.ID] = new(row.Published)
	}
	return counts, err
}

// Publishing is the job that publishes the views which came too soon after a cookbook's last count.
func (f *Feeds) Publishing() worker.Job {
	return worker.Job{Name: "publish-views", Every: 5 * time.Second, Run: func(ctx context.Context) error {
		// ent writes tally.Pending(true) as the bare column, for which the index is scanned whole.
		due := tally.And(sql.FieldEQ(tally.FieldPending, 1), tally.PublishedAtLTE(clock.Now(ctx).Add(-publishInterval)))
		return f.writeInBatches(ctx, func(limit int) ([]int64, error) {
			return f.db.Write.Tally.Query().Where(due).Limit(limit).IDs(ctx)
		}, f.publish)
	}}
}

func (f *Feeds) publish(ctx context.Context, tx *worker.Tx, cookbookIDs []int64) (int, error) {
	f.countsChanged(tx, cookbookIDs)
	return tx.Tally.Update().Where(tally.IDIn(cookbookIDs...)).SetPending(false).SetPublishedAt(clock.Now(ctx)).
		Modify(func(u *sql.UpdateBuilder) { u.Set(tally.FieldPublished, sql.Expr(tally.FieldViews)) }).Save(ctx)
}

func (f *Feeds) countsChanged(tx *worker.Tx, cookbookIDs []int64) {
	for _, id := range cookbookIDs {
		tx.Changed(f.ViewCounts.Key(id))
	}
}
