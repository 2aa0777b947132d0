package lists

import (
	"context"
	"maps"
	"slices"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/list"
)

const maxCategories = 200

func (l *Lists) loadHeads(ctx context.Context, names []string) (map[string]*Slice, error) {
	windows := make([]window, len(names))
	for i, name := range names {
		windows[i] = window{list: Name(name), limit: headSize}
	}
	found, err := l.query(ctx, l.db.Read, windows...)
	if err != nil {
		return nil, err
	}
	heads := map[string]*Slice{}
	for i, head := range found {
		if head != nil {
			heads[names[i]] = head
		}
	}
	l.register.addHeads(ctx, slices.Collect(maps.Keys(heads))) // Made-up names must leave nothing in Redis.
	return heads, nil
}

// loadChunks leaves out an address whose version is no longer the list's.
// Versions only grow, and the address has its version from an earlier read of
// the head, so one that still matches also vouches for the checkpoint read between.
func (l *Lists) loadChunks(ctx context.Context, addresses []string) (map[string]*chunk, error) {
	found := map[string]*chunk{}
	for _, text := range addresses {
		a, err := parseAddress(text)
		if err != nil {
			return nil, err
		}
		loaded, version, err := l.queryChunk(ctx, a)
		if err != nil {
			return nil, err
		}
		if version == a.version {
			found[text] = loaded
			l.register.add(ctx, a)
		}
	}
	return found, nil
}

func (l *Lists) queryChunk(ctx context.Context, a address) (_ *chunk, version int64, _ error) {
	if !a.isNumbered() {
		return l.queryRange(ctx, a.list, a.keys)
	}
	slice, err := l.queryPositions(ctx, l.db.Read, a.list, a.index*chunkSize, chunkSize)
	if err != nil {
		return nil, 0, err
	}
	return &chunk{Items: slice.Items}, slice.Version, nil
}

// Category is a category that has cookbooks.
type Category struct {
	Name          string
	CookbookCount int
}

func (l *Lists) loadCategories(ctx context.Context, _ []int64) (map[int64]*[]*Category, error) {
	rows, err := l.db.Read.List.Query().Where(list.Kind(categoryKind), list.SizeGT(0)).
		Order(ent.Desc(list.FieldSize), ent.Asc(list.FieldID)).Limit(maxCategories).All(ctx)
	categories := make([]*Category, len(rows))
	for i, row := range rows {
		categories[i] = &Category{row.Label, row.Size}
	}
	return map[int64]*[]*Category{0: &categories}, err
}
