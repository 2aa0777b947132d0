// Package transfer imports JSON Lines and CSV, and exports JSON Lines. What
// the lines mean is up to each [Kind].
package transfer

import (
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/worker"
)

// maxID is the largest id that every JSON reader keeps exact.
const maxID = 1<<53 - 1

// Kind is one kind of file, whose lines are of type T.
type Kind[T any] struct {
	// ID returns a line's id, if it gives one.
	ID func(*T) *int64
	// Claims lists the ways, other than by id, in which a line picks its row.
	Claims func(*T) []Claim
	// Plan locks the rows that some lines match, checks the lines, and works out what to write.
	Plan func(context.Context, *ent.Client, []Line[T]) (Plan, error)
	// Page returns the lines for some rows, in the order of their ids, after this one.
	Page func(ctx context.Context, after int64, limit int) ([]T, error)
	// Columns are those that a CSV file may have, if the kind has such files. Every file has the first.
	Columns func() []Column[T] // called for each reading of a file, so they may remember earlier rows

	syntax Syntax
}

// Syntax is how a file is written. The zero value is JSON Lines in UTF-8.
type Syntax struct {
	CSV      bool
	Encoding Encoding
}

// Claim is something that identifies a row. Two lines may make the same claim
// only if both share it.
type Claim struct {
	What   string // such as "handle"
	Value  string
	Shared bool
}

// Plan is what importing a batch would do.
type Plan struct {
	Counts
	Write func(context.Context, *worker.Tx) error
}

// Counts says what became of some lines.
type Counts struct{ Created, Updated, Unchanged int }

// Count adds a line whose row exists or not, and would change or not.
func (c *Counts) Count(exists, changes bool) {
	switch {
	case !exists:
		c.Created++
	case changes:
		c.Updated++
	default:
		c.Unchanged++
	}
}

func (c *Counts) add(more Counts) {
	*c = Counts{c.Created + more.Created, c.Updated + more.Updated, c.Unchanged + more.Unchanged}
}

// Source opens the file anew for each pass. The purpose is a word such as "checking".
type Source func(purpose string) (io.Reader, error)

// Format is a [Kind] whose type of line does not matter.
type Format interface {
	Reading(Syntax) Format
	Check(context.Context, *database.DB, Source) (Counts, error)
	Import(context.Context, *database.DB, *worker.Outbox, Source) (Counts, error)
	Export(ctx context.Context, w io.Writer, progress func(lines int)) error
}

// Reading returns the kind, set to import files in a syntax.
func (k Kind[T]) Reading(syntax Syntax) Format {
	k.syntax = syntax
	return k
}

// Check returns what [Kind.Import] would do, and changes nothing.
func (k Kind[T]) Check(ctx context.Context, db *database.DB, source Source) (Counts, error) {
	counts, _, err := k.check(ctx, db, source)
	return counts, err
}

// Import checks the whole file, changing nothing if any line is bad, and then
// writes it in batches. Importing it again finishes an interrupted run.
func (k Kind[T]) Import(ctx context.Context, db *database.DB, outbox *worker.Outbox, source Source) (Counts, error) {
	var total Counts
	_, styles, err := k.check(ctx, db, source)
	if err != nil {
		return total, fmt.Errorf("%w (nothing was changed)", err)
	}
	// Lines with ids go first, or one without might be given an id that a later line names.
	for _, withID := range []bool{true, false} {
		if !styles[withID] {
			continue
		}
		err := k.each(source, "importing", func(lines []Line[T]) error {
			lines = slices.DeleteFunc(lines, func(l Line[T]) bool { return (k.ID(&l.Value) != nil) != withID })
			counts, err := k.write(ctx, outbox, lines, total == Counts{})
			total.add(counts)
			return err
		})
		if err != nil {
			return total, fmt.Errorf("%w (the import stopped part of the way; running it again finishes it)", err)
		}
	}
	return total, nil
}

func (k Kind[T]) write(ctx context.Context, outbox *worker.Outbox, lines []Line[T], first bool) (Counts, error) {
	if len(lines) == 0 {
		return Counts{}, nil
	}
	return worker.Result(ctx, outbox, func(ctx context.Context, tx *worker.Tx) (Counts, error) {
		plan, err := k.Plan(ctx, tx.Client, lines)
		if err == nil && first { // An interrupted run may have committed a batch that it did not invalidate.
			err = tx.Follows(ctx, worker.Bulk)
		}
		if err == nil {
			err = tx.FollowsEach(ctx)
		}
		if err != nil {
			return Counts{}, err
		}
		return plan.Counts, plan.Write(ctx, tx)
	})
}

// check also reports whether there are lines with ids, and lines without.
func (k Kind[T]) check(ctx context.Context, db *database.DB, source Source) (counts Counts, styles map[bool]bool, err error) {
	type holder struct {
		line   int32
		shared bool
	}
	// Claims are kept as hashes, so that a long file needs little memory.
	seed, holders, styles := maphash.MakeSeed(), map[uint64]holder{}, map[bool]bool{}
	claim := func(line *Line[T]) error {
		claims, id := k.Claims(&line.Value), k.ID(&line.Value)
		if styles[id != nil] = true; id != nil {
			if *id < 1 || *id > maxID {
				return line.Refuse("id must be from 1 to %d", int64(maxID))
			}
			claims = append(claims, Claim{What: "id", Value: fmt.Sprint(*id)})
		}
		for _, c := range claims {
			hash := maphash.Comparable(seed, [2]string{c.What, c.Value})
			if earlier, held := holders[hash]; held && (!earlier.shared || !c.Shared) {
				return line.Refuse("has the same %s as line %d", c.What, earlier.line)
			}
			holders[hash] = holder{int32(line.Number), c.Shared}
		}
		return nil
	}
	err = k.each(source, "checking", func(lines []Line[T]) error {
		plan, err := k.Plan(ctx, db.Write, lines)
		if err != nil {
			return err
		}
		counts.add(plan.Counts)
		for i := range lines {
			if err := claim(&lines[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return counts, styles, err
}

func (k Kind[T]) each(source Source, purpose string, visit func([]Line[T]) error) error {
	r, err := source(purpose)
	if err != nil {
		return err
	}
	file, err := k.syntax.Encoding.open(r)
	if err != nil {
		return err
	}
	all := jsonLines[T](file)
	if k.syntax.CSV {
		all = csvRows(file, k.Columns)
	}
	for lines, err := range ahead(batches(all)) {
		if err == nil {
			err = visit(lines)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
