package lists

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/larder/larder/internal/clock"
)

// A cursor holds a sort key and no position, so its chunk is found in a radix
// tree over the keys, whose nodes are loaded lazily and cached. A range of keys
// with at most maxLeafItems items is a leaf. Any other is divided into aligned
// subranges of equal width, between its oldest and newest item. The tree depends
// on the items alone, so no cursor or page size can add a node.
const (
	maxLeafItems = 400
	// A branch's item count is unknown, so it gets 8 subranges. The root's is the list's size.
	branchFanoutBits = 3
	// The head holds all items that were appended during the current epoch.
	appendsPerEpoch = headSize - 1
)

// keyRange is the sort keys from low to high, inclusive.
type keyRange struct{ low, high Item }

var rootRange = keyRange{Item{math.MinInt64, math.MinInt64}, Item{math.MaxInt64, math.MaxInt64}}

func (r keyRange) contains(other keyRange) bool {
	return r.low.compare(other.low) <= 0 && other.high.compare(r.high) <= 0
}

// clamp returns the key of r that is nearest to key.
func (r keyRange) clamp(key Item) Item {
	switch {
	case key.compare(r.low) < 0:
		return r.low
	case key.compare(r.high) > 0:
		return r.high
	}
	return key
}

// findSubrange returns the subrange that contains key, of about 2^fanoutBits that cover r.
func (r keyRange) findSubrange(key Item, fanoutBits int) keyRange {
	computeMask := func(span int64) int64 { return 1<<max(0, bits.Len64(uint64(span))-fanoutBits) - 1 }
	if r.low.At == r.high.At {
		mask := computeMask(r.high.ID - r.low.ID)
		return keyRange{Item{key.At, key.ID &^ mask}, Item{key.At, key.ID | mask}}
	}
	mask := clock.Instant(computeMask(int64(r.high.At - r.low.At)))
	return keyRange{Item{key.At &^ mask, math.MinInt64}, Item{key.At | mask, math.MaxInt64}}
}

// newRangeAddress returns the current address of a range, for a list that is longer than its head.
// Appends change a range that overlaps the head without changing the version, so
// its address has an epoch: the chunk is replaced before the head can lose an item that it lacks.
func newRangeAddress(name Name, head *Slice, keys keyRange) address {
	a := address{list: name, version: head.Version, keys: keys}
	if keys.high.compare(head.oldest()) >= 0 {
		a.index = head.Size / appendsPerEpoch
	}
	return a
}

// findLeaf returns the leaf that has the items after key, which is not newer
// than the head's oldest item. It returns nil when head.Version is outdated.
func (l *Lists) findLeaf(ctx context.Context, name Name, head *Slice, key Item) (*chunk, error) {
	for keys := rootRange; ; {
		node, err := l.chunks.Get(ctx, newRangeAddress(name, head, keys).String())
		if node == nil || node.FanoutBits == 0 {
			return node, err
		}
		occupied := keyRange{node.Items[1], node.Items[0]}
		key = occupied.clamp(key)
		keys = occupied.findSubrange(key, node.FanoutBits)
	}
}

// readAfterCursor returns nil when head.Version is outdated.
func (l *Lists) readAfterCursor(ctx context.Context, r Request, head *Slice) (*Page, error) {
	key := keyRange{rootRange.low, head.oldest()}.clamp(*r.after)
	leaf, err := l.findLeaf(ctx, r.List, head, key)
	if leaf == nil {
		return nil, err
	}
	older := sliceAfter(leaf.Items, key)
	return r.page(slices.Concat(sliceAfter(head.Items, *r.after), older[:min(len(older), r.size+1)]), head.Size), nil
}

// queryRange reads a node of the tree, and the list's version, in one statement.
func (l *Lists) queryRange(ctx context.Context, name Name, keys keyRange) (_ *chunk, version int64, _ error) {
	found, err := l.query(ctx, l.db.Read,
		window{list: name, edge: &keys.high, includesEdge: true, limit: maxLeafItems + headSize},
		window{list: name, edge: &keys.low, upwards: true, limit: 1})
	if err != nil || found[0] == nil {
		return &chunk{}, 0, err
	}
	newest, oldest := found[0], found[1]
	itemCount := len(newest.Items) - len(sliceAfter(newest.Items, keys.low))
	if itemCount <= maxLeafItems {
		return &chunk{Items: newest.Items[:min(len(newest.Items), itemCount+headSize)]}, newest.Version, nil
	}
	branch := &chunk{Items: []Item{newest.Items[0], oldest.Items[0]}, FanoutBits: branchFanoutBits}
	if keys == rootRange { // Evenly spread items then need no other branch.
		branch.FanoutBits = max(branchFanoutBits, bits.Len(uint(newest.Size/maxLeafItems))+1)
	}
	return branch, newest.Version, nil
}
