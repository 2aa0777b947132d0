package lists_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/lists"
)

func TestPageIsReadFromOneSnapshotWhenTheHeadsVersionIsGone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		name, reader := lists.ByAuthor(1), w.server()
		w.importSoups(300)
		w.read(reader, query{list: name, size: 10})

		w.link.losing.Store(true)
		w.remove(w.books[150])

		all := w.items(name)
		for _, q := range []query{{size: 20, number: 8}, {size: 20, number: 15}, {size: 1, number: 300}, {size: 20, after: &all[140]}} {
			q.list = name
			w.check(reader, q, all)
		}
	})
}

func TestPublishingLeavesDeeperPagesCached(t *testing.T) {
	onEachEngine(t, func(t *testing.T, w *world) {
		name, reader := lists.ByAuthor(1), w.server()
		w.importSoups(450)
		queries := []query{{list: name, size: 10, number: 31}, {list: name, size: 10, after: new(w.books[100].item())}}
		for _, q := range queries {
			w.read(reader, q)
		}

		w.publish(book{author: 1, category: "soup", second: 1000})

		before := reader.DB.Reads()
		for _, q := range queries {
			w.check(reader, q, w.items(name))
		}
		require.EqualValues(t, 1, reader.DB.Reads()-before, "only the head is read again")
	})
}

func TestEmptyListHasEmptyPages(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, w *world) {
		w.walk(w.writer, lists.ByAuthor(1), 10, nil)
		w.importSoups(1)
		w.remove(w.books[1])
		w.walk(w.writer, lists.ByAuthor(1), 10, nil)
		w.check(w.writer, query{list: lists.ByAuthor(1), size: 100, number: math.MaxInt32}, nil)
	})
}

// Folding can make a name three times as long, and it must still fit its columns.
func TestAnyCategoryNameHasAList(t *testing.T) {
	onEachEngine(t, func(_ *testing.T, w *world) {
		for _, category := range []string{strings.Repeat("ﬃ", 64), strings.Repeat("🍅", 64), strings.Repeat("🍆", 64), "a@b:{c}/'?\\", "cafe", "café"} {
			w.importBooks(103, func(int) book { return book{author: 1, category: category} })
			name := lists.InCategory(category)
			w.walk(w.writer, name, 100, w.items(name))
		}
	})
}

func TestBadRequestsAreRefused(t *testing.T) {
	name := lists.ByAuthor(1)
	refused := func(_ lists.Request, err error) bool {
		f, ok := errors.AsType[*fault.Error](err)
		return ok && f.Code == fault.BadUserInput
	}
	for _, size := range []int{-1, 0, 101} {
		require.True(t, refused(name.After(size, nil)), size)
		require.True(t, refused(name.Numbered(1, size)), size)
	}
	require.True(t, refused(name.Numbered(0, 10)))

	item := lists.Item{At: -5, ID: 42}
	sound := name.Cursor(item)
	require.False(t, refused(name.After(10, &sound)))
	cursors := []string{"", "42", sound + "A", sound + "\n", sound[1:], lists.ByAuthor(2).Cursor(item), lists.Feed.Cursor(item)}
	for i := range sound {
		if sound[i] != 'x' {
			cursors = append(cursors, sound[:i]+"x"+sound[i+1:])
		}
	}
	for _, cursor := range cursors {
		require.True(t, refused(name.After(10, &cursor)), cursor)
	}
}
