package cache_test

import (
	"context"
	"iter"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// watch returns a function that waits for the next change of a row, and reads it.
func (p *process) watch(ctx context.Context, id int64) (next func() (value string, ok bool)) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	pull, stop := iter.Pull(p.cache.Watch(ctx, p.Key(id)))
	p.t.Cleanup(func() { cancel(); stop() })
	return func() (string, bool) {
		caught, ok := pull()
		if !ok {
			return "", false
		}
		return p.start(caught, id).value(), true
	}
}

func TestWatchYieldsAtOnceAndAfterEachChange(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		watcher, writer := w.healing(), w.healing()
		next := watcher.watch(t.Context(), 1)
		expect := func(want string) {
			value, ok := next()
			require.True(t, ok)
			require.Equal(t, want, value)
		}
		expect("")

		writer.write(1, "first")
		writer.write(1, "second")
		expect("second")

		w.commit(1, "swept")
		watcher.sweep()
		expect("swept")

		writer.write(1, "unheard")
		w.do("del", w.stream())
		expect("unheard")
	})
}

func TestWatchIgnoresOtherKeysAndEndsWithItsContext(t *testing.T) {
	p := newEmbeddedWorld(t).process()
	ctx, hangUp := context.WithCancel(t.Context())
	next := p.watch(ctx, 1)
	_, ok := next()
	require.True(t, ok)

	p.write(2, "other")
	defer time.AfterFunc(150*time.Millisecond, hangUp).Stop()
	_, ok = next()
	require.False(t, ok)
}

func TestWatchEndsWithItsCache(t *testing.T) {
	p := newEmbeddedWorld(t).process()
	next := p.watch(t.Context(), 1)
	next()
	p.cache.Close()
	began := time.Now()
	_, ok := next()
	require.False(t, ok)
	require.Less(t, time.Since(began), patience/2)
}
