package lists

import (
	"errors"
	"math"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
)

// FuzzCursor checks that every place has a cursor, and that no other text is taken for one.
func FuzzCursor(f *testing.F) {
	good := ByAuthor(1).Cursor(Item{At: 1, ID: 2})
	for _, text := range []string{good, "", good[1:], good + "=", good + "\n", good[:9] + "\r\n" + good[9:], "B" + good[1:], "\xff"} {
		f.Add(int64(1), int64(math.MinInt64), int64(math.MaxInt64), text)
	}
	f.Fuzz(func(t *testing.T, author, at, id int64, text string) {
		name, item := ByAuthor(author), Item{At: clock.Instant(at), ID: id}
		cursor := name.Cursor(item)
		require.Equal(t, url.QueryEscape(cursor), cursor)
		parsed, err := name.parseCursor(cursor)
		require.NoError(t, err)
		require.Equal(t, item, parsed)

		parsed, err = name.parseCursor(text)
		if refusal, refused := errors.AsType[*fault.Error](err); refused {
			require.Equal(t, fault.BadUserInput, refusal.Code)
			return
		}
		require.NoError(t, err)
		require.Equal(t, text, name.Cursor(parsed))
	})
}
