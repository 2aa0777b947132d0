package lists

import (
	"context"
	"errors"
	"slices"

	"github.com/larder/larder/cache"
)

// Rebuild is the worker's handler: for each changed list among the keys, it
// puts back the chunks that were cached, and no others.
func (l *Lists) Rebuild(ctx context.Context, keys []cache.Key) error {
	cached, err := l.register.cached(ctx, l.Heads.IDs(keys))
	for name, addresses := range cached {
		err = errors.Join(err, l.locks.InTurn(ctx, "list:"+string(name), func() error { return l.rebuild(ctx, name, addresses) }))
	}
	return err
}

// rebuild goes through the ordinary read, so it is as safe as any reader.
func (l *Lists) rebuild(ctx context.Context, name Name, cached []address) error {
	head, err := l.Heads.Get(ctx, string(name))
	if head == nil {
		return err
	}
	var outdated []address
	var outdatedKeys []cache.Key
	for _, a := range cached {
		isPastEpoch := a.version == head.Version && !a.isNumbered() && !head.isComplete() && a != newRangeAddress(name, head, a.keys)
		if a.version < head.Version || isPastEpoch {
			outdated, outdatedKeys = append(outdated, a), append(outdatedKeys, l.chunks.Key(a.String()))
		}
	}
	if !head.isComplete() {
		err = l.reloadNumbered(ctx, head, cached)
		if err == nil && len(outdated) > 0 {
			err = l.reloadRanges(ctx, head, cached)
		}
		if err != nil {
			return err
		}
	}
	if err := l.cache.Invalidate(ctx, outdatedKeys...); err != nil {
		return err
	}
	l.register.remove(ctx, outdated)
	return nil
}

// reloadNumbered loads the current version of the numbered chunks in cached.
func (l *Lists) reloadNumbered(ctx context.Context, head *Slice, cached []address) error {
	topIndex := (head.Size - len(head.Items) - 1) / chunkSize // the newest chunk with an item that the head lacks
	var missing []string
	for _, a := range cached {
		if !a.isNumbered() {
			continue
		}
		indexes := []int{a.index}
		if a.index == topIndex-1 { // New items push the end of the head into the next chunk.
			indexes = append(indexes, topIndex)
		}
		for _, index := range indexes {
			if current := (address{list: a.list, version: head.Version, index: index}); index <= topIndex && !slices.Contains(cached, current) {
				missing = append(missing, current.String())
			}
		}
	}
	_, err := l.chunks.GetMany(ctx, missing)
	return err
}

// reloadRanges loads the current leaves for the leaves in cached, and with them
// their branches. It looks up both ends of each, since the tree may have changed shape.
func (l *Lists) reloadRanges(ctx context.Context, head *Slice, cached []address) error {
	belowHead := keyRange{rootRange.low, head.oldest()}
	for _, a := range cached {
		isBranch := slices.ContainsFunc(cached, func(other address) bool {
			return !other.isNumbered() && other.keys != a.keys && a.keys.contains(other.keys)
		})
		if a.isNumbered() || isBranch {
			continue
		}
		for _, key := range []Item{a.keys.high, a.keys.low} {
			if leaf, err := l.findLeaf(ctx, a.list, head, belowHead.clamp(key)); leaf == nil {
				return err // With no error there is a newer version, which gets its own rebuild.
			}
		}
	}
	return nil
}
