package lists

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"entgo.io/ent/dialect"

	"github.com/larder/larder/ent"
)

// window is a run of a list's items that an index finds directly.
type window struct {
	list Name
	// Upwards, it starts at the edge itself or at the oldest item. Downwards, it
	// starts below the edge, unless includesEdge is set, or at the newest.
	upwards       bool
	includesEdge  bool
	edge          *Item
	offset, limit int
}

func (w window) sql(engine string) (string, []any) {
	s := w.list.source()
	from, where, order := s.table, s.filter, "DESC"
	if engine == dialect.MySQL { // Its planner sometimes scans the whole list to avoid a sort that it would not need.
		from += " FORCE INDEX (" + s.index + ")"
	}
	beyond := " AND created_at <= ? AND (created_at < ? OR %s < ?)"
	if w.upwards {
		beyond, order = " AND created_at >= ? AND (created_at > ? OR %s >= ?)", "ASC"
	} else if w.includesEdge {
		beyond = " AND created_at <= ? AND (created_at < ? OR %s <= ?)"
	}
	if w.edge != nil {
		where += fmt.Sprintf(beyond, s.id)
		s.args = append(s.args, int64(w.edge.At), int64(w.edge.At), w.edge.ID)
	}
	return fmt.Sprintf("SELECT created_at, %[1]s AS id FROM %[2]s WHERE %[3]s ORDER BY created_at %[4]s, %[1]s %[4]s LIMIT %[5]d OFFSET %[6]d",
		s.id, from, where, order, w.limit, w.offset), s.args
}

// query returns a slice for each window, or nil if its list has no row. It is
// one statement, so all versions and items come from one snapshot.
func (l *Lists) query(ctx context.Context, client *ent.Client, windows ...window) (_ []*Slice, err error) {
	var statement strings.Builder
	statement.WriteString("SELECT 0, name, version, size FROM lists WHERE name IN (?" + strings.Repeat(", ?", len(windows)-1) + ")")
	args := make([]any, len(windows))
	for i, w := range windows {
		inner, innerArgs := w.sql(l.db.Dialect)
		fmt.Fprintf(&statement, " UNION ALL SELECT %d, NULL, created_at, id FROM (%s) AS w%[1]d", i, inner)
		args[i] = string(w.list)
		args = append(args, innerArgs...)
	}
	rows, err := client.QueryContext(ctx, statement.String(), args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()

	listRows, items := map[string]Slice{}, make([][]Item, len(windows))
	for rows.Next() {
		var i int
		var name sql.NullString
		var pair Item
		if err := rows.Scan(&i, &name, (*int64)(&pair.At), &pair.ID); err != nil {
			return nil, err
		}
		if name.Valid {
			listRows[name.String] = Slice{Version: int64(pair.At), Size: int(pair.ID)}
		} else {
			items[i] = append(items[i], pair)
		}
	}
	found := make([]*Slice, len(windows))
	for i, w := range windows {
		if slice, exists := listRows[string(w.list)]; exists {
			slice.Items, found[i] = items[i], &slice
			slices.SortFunc(slice.Items, func(a, b Item) int { return b.compare(a) }) // A UNION keeps no order.
		}
	}
	return found, rows.Err()
}

func (l *Lists) queryOne(ctx context.Context, client *ent.Client, w window) (*Slice, error) {
	found, err := l.query(ctx, client, w)
	if err != nil {
		return nil, err
	}
	return cmp.Or(found[0], &Slice{}), nil
}

// queryPage answers a request from a snapshot, with no cache.
func (l *Lists) queryPage(ctx context.Context, snapshot *ent.Client, r Request) (*Page, error) {
	slice, err := l.queryOne(ctx, snapshot, window{list: r.List, edge: r.after, limit: r.size + 1})
	if err != nil {
		return nil, err
	}
	if r.skip > 0 {
		end := max(0, slice.Size-r.skip)
		start := max(0, end-r.size)
		if slice, err = l.queryPositions(ctx, snapshot, r.List, start, end-start); err != nil {
			return nil, err
		}
	}
	return r.page(slice.Items, slice.Size), nil
}
