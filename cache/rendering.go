package cache

import (
	"slices"

	"github.com/maypok86/otter/v2"
)

const (
	// Clients choose the shapes, so a value keeps only its latest few.
	renderingsPerEntry = 8
	renderingOverhead  = 112
)

// Shape tells one way of rendering a value from the others. It must be a
// digest that nobody can find a collision for.
type Shape [16]byte

// Rendering is bytes made from a value and from whatever was read meanwhile.
// It hangs on the value's entry, so it leaves memory with it and is found with
// no lookup of its own.
type Rendering struct {
	// Bytes must not be modified.
	Bytes   []byte
	shape   Shape
	sources sources
	next    *Rendering
}

// Rendering returns the entry's rendering in this shape, if nothing that went
// into it has changed, and records those sources as read. Otherwise it returns nil.
func (e *Entry[V]) Rendering(r *Recorder, shape Shape) *Rendering {
	found := e.findRendering(r, shape)
	if found != nil {
		found.sources.passTo(r)
	}
	return found
}

// HasRendering is [Entry.Rendering] without counting as a read.
func (e *Entry[V]) HasRendering(r *Recorder, shape Shape) bool {
	return e.findRendering(r, shape) != nil
}

func (e *Entry[V]) findRendering(r *Recorder, shape Shape) *Rendering {
	for found := e.renderings.Load(); found != nil && r != nil; found = found.next {
		if found.shape == shape && found.sources.unchanged(r.cache) {
			return found
		}
	}
	return nil
}

// Attach keeps a copy of what the span rendered from the entry with this id,
// and returns it. It returns nil if that cannot be shared between callers.
func (t *Table[K, V]) Attach(id K, e *Entry[V], span Span, shape Shape, rendered []byte) *Rendering {
	if !span.keepable() || span.Varies() || t.cache.outsized(len(rendered)) {
		return nil
	}
	fresh := &Rendering{Bytes: slices.Clone(rendered), shape: shape}
	fresh.sources.take(span)
	// Going through otter has the entry weighed again, and lets one writer in at a time.
	t.cache.memory.ComputeIfPresent(t.place(id), func(kept resident) (resident, otter.ComputeOp) {
		if kept != resident(e) {
			return kept, otter.CancelOp
		}
		fresh.next = e.renderings.Load().without(shape, renderingsPerEntry-1)
		e.renderings.Store(fresh)
		return e, otter.WriteOp
	})
	return fresh
}

// without returns at most limit of the list's other shapes. Readers may be
// walking the list, so links are copied and never changed.
func (r *Rendering) without(shape Shape, limit int) *Rendering {
	if r == nil || limit == 0 {
		return nil
	}
	if r.shape == shape {
		return r.next.without(shape, limit)
	}
	rest := r.next.without(shape, limit-1)
	if rest == r.next {
		return r
	}
	relinked := &Rendering{Bytes: r.Bytes, shape: r.shape, next: rest}
	relinked.sources.tags, relinked.sources.expires, relinked.sources.deadline = r.sources.tags, r.sources.expires, r.sources.deadline
	relinked.sources.asOf.Store(r.sources.asOf.Load())
	return relinked
}

// warm brings the rendering into the processor's cache ahead of its use.
func (r *Rendering) warm() {
	if r != nil {
		r.sources.asOf.Load()
	}
}

func (r *Rendering) weight() (bytes int) {
	for ; r != nil; r = r.next {
		bytes += renderingOverhead + cap(r.Bytes) + r.sources.bytes()
	}
	return bytes
}
