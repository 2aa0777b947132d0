package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var kinds = []string{"authors", "skus", "cookbooks"}

// In each file, a line with no id comes before the one that names id 1.
var sampleFiles = map[string]string{
	"authors": `{"handle":"zhou","name":"老周 🍜"}
{"id":1,"handle":"mei","name":"Mei","bio":"","avatarUrl":null,"createdAt":"2026-01-01T08:00:00Z"}`,
	"skus": `{"code":"RICE","title":"Rice","price":9.9,"onSale":false}
{"id":1,"code":"SOY-500","title":"Soy sauce","description":"","imageUrls":[],"tags":["soy"],"price":"16.80","promotion":{"buy":3,"free":1},"onSale":true,"stock":500}`,
	"cookbooks": `{"authorId":2,"title":"香菇蒸鸡","category":"Dinner","foods":[{"name":"生抽","tag":"soy"}],"createdAt":"2026-01-03T08:00:00.123+08:00"}
{"authorId":2,"title":"Undated","category":"dinner","skuIds":[]}
{"id":1,"authorId":1,"title":"Mushroom chicken","summary":"","category":"dinner","coverUrl":null,"foods":[{"name":"soy sauce","amount":"2 tbsp","tag":"soy"}],"steps":[{"text":"Steam.","imageUrl":null}],"skuIds":[1],"createdAt":"2026-01-02T08:00:00Z"}`,
}

func (s site) exports() map[string]string {
	files := map[string]string{}
	for _, kind := range kinds {
		files[kind] = s.larder("export", kind).succeeds()
	}
	return files
}

func TestImportAndExport(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		guest := s.serve()
		shown := func() string {
			return guest.query(`{ authorByHandle(handle: "zhou") { name cookbooks { totalCount } } sku(id: "sku_1") { price { amount } stock { available } }
				cookbook(id: "cookbook_2") { createdAt skus { code } } }`).
				row("authorByHandle.name", "authorByHandle.cookbooks.totalCount", "sku.price.amount", "sku.stock.available", "cookbook.skus.code")
		}
		assert.Equal(t, "null null null null null", shown())
		for _, kind := range kinds {
			fromWindows := "\uFEFF" + strings.ReplaceAll(sampleFiles[kind], "\n", "\r\n \r\n") + "\r\n\r\n"
			assert.Regexp(t, `[23] created, 0 updated, 0 unchanged`, s.importText(kind, fromWindows).succeeds())
		}
		assert.Equal(t, `老周 🍜 2 16.80 500 ["SOY-500"]`, shown(), "a running server shows it at once")

		exported, another := s.exports(), bareSite(t)
		assert.Contains(t, exported["cookbooks"], `"createdAt":"2026-01-03T00:00:00.123Z"`)
		for _, kind := range kinds {
			assert.Contains(t, s.importText(kind, sampleFiles[kind]).succeeds(), " 0 created, 0 updated")
			assert.Contains(t, s.importText(kind, exported[kind]).succeeds(), " 0 created, 0 updated")
			another.importText(kind, exported[kind]).succeeds()
		}
		assert.Equal(t, exported, s.exports())
		assert.Equal(t, exported, another.exports())

		s.importText("authors", `{"handle":"ZHOU","name":"Zhou"}`).succeeds()
		s.importText("skus", `{"code":"soy-500","price":"18","stock":1}`).succeeds()
		s.importText("cookbooks", `{"id":2,"authorId":2,"skuIds":[]}`).succeeds()
		assert.Equal(t, `Zhou 2 18.00 500 []`, shown(), "stock counts only for a new product")
		assert.Equal(t, "cookbook_4", s.admin(guest).publish(nil))
	})
}

func TestImportNamesABadLineAndChangesNothing(t *testing.T) {
	const goodLines = 600 // more than one batch
	everywhere(t, func(t *testing.T, s site) {
		s.load("authors", 1, numberedAuthor)
		before := s.exports()
		good := map[string]string{
			"authors":   `{"handle":"new%d","name":"New"}`,
			"skus":      `{"code":"new%d","title":"New","price":1}`,
			"cookbooks": `{"authorId":1,"title":"new%d","category":"soup"}`,
		}
		for _, c := range []struct{ kind, line, reason string }{
			{"authors", `{"handle":"cut","name":`, "ends before"},
			{"authors", `{"handle":"NEW7","name":"Twin"}`, "same handle as line 8"},
			{"authors", `{"id":1,"handle":"other","name":"Other"}`, "id 1 already belongs"},
			{"skus", `{"code":"a","title":"A","price":"1.001"}`, "price"},
			{"skus", `{"code":"a","title":"A","price":1,"stock":-1}`, "stock"},
			{"skus", `{"code":"a","title":"A","prize":1}`, "prize"},
			{"cookbooks", `{"authorId":9,"title":"A","category":"soup"}`, "authorId 9"},
			{"cookbooks", `{"authorId":1,"title":"A","category":"soup","skuIds":[9]}`, "skuIds"},
			{"cookbooks", `{"authorId":1,"title":"A","category":"soup","coverUrl":"a.png"}`, "coverUrl"},
		} {
			var file strings.Builder
			for i := range goodLines {
				fmt.Fprintf(&file, good[c.kind]+"\n", i)
			}
			assert.Regexp(t, fmt.Sprintf("line %d: .*%s", goodLines+2, c.reason), s.importText(c.kind, file.String()+"\n"+c.line).fails())
		}
		assert.Equal(t, before, s.exports())
	})
}

func (s site) importFile(kind, name, content string, flags ...string) *process {
	file := filepath.Join(s.t.TempDir(), name)
	require.NoError(s.t, os.WriteFile(file, []byte(content), 0o600))
	return s.larder(append([]string{"import", kind, file}, flags...)...)
}

func TestImportSpreadsheetBesideServers(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		servers := []client{s.serve()}
		if !s.engines.Embedded() {
			servers = append(servers, s.serve())
		}
		shows := func(want string) {
			t.Helper()
			for _, guest := range slices.Repeat(servers, 3) { // The third answer is a kept one.
				assert.Equal(t, want, guest.query(`{ skuByCode(code: "soy") { title price { amount } stock { available } } skus(tag: "sauce") { nodes { code } } }`).
					row("skuByCode.title", "skuByCode.price.amount", "skuByCode.stock.available", "skus.nodes.code"))
			}
		}
		shows("null null null []")

		const german = "\uFEFFSpring prices;;\r\n\r\nCode;Title;Price;Tags;Stock;On Sale\r\nSOY;Soy sauce;1.016,80;soy, sauce;500;WAHR\r\n;;;;;\r\n"
		assert.Contains(t, s.importFile("skus", "Products.CSV", german, "--dry-run").succeeds(), "1 to create, 0 to update, 0 unchanged")
		assert.Contains(t, s.importFile("skus", "a.csv", german+"OIL;Oil;1,234").fails(), `a.csv: line 6: price "1,234" is ambiguous`)
		shows("null null null []")
		assert.Contains(t, s.importFile("skus", "a.csv", german).succeeds(), "1 created")
		shows(`Soy sauce 1016.80 500 ["SOY"]`)

		const chinese = "code,title,price,stock,onSale\r\nsoy,\xbd\xb4\xd3\xcd,\xa3\xa418,1,\xb7\xf1\r\n"
		assert.Regexp(t, "line 2: is not UTF-8.*--encoding gbk", s.importFile("skus", "a.csv", chinese).fails())
		assert.Contains(t, s.importFile("skus", "a.csv", chinese, "--encoding", "chinese-excel").fails(), "is not an encoding")
		assert.Contains(t, s.importFile("skus", "a.csv", chinese, "--encoding", "GBK").succeeds(), "1 updated")
		shows("酱油 18.00 500 []")
	})
}

func TestDryRunOfJSONLines(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	for _, kind := range kinds {
		before := s.larder("export", kind).succeeds()
		assert.Regexp(t, `[23] to create, 0 to update`, s.importFile(kind, "a.jsonl", sampleFiles[kind], "--dry-run").succeeds())
		assert.Regexp(t, `line [34]: `, s.importFile(kind, "a.jsonl", sampleFiles[kind]+"\n{", "--dry-run").fails())
		assert.Equal(t, before, s.larder("export", kind).succeeds())
		s.importText(kind, sampleFiles[kind]).succeeds()
	}
	assert.Contains(t, s.importFile("authors", "a.csv", "handle,name\n").fails(), "only skus can be imported from CSV")
}
