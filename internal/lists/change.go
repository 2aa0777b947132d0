package lists

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/list"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

// Change collects what one transaction does to lists. Removing an item and
// adding it again cancel out.
type Change map[Name]*edit

type edit struct {
	label string
	moves map[Item]int // +1 for an arrival, -1 for a departure
}

// Add puts an item in a list.
func (c Change) Add(name Name, item Item) { c.move(name, item, 1) }

// Label says how to spell the name of a list that has had an item added, if it was empty before.
func (c Change) Label(name Name, label string) { c[name].label = cmp.Or(c[name].label, label) }

// Remove takes an item out of a list.
func (c Change) Remove(name Name, item Item) { c.move(name, item, -1) }

func (c Change) move(name Name, item Item, by int) {
	e := c[name]
	if e == nil {
		e = &edit{moves: map[Item]int{}}
		c[name] = e
	}
	if e.moves[item] += by; e.moves[item] == 0 {
		delete(e.moves, item)
	}
}

// Apply brings sizes, versions and checkpoints in line with rows that tx has
// already written. Call it last: all publishers queue for the feed's lock.
func (l *Lists) Apply(ctx context.Context, tx *worker.Tx, c Change) error {
	var edited []string
	for _, name := range slices.Sorted(maps.Keys(c)) { // One order of locking for everyone.
		tx.Changed(l.Heads.Key(string(name)))
		if name.kind() == categoryKind {
			tx.Changed(l.Categories.Key(0))
		}
		if len(c[name].moves) > 0 {
			edited = append(edited, string(name))
		}
	}
	for names := range slices.Chunk(edited, database.RowsPerStatement) {
		if err := l.applyTo(ctx, tx, names, c); err != nil {
			return err
		}
	}
	return nil
}

func (l *Lists) applyTo(ctx context.Context, tx *worker.Tx, names []string, c Change) error {
	rows, err := tx.List.Query().Where(list.IDIn(names...), database.ForUpdate).Order(list.ByID()).All(ctx)
	if err != nil {
		return err
	}
	locked := database.Index(rows, func(row *ent.List) (string, *ent.List) { return row.ID, row })

	var created, updated []*ent.ListCreate
	var long []*ent.List
	for _, name := range names {
		row, builders := locked[name], &updated
		if row == nil {
			row, builders = &ent.List{ID: name}, &created
		}
		before := *row
		c[Name(name)].applyTo(row)
		*builders = append(*builders, tx.List.Create().SetID(name).SetKind(Name(name).kind()).SetLabel(row.Label).
			SetSize(row.Size).SetVersion(row.Version).SetNewestAt(row.NewestAt).SetNewestID(row.NewestID))
		due := row.Version != before.Version || row.Size/appendsPerCheck != before.Size/appendsPerCheck
		if due && Name(name).numbered() && max(before.Size, row.Size) > maxCheckpointGap {
			long = append(long, row)
		}
	}
	// New rows are not upserted: of two writers that both found none, one must fail and start again.
	if len(created) > 0 {
		err = tx.List.CreateBulk(created...).Exec(ctx)
	}
	if len(updated) > 0 && err == nil {
		err = tx.List.CreateBulk(updated...).OnConflictColumns(list.FieldID).UpdateNewValues().Exec(ctx)
	}
	for i := 0; i < len(long) && err == nil; i++ {
		name := Name(long[i].ID)
		err = l.moveCheckpoints(ctx, tx.Client, name, long[i].Size, c[name].moves)
	}
	return err
}

func (e *edit) applyTo(row *ent.List) {
	if row.Size == 0 {
		row.Label = e.label
	}
	newest, onlyAppends := Item{row.NewestAt, row.NewestID}, true
	top := newest
	for item, by := range e.moves {
		row.Size += by
		onlyAppends = onlyAppends && by > 0 && item.compare(newest) > 0
		if item.compare(top) > 0 {
			top = item
		}
	}
	row.NewestAt, row.NewestID = top.At, top.ID
	if !onlyAppends {
		row.Version++
	}
}
