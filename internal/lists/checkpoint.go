package lists

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/checkpoint"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/internal/database"
)

const (
	// A gap this wide is split, at half, so that arrivals in one spot do not each cause a split.
	maxCheckpointGap  = 750
	checkpointSpacing = maxCheckpointGap / 2
	// New newest items leave the checkpoints alone but for one in so many. So no numbered page skips 1,000 rows.
	appendsPerCheck = 250
)

// windowFrom returns the window that starts at a position, counted from the
// oldest item, given a checkpoint at or before it or nil.
func windowFrom(name Name, from *ent.Checkpoint, position, limit int) window {
	w := window{list: name, upwards: true, offset: position, limit: limit}
	if from != nil {
		w.edge, w.offset = &Item{from.ItemAt, from.ItemID}, position-from.Older
	}
	return w
}

// queryPositions reads some items from a position, counted from the oldest.
func (l *Lists) queryPositions(ctx context.Context, client *ent.Client, name Name, position, limit int) (*Slice, error) {
	var from *ent.Checkpoint
	if position >= maxCheckpointGap {
		var err error
		from, err = client.Checkpoint.Query().Where(checkpoint.List(string(name)), checkpoint.OlderLTE(position)).
			Order(ent.Desc(checkpoint.FieldOlder)).First(ctx)
		if ent.MaskNotFound(err) != nil {
			return nil, err
		}
	}
	return l.queryOne(ctx, client, windowFrom(name, from, position, limit))
}

// moveCheckpoints corrects the counts of the checkpoints above the oldest
// change, and adds some where a gap has grown too wide.
func (l *Lists) moveCheckpoints(ctx context.Context, tx *ent.Client, name Name, size int, moves map[Item]int) error {
	ofList := checkpoint.List(string(name))
	if size <= maxCheckpointGap {
		_, err := tx.Checkpoint.Delete().Where(ofList).Exec(ctx)
		return err
	}
	moved := slices.SortedFunc(maps.Keys(moves), Item.compare)
	if len(moved) == 1 && moves[moved[0]] < 0 { // A departure widens no gap, so the thousands above it need not be read.
		if err := tx.Checkpoint.Update().Where(ofList, newerThan(moved[0])).AddOlder(-1).Exec(ctx); err != nil {
			return err
		}
		moved[0] = Item{math.MaxInt64, math.MaxInt64} // Only the newest gap is left to check.
	}
	isAbove := newerThan(moved[0])
	above, err := tx.Checkpoint.Query().Where(ofList, isAbove).Order(checkpoint.ByItemAt(), checkpoint.ByItemID()).All(ctx)
	if err != nil {
		return err
	}
	last, err := tx.Checkpoint.Query().Where(ofList, checkpoint.ItemAtLTE(moved[0].At), checkpoint.Not(isAbove)).
		Order(ent.Desc(checkpoint.FieldItemAt, checkpoint.FieldItemID)).First(ctx)
	if ent.MaskNotFound(err) != nil {
		return err
	}

	var fresh []*ent.CheckpointCreate
	older := 0
	if last != nil {
		older = last.Older
	}
	keep := func(item Item, position int) {
		last, older = &ent.Checkpoint{ItemAt: item.At, ItemID: item.ID, Older: position}, position
		fresh = append(fresh, tx.Checkpoint.Create().SetList(string(name)).SetItemAt(item.At).SetItemID(item.ID).SetOlder(position))
	}
	splitUpTo := func(position int) error {
		for position-older > maxCheckpointGap {
			slice, err := l.queryOne(ctx, tx, windowFrom(name, last, older+checkpointSpacing, 1))
			if err != nil {
				return err
			}
			if len(slice.Items) == 0 {
				return fmt.Errorf("list %s has fewer items than its size of %d", name, size)
			}
			keep(slice.Items[0], older+checkpointSpacing)
		}
		return nil
	}

	shift := 0
	for _, c := range above {
		place := Item{c.ItemAt, c.ItemID}
		for ; len(moved) > 0 && moved[0].compare(place) < 0; moved = moved[1:] {
			shift += moves[moved[0]]
		}
		if err := splitUpTo(c.Older + shift); err != nil {
			return err
		}
		if c.Older+shift > older {
			keep(place, c.Older+shift)
		}
	}
	if err := splitUpTo(size); err != nil {
		return err
	}

	if len(above) > 0 {
		if _, err := tx.Checkpoint.Delete().Where(ofList, isAbove).Exec(ctx); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(fresh, database.RowsPerStatement) {
		if err := tx.Checkpoint.CreateBulk(some...).Exec(ctx); err != nil {
			return err
		}
	}
	return nil
}

func newerThan(item Item) predicate.Checkpoint {
	return checkpoint.And(checkpoint.ItemAtGTE(item.At), checkpoint.Or(checkpoint.ItemAtGT(item.At), checkpoint.ItemIDGT(item.ID)))
}
