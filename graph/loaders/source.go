package loaders

import (
	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
)

// Source is the cache entry that a value was read from, where its renderings are kept.
type Source[V any] struct {
	loader *Loader[int64, V]
	id     int64
	entry  *cache.Entry[V]
}

// SourceOf reports false for a value that no loader handed out, such as a
// copy that a resolver has altered, or that memory had no room for. It is
// rendered afresh.
func SourceOf[V any](l *Loaders, value *V) (s Source[V], ok bool) {
	var loader any
	switch value := any(value).(type) {
	case *cookbooks.Cookbook:
		loader, s.id = l.sourceOf(value), value.ID
	case *accounts.Author:
		loader, s.id = &l.Authors, value.ID
	case *catalog.Sku:
		loader, s.id = &l.Skus, value.ID
	default:
		return s, false
	}
	s.loader = loader.(*Loader[int64, V])
	s.entry = s.loader.held[s.id].entry
	return s, l.recorder != nil && s.entry != nil && s.entry.InMemory() && s.entry.Value(nil) == value
}

// Rendering returns the value in this shape if the cache has it, or nil.
func (s Source[V]) Rendering(shape cache.Shape) *cache.Rendering {
	return s.entry.Rendering(s.loader.recorder, shape)
}

// Render calls render and keeps its bytes if they can be shared. It returns nil if not, or if render does.
func (s Source[V]) Render(shape cache.Shape, render func() []byte) *cache.Rendering {
	outer, span := s.loader.rendering, s.loader.recorder.Begin()
	s.loader.rendering = shape
	rendered := render()
	s.loader.rendering = outer
	if rendered == nil {
		return nil
	}
	return s.loader.table.Attach(s.id, s.entry, span, shape, rendered)
}
