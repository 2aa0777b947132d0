package loaders

import (
	"context"
	"slices"

	"github.com/larder/larder/cache"
)

// siblings returns the values that were fetched together with this id and have
// yet to be rendered, but only the first time that it is asked on behalf of a
// relation. They do not count as read.
func (l *Loader[K, V]) siblings(id K, relation any) []*V {
	h, asked := l.held[id], following{relation, l.rendering}
	b := h.latest
	if h.first == nil || slices.Contains(h.first.followed, asked) || slices.Contains(b.followed, asked) {
		return nil
	}
	b.followed = append(b.followed, asked)
	values := make([]*V, 0, len(b.ids))
	for _, id := range b.ids {
		if entry := l.held[id].entry; entry != nil && !entry.Absent() && !entry.HasRendering(l.recorder, l.rendering) {
			values = append(values, entry.Value(nil))
		}
	}
	return values
}

// follow loads what one value refers to, having fetched the same for its siblings.
func follow[P, V any](ctx context.Context, from *Loader[int64, P], id int64, parent *P, to *Loader[int64, V], reference func(*P) int64) (*V, error) {
	if siblings := from.siblings(id, to); siblings != nil {
		targets := make([]int64, len(siblings))
		for i, sibling := range siblings {
			targets[i] = reference(sibling)
		}
		return loadWith(ctx, to, reference(parent), targets)
	}
	return to.Load(ctx, reference(parent), cache.Referenced)
}

// loadWith loads what one value refers to, having fetched what the others do.
func loadWith[V any](ctx context.Context, from *Loader[int64, V], id int64, others []int64) (*V, error) {
	if err := from.fetch(ctx, others, cache.Referenced); err != nil {
		return nil, err
	}
	return from.Load(ctx, id, cache.Referenced)
}
