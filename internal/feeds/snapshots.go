package feeds

import (
	"context"
	"time"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/snapshot"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

// The kinds of snapshot. They are stored.
const (
	// A lead is what a feed starts with: the shop's ranking, or an account's recommendations.
	leadKind int8 = iota
	marksKind
)

const (
	// everyone stands in for the account of what belongs to the whole shop.
	everyone = 0
	// A snapshot outlives its replacement by this much, and so do cursors.
	snapshotLifetime = 2 * time.Hour
)

// contents is a snapshot as it is cached.
type contents struct {
	AccountID   int64
	CookbookIDs []int64
}

// current is the ids of an account's snapshots that new walks begin with, or 0 for none.
type current struct{ Lead, OlderMarks, NewerMarks int64 }

// inUseBy selects each account's snapshots, oldest first. Ordered by id alone,
// SQLite would read those of every account to save itself a sort.
func inUseBy(client *ent.Client, accountIDs ...int64) *ent.SnapshotQuery {
	return client.Snapshot.Query().Where(snapshot.AccountIDIn(accountIDs...), snapshot.RetiredAt(0)).Order(snapshot.ByAccountID(), snapshot.ByID())
}

func (f *Feeds) loadCurrent(ctx context.Context, accountIDs []int64) (map[int64]*current, error) {
	rows, err := inUseBy(f.db.Read, accountIDs...).Select(snapshot.FieldAccountID, snapshot.FieldKind).All(ctx)
	found := database.Index(accountIDs, func(id int64) (int64, *current) { return id, &current{} })
	for _, row := range rows {
		if c := found[row.AccountID]; row.Kind == leadKind {
			c.Lead = row.ID
		} else {
			c.OlderMarks, c.NewerMarks = c.NewerMarks, row.ID
		}
	}
	return found, err
}

func (f *Feeds) loadSnapshots(ctx context.Context, snapshotIDs []int64) (map[int64]*contents, error) {
	rows, err := f.db.Read.Snapshot.Query().Where(snapshot.IDIn(snapshotIDs...)).All(ctx)
	return database.Index(rows, func(row *ent.Snapshot) (int64, *contents) {
		return row.ID, &contents{row.AccountID, unpack(row.CookbookIds)}
	}), err
}

func draft(tx *worker.Tx, accountID int64, kind int8, packed []byte) *ent.SnapshotCreate {
	return tx.Snapshot.Create().SetAccountID(accountID).SetKind(kind).SetCookbookIds(packed).SetRetiredAt(0)
}

// replace puts new snapshots in use, and takes old ones out of it.
func (f *Feeds) replace(ctx context.Context, tx *worker.Tx, old []int64, drafts ...*ent.SnapshotCreate) error {
	if len(drafts) == 0 {
		return nil
	}
	rows, err := tx.Snapshot.CreateBulk(drafts...).Save(ctx)
	for _, row := range rows {
		tx.Changed(f.snapshots.Key(row.ID), f.current.Key(row.AccountID))
	}
	if err != nil || len(old) == 0 {
		return err
	}
	return tx.Snapshot.Update().Where(snapshot.IDIn(old...)).SetRetiredAt(clock.Now(ctx)).Exec(ctx)
}

// setLead replaces an account's lead, unless it is the same. The caller holds a lock that stands for the account.
func (f *Feeds) setLead(ctx context.Context, tx *worker.Tx, accountID int64, cookbookIDs []int64) error {
	rows, err := inUseBy(tx.Client, accountID).Where(snapshot.Kind(leadKind)).All(ctx)
	if err != nil {
		return err
	}
	packed := pack(cookbookIDs...)
	var old []int64
	for _, row := range rows {
		if string(row.CookbookIds) == string(packed) {
			tx.Saw(f.current.Key(accountID))
			return nil
		}
		old = append(old, row.ID)
	}
	return f.replace(ctx, tx, old, draft(tx, accountID, leadKind, packed))
}

func (f *Feeds) remove(ctx context.Context, tx *worker.Tx, snapshotIDs []int64) (int, error) {
	for _, id := range snapshotIDs {
		tx.Changed(f.snapshots.Key(id))
	}
	return tx.Snapshot.Delete().Where(snapshot.IDIn(snapshotIDs...)).Exec(ctx)
}

// Erase removes a locked account's recommendations and marks.
func (f *Feeds) Erase(ctx context.Context, tx *worker.Tx, accountID int64) error {
	tx.Changed(f.current.Key(accountID))
	return worker.DeleteInBatches(func(limit int) ([]int64, error) {
		return tx.Snapshot.Query().Where(snapshot.AccountID(accountID)).Limit(limit).IDs(ctx)
	}, func(snapshotIDs []int64) (int, error) { return f.remove(ctx, tx, snapshotIDs) })
}

// Pruning is the job that removes snapshots which only expired cursors name.
func (f *Feeds) Pruning() worker.Job {
	return worker.Job{Name: "prune-snapshots", Every: time.Minute, Run: func(ctx context.Context) error {
		expired := snapshot.And(snapshot.RetiredAtGT(0), snapshot.RetiredAtLT(clock.Now(ctx).Add(-snapshotLifetime)))
		return f.writeInBatches(ctx, func(limit int) ([]int64, error) {
			return f.db.Write.Snapshot.Query().Where(expired).Limit(limit).IDs(ctx)
		}, f.remove)
	}}
}

// writeInBatches has write deal with what find returns, a transaction at a time, until there is no more.
func (f *Feeds) writeInBatches(ctx context.Context, find func(limit int) ([]int64, error), write func(context.Context, *worker.Tx, []int64) (int, error)) error {
	return worker.DeleteInBatches(find, func(found []int64) (int, error) {
		return worker.Result(ctx, f.outbox, func(ctx context.Context, tx *worker.Tx) (int, error) { return write(ctx, tx, found) })
	})
}
