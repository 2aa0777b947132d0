package feeds

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/ent/tally"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/worker"
)

// A caller counts again only after this many others have viewed the cookbook.
// They are kept in its tally, so that no server or Redis has to remember them.
const rememberedViewers = 2048

// RecordView notes that the caller has viewed a cookbook.
func (f *Feeds) RecordView(ctx context.Context, nodeID string) error {
	card, err := f.cards.Get(ctx, ids.Cookbook.Parse(nodeID))
	switch {
	case err != nil:
		return err
	case card == nil:
		return fault.Refuse(fault.NotFound, "cookbookId", "There is no such cookbook.")
	case !f.views.add(card.ID, viewerOf(ctx, card.ID)):
		return fault.New(fault.Unavailable, "Too many views are waiting to be counted. Try again shortly.")
	}
	return nil
}

// viewerOf returns a short digest of the caller, which differs from one cookbook to the next.
func viewerOf(ctx context.Context, cookbookID int64) int64 {
	who := caller.From(ctx)
	identity := pack(cookbookID, who.AccountID)
	if who.IsGuest() {
		address := caller.Address(ctx).Unmap().AsSlice()
		identity = append(identity, address[:min(len(address), 8)]...) // One IPv6 client has a whole /64.
	}
	sum := sha256.Sum256(identity)
	return int64(int32(binary.BigEndian.Uint32(sum[:])))
}

// flushViews reports whether it may have changed a score.
func (f *Feeds) flushViews(ctx context.Context) (scored bool, err error) {
	err = f.views.drain(func(cookbookIDs []int64, viewers map[int64][]int64) error {
		return f.outbox.Write(ctx, func(ctx context.Context, tx *worker.Tx) error {
			counted, err := f.count(ctx, tx, cookbookIDs, viewers)
			scored = scored || counted
			return err
		})
	})
	return scored, err
}

// count adds the viewers that are new to each cookbook's tally, and reports whether there were any.
func (f *Feeds) count(ctx context.Context, tx *worker.Tx, cookbookIDs []int64, viewers map[int64][]int64) (bool, error) {
	rows, err := tx.Tally.Query().Where(tally.IDIn(cookbookIDs...), database.ForUpdate).Order(tally.ByID()).All(ctx)
	if err != nil {
		return false, err
	}
	locked := database.Index(rows, func(row *ent.Tally) (int64, *ent.Tally) { return row.ID, row })
	existing, err := tx.Cookbook.Query().Where(cookbook.IDIn(cookbookIDs...)).Order(cookbook.ByID()).IDs(ctx)
	if err != nil {
		return false, err
	}

	var created, updated []*ent.TallyCreate
	now := clock.Now(ctx)
	for _, id := range existing {
		row, builders := locked[id], &updated
		if row == nil {
			row, builders = &ent.Tally{Score: unviewed}, &created
		}
		known := unpack(row.Viewers)
		newcomers := novel(viewers[id], known)
		if len(newcomers) == 0 {
			continue
		}
		if row.Views += len(newcomers); row.PublishedAt <= now.Add(-publishInterval) {
			row.Published, row.PublishedAt = row.Views, now
			tx.Changed(f.ViewCounts.Key(id))
		}
		*builders = append(*builders, tx.Tally.Create().SetID(id).SetViews(row.Views).SetScore(raise(row.Score, len(newcomers), now)).
			SetViewers(pack(last(slices.Concat(known, newcomers), rememberedViewers)...)).
			SetPublished(row.Published).SetPublishedAt(row.PublishedAt).SetPending(row.Published != row.Views))
	}
	// New rows are not upserted: of two servers that both found none, one must fail and start again.
	if len(created) > 0 {
		err = tx.Tally.CreateBulk(created...).Exec(ctx)
	}
	if len(updated) > 0 && err == nil {
		err = tx.Tally.CreateBulk(updated...).OnConflictColumns(tally.FieldID).UpdateNewValues().Exec(ctx)
	}
	return len(created)+len(updated) > 0, err
}

func (f *Feeds) eraseViews(ctx context.Context, tx *worker.Tx, cookbookIDs []int64) error {
	viewed, err := tx.Tally.Query().Where(tally.IDIn(cookbookIDs...)).IDs(ctx)
	if err != nil || len(viewed) == 0 {
		return err
	}
	f.countsChanged(tx, viewed)
	_, err = tx.Tally.Delete().Where(tally.IDIn(viewed...)).Exec(ctx)
	return err
}
