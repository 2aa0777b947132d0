package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/internal/transfer"
)

func load(t *testing.T, s *shop.Shop, kind, file string) (transfer.Counts, error) {
	return s.Import(t.Context(), kind, sourceOf(file))
}

func export(t *testing.T, s *shop.Shop, kind string) string {
	var file strings.Builder
	require.NoError(t, s.Format(kind).Export(t.Context(), &file, func(int) {}))
	return file.String()
}

// authors is more than one batch.
func authors() string {
	var file strings.Builder
	for i := range 600 {
		fmt.Fprintf(&file, `{"handle":"cook%d","name":"厨师 🍅"}`+"\n", i)
	}
	return file.String()
}

func TestExportImportsIntoAnotherShopUnchanged(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		first, second := e.Shop(t), testkit.Embedded(t).Shop(t)
		for _, c := range []struct {
			kind, file string
			lines      int
		}{
			// The last line's id is the one that the first would otherwise be given.
			{"authors", "\uFEFF" + authors() + "\r\n" + `{"id":1,"handle":"Mei","name":"<Mei> & \\ \" \u2028"}`, 601},
			{"skus", `{"id":3,"code":"tofu","title":"豆腐","price":3.5,"tags":["Tofu"],"stock":4,"promotion":{"buy":2,"free":1}}`, 1},
			{"cookbooks", `{"authorId":1,"title":"Matched","category":"汤","foods":[{"name":"Tofu","tag":"tofu"}],"steps":[{"text":"煮 🍲"}]}
				{"authorId":1,"title":"Pinned","category":"汤","skuIds":[3],"createdAt":"1969-01-02T08:00:00.123456+08:00"}
				{"authorId":1,"title":"None","category":"汤","skuIds":[]}`, 3},
		} {
			imports := func(s *shop.Shop, file string, want transfer.Counts) {
				counts, err := load(t, s, c.kind, file)
				require.NoError(t, err)
				require.Equal(t, want, counts, c.kind)
			}
			imports(first, c.file, transfer.Counts{Created: c.lines})
			imports(first, c.file, transfer.Counts{Unchanged: c.lines})
			exported := export(t, first, c.kind)
			imports(first, exported, transfer.Counts{Unchanged: c.lines})
			imports(second, exported, transfer.Counts{Created: c.lines})
			require.Equal(t, exported, export(t, second, c.kind))
		}
	})
}

func TestBadLineIsNamedAndNothingChanges(t *testing.T) {
	s := testkit.Embedded(t).Shop(t)
	_, err := load(t, s, "authors", `{"id":1,"handle":"mei","name":"Mei"}`)
	require.NoError(t, err)
	before := export(t, s, "authors")

	for complaint, line := range map[string]string{
		"is not a JSON object":      `[1]`,
		"ends before its object":    `{"handle":`,
		"has more text":             `{"handle":"a","name":"A"} {}`,
		"is not UTF-8":              "{\"handle\":\"\xff\"}",
		"is longer than 2 MiB":      `{"bio":"` + strings.Repeat("x", 2<<20) + `"}`,
		`unknown field "isAdmin"`:   `{"handle":"a","name":"A","isAdmin":true}`,
		"id cannot be a JSON":       `{"id":"7","handle":"a","name":"A"}`,
		"id must be from 1":         `{"id":0,"handle":"a","name":"A"}`,
		"name must not be blank":    `{"handle":"a"}`,
		"same handle as line 1":     `{"handle":"COOK0","name":"A"}`,
		"id 1 already belongs":      `{"id":1,"handle":"a","name":"A"}`,
		`"mei" already has id 1`:    `{"id":2,"handle":"mei"}`,
		"is not an RFC 3339 time":   `{"handle":"a","name":"A","createdAt":"yesterday"}`,
		"must be an http or https ": `{"handle":"a","name":"A","avatarUrl":"a.png"}`,
	} {
		_, err := load(t, s, "authors", authors()+line)
		require.ErrorContains(t, err, "line 601: ")
		require.ErrorContains(t, err, complaint)
	}
	require.Equal(t, before, export(t, s, "authors"))
}
