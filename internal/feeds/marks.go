package feeds

import (
	"context"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/snapshot"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/worker"
)

// An account has two snapshots of marks in use. New marks are appended to the
// newer, so a cursor needs only its length at the start of the walk. Once it
// has this many, another is begun and the older is forgotten.
const marksPerSnapshot = 2000

func (f *Feeds) flushMarks(ctx context.Context) error {
	return f.marks.drain(func(accountIDs []int64, shown map[int64][]int64) error {
		extended, err := worker.Result(ctx, f.outbox, func(ctx context.Context, tx *worker.Tx) ([]int64, error) {
			return f.mark(ctx, tx, accountIDs, shown)
		})
		if err == nil { // One query now spares each of these accounts its own.
			_, _ = f.snapshots.GetMany(ctx, extended)
		}
		return err
	})
}

// mark adds to the accounts' marks, and returns the snapshots that it appended to.
func (f *Feeds) mark(ctx context.Context, tx *worker.Tx, accountIDs []int64, shown map[int64][]int64) (extended []int64, err error) {
	// The locks keep servers from writing over each other, and from undoing a deletion.
	if accountIDs, err = accounts.LockAll(ctx, tx.Client, accountIDs...); err != nil {
		return nil, err
	}
	rows, err := inUseBy(tx.Client, accountIDs...).Where(snapshot.Kind(marksKind)).All(ctx)
	if err != nil {
		return nil, err
	}
	type pair struct{ older, newer ent.Snapshot }
	inUse := make(map[int64]pair, len(accountIDs))
	for _, row := range rows {
		inUse[row.AccountID] = pair{inUse[row.AccountID].newer, *row}
	}

	var begun, longer []*ent.SnapshotCreate
	var forgotten []int64
	for _, id := range accountIDs {
		older, newer := inUse[id].older, inUse[id].newer
		recent := unpack(newer.CookbookIds)
		added := pack(last(novel(shown[id], append(unpack(older.CookbookIds), recent...)), marksPerSnapshot)...)
		switch {
		case len(added) == 0:
		case newer.ID != 0 && len(recent) < marksPerSnapshot:
			longer = append(longer, draft(tx, id, marksKind, slices.Concat(newer.CookbookIds, added)).SetID(newer.ID))
			extended = append(extended, newer.ID)
			tx.Changed(f.snapshots.Key(newer.ID))
		default:
			if begun = append(begun, draft(tx, id, marksKind, added)); older.ID != 0 {
				forgotten = append(forgotten, older.ID)
			}
		}
	}
	if len(longer) > 0 {
		if err := tx.Snapshot.CreateBulk(longer...).OnConflictColumns(snapshot.FieldID).UpdateCookbookIds().Exec(ctx); err != nil {
			return nil, err
		}
	}
	return extended, f.replace(ctx, tx, forgotten, begun...)
}
