package persisted

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

const watchInterval = time.Second

// Source is a manifest: the file of that name, unless it has Bytes.
type Source struct {
	Name  string
	Bytes []byte
}

func (s Source) texts() (_ map[string]string, err error) {
	if s.Bytes == nil {
		if s.Bytes, err = os.ReadFile(s.Name); err != nil {
			return nil, err
		}
	}
	return parseManifest(s.Bytes)
}

// Edition is what all the manifests held at one time.
type Edition struct {
	// Number is different for each edition.
	Number int
	texts  map[string]string
	listed map[string]bool
}

// Text returns the document with an id, or "".
func (e *Edition) Text(id string) string { return e.texts[id] }

// Lists reports whether a document is in a manifest, byte for byte.
func (e *Edition) Lists(text string) bool { return e.listed[text] }

// Manifests follows a set of manifests. Nil has no documents.
type Manifests struct {
	sources []Source
	check   func(text string) error
	current atomic.Pointer[Edition]
	// files is how each source's file stood just before it was last read.
	files []os.FileInfo
}

// Load reads manifests, all of whose documents must pass the check.
func Load(sources []Source, check func(text string) error) (*Manifests, error) {
	m := &Manifests{sources: sources, check: check}
	m.current.Store(&empty)
	return m, m.load()
}

var empty Edition

// Current returns the latest edition that was good.
func (m *Manifests) Current() *Edition {
	if m == nil {
		return &empty
	}
	return m.current.Load()
}

func (m *Manifests) load() error {
	m.files = m.stat()
	last := m.Current()
	next := &Edition{Number: last.Number + 1, texts: map[string]string{}, listed: map[string]bool{}}
	for _, source := range m.sources {
		if err := m.include(source, last, next); err != nil {
			return fmt.Errorf("the manifest %s: %w", source.Name, err)
		}
	}
	m.current.Store(next)
	return nil
}

func (m *Manifests) include(source Source, last, next *Edition) error {
	texts, err := source.texts()
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(texts)) {
		text := texts[id]
		if !last.Lists(text) {
			if err := m.check(text); err != nil {
				return fmt.Errorf("document %q: %w", id, err)
			}
		}
		if err := add(next.texts, id, text); err != nil {
			return err
		}
		next.listed[text] = true
	}
	return nil
}

func (m *Manifests) stat() []os.FileInfo {
	files := make([]os.FileInfo, len(m.sources))
	for i, source := range m.sources {
		if source.Bytes == nil {
			files[i], _ = os.Stat(source.Name) // Reading it will say what is wrong.
		}
	}
	return files
}

func (m *Manifests) changed() bool {
	return !slices.EqualFunc(m.files, m.stat(), func(a, b os.FileInfo) bool {
		if a == nil || b == nil {
			return a == b
		}
		return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
	})
}

// Watch reads the manifests again when a file changes or a signal comes, until ctx ends.
func (m *Manifests) Watch(ctx context.Context, signals <-chan os.Signal, logger *slog.Logger) {
	for ticks := time.Tick(watchInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		case <-ticks:
			if !m.changed() {
				continue
			}
		}
		if err := m.load(); err != nil {
			logger.Warn("keeping the persisted queries as they were", "error", err)
		} else {
			logger.Info("read the persisted queries again", "documents", len(m.Current().texts))
		}
	}
}
