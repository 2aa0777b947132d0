package transfer_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/internal/transfer"
)

func sourceOf(file string) transfer.Source {
	return func(string) (io.Reader, error) { return strings.NewReader(file), nil }
}

func csvIn(t testing.TB, s *shop.Shop, encoding string) transfer.Format {
	syntax := transfer.Syntax{CSV: true}
	require.NoError(t, syntax.Encoding.UnmarshalText([]byte(encoding)))
	return s.Format("skus").Reading(syntax)
}

func loadCSV(t *testing.T, s *shop.Shop, file string) (transfer.Counts, error) {
	return csvIn(t, s, "utf-8").Import(t.Context(), s.DB, s.Outbox, sourceOf(file))
}

// products is an export without the times of the import.
func products(t *testing.T, s *shop.Shop) string {
	return regexp.MustCompile(`,"createdAt":"[^"]*"`).ReplaceAllString(export(t, s, "skus"), "")
}

const goodTop = "code,title,price,stock,onSale\nA,Rice,1,,\n"

// badTables has the start of each file's message.
var badTables = map[string]string{
	"":                                    "is empty",
	"PK\x03\x04":                          "is a workbook",
	"A,Rice,1\n":                          "line 1: no header was found",
	"c\x00o\x00d\x00e\x00":                "line 1: is not UTF-8",
	"code\nA\n":                           "line 1: the header has only the column code",
	"Spring\ntitle;price\n":               "line 2: the header has no column code",
	"code,title,pirce\n":                  `line 1: the column "pirce" is unknown`,
	"sku,name,price\n":                    `line 1: the column "sku" is unknown`,
	"code,title,price,PRICE\n":            "line 1: the header has the column price twice",
	"A,Rice,1\ncode,title,price\nB,Oil,2": "line 1: looks like data, but is above the header on line 2",
	"code,title\nA,Rice\n":                `line 2: no product has the code "A"`,
	"code,title,price,\nA,Rice,16,80\n":   `line 2: has "80" in column 4, which has no name`,
	"code,title,price\nA,Rice,16,80\n":    "line 2: has 4 cells, but the header has 3",
	"code,title,price,stock\nA,X,16,80,\nB,Y,1,": "line 2: has 5 cells, but the header has 4",
	"sep=;\r\rcode;title;price\rA;B;1,234":       `line 4: price "1,234" is ambiguous`,

	goodTop + "B,Oil,16,1,,":                     "line 3: has 6 cells",
	goodTop + "B,Oil":                            `line 3: price "" must be an amount of CNY`,
	goodTop + "B,Oil,1.234":                      `line 3: price "1.234" is ambiguous`,
	goodTop + "B,Oil,$5":                         `line 3: price "$5" must be an amount of CNY`,
	goodTop + "B,Oil,1.23E+05":                   `line 3: price "1.23E+05" must be an amount`,
	goodTop + "B,Oil,0.125":                      "line 3: price must have at most 2 decimal places",
	goodTop + "B,Oil,-1":                         "line 3: price must not be negative",
	goodTop + "B,#N/A,1":                         `line 3: title "#N/A" is the error of a formula`,
	goodTop + "B,Oil,1,2.5":                      `line 3: stock "2.5" must be a whole number`,
	goodTop + "B,Oil,1,-2":                       "line 3: stock must be from 0",
	goodTop + `B,Oil,"1,50","1,000"`:             `line 3: stock "1,000" is ambiguous: write 1000 or 1`,
	goodTop + "B,Oil,1,1.000\nC,Salt,2.50":       `line 4: price "2.50" has the decimal mark '.', so the earlier stock "1.000" is ambiguous`,
	"TV,Television,2026\n" + goodTop:             "line 1: looks like data",
	"wok,Wok,2026\n" + goodTop:                   "line 1: looks like data",
	"Wok 1,Wok,2026\n" + goodTop:                 "line 1: looks like data",
	goodTop + "B,Oil,1,1,soon":                   `line 3: onSale "soon" must be yes or no`,
	goodTop + "6.90123E+12,Oil,1":                `line 3: code "6.90123E+12" is a number that the spreadsheet has rounded`,
	goodTop + `"=""007""",Oil,1`:                 `line 3: code "=\"007\"" is a formula`,
	goodTop + ",Total,1":                         "line 3: code must be",
	goodTop + "B,\"Two\nlines\",1\n\n a ,Twin,1": "line 6: has the same code as line 2",
	goodTop + `B,12" pan,1`:                      "line 3: has a quote inside a cell",
	goodTop + "B,\"Oil,1\nC,Salt,1\n":            "line 3: has a cell that opens with a quote",
	goodTop + "B,\xbd\xb4\xd3\xcd,1":             "line 3: is not UTF-8 text; save the file as UTF-8, or name its encoding",
	"\xff\xfec\x00\n\x00\x00\xd8\n\x00\n\x00":    "line 2: is not UTF-16 text",
}

func TestBadTableIsNamedAndNothingChanges(t *testing.T) {
	s := testkit.Embedded(t).Shop(t)
	refused := func(file, complaint string) {
		_, err := loadCSV(t, s, file)
		if assert.Error(t, err, "%.80q", file) {
			assert.Regexp(t, "^"+regexp.QuoteMeta(complaint), err.Error())
		}
	}
	for file, complaint := range badTables {
		refused(file, complaint)
	}
	refused(goodTop+"B,"+strings.Repeat("x", 3<<20), "line 3: is longer than 2 MiB")
	refused(goodTop+"B,\"Oil,1\n"+strings.Repeat("C,Salt,1\n", 1<<20), "line 3: has a cell that opens with a quote")
	require.Empty(t, export(t, s, "skus"))
}

func TestEmptyCellClearsAndMissingColumnKeeps(t *testing.T) {
	s := testkit.Embedded(t).Shop(t)
	_, err := load(t, s, "skus", `{"code":"A","title":"Rice","description":"Long","tags":["rice"],"price":1,"stock":5,"onSale":false,"promotion":{"buy":2,"free":1}}`)
	require.NoError(t, err)
	want := products(t, s)
	for _, step := range []struct {
		file    string
		changes []string
	}{
		{"code,price\na,2", []string{`"1.00"`, `"2.00"`}},
		{"code,description,tags,stock,onSale\nA,,,99,", []string{`"Long"`, `""`, `["rice"]`, `[]`}},
	} {
		counts, err := loadCSV(t, s, step.file)
		require.NoError(t, err)
		require.Equal(t, transfer.Counts{Updated: 1}, counts)
		want = strings.NewReplacer(step.changes...).Replace(want)
		require.Equal(t, want, products(t, s))
	}
}

func TestThousandsInStockAndDatedTitlesAreRead(t *testing.T) {
	s := testkit.Embedded(t).Shop(t)
	for _, file := range []string{
		"code,title,price,stock\nA,Rice,16.80,\"1,000\"",
		"code;title;stock;price\nB;Rice;1.000;1.016,80",
		"code,title,price,stock\nC,Rice,16,1.000",
		"Price list,Spring,2026\ncode,title,price,stock\nD,Rice,16,1000",
	} {
		counts, err := loadCSV(t, s, file)
		require.NoError(t, err, file)
		require.Equal(t, transfer.Counts{Created: 1}, counts)
	}
	assert.Equal(t, 4, strings.Count(export(t, s, "skus"), `"stock":1000`))
}

func TestWrongEncodingIsNamed(t *testing.T) {
	s := testkit.Embedded(t).Shop(t)
	_, err := csvIn(t, s, "gbk").Check(t.Context(), s.DB, sourceOf(goodTop+"B,Caf\xe9,1"))
	require.ErrorContains(t, err, "line 3: is not gbk text")
	require.ErrorContains(t, new(transfer.Encoding).UnmarshalText([]byte("ansi")), `"ansi" is not an encoding`)
}

// FuzzTable checks that any bytes are either read, or refused with a line that the file has.
func FuzzTable(f *testing.F) {
	for file := range badTables {
		f.Add(file, false)
	}
	f.Add("\uFEFFsep=;\r\nSpring;;\r\n\r\nCode;Title;Price;On sale;#\r\nA;\"Two\r\nlines\";1.234,50 元;是;x\r\n;;\r\n", false)
	f.Add("code\ttitle\tprice\ttags\nA\t\xbd\xb4\xd3\xcd\t1\ta|b\n", true)
	s := testkit.Embedded(f).Shop(f)
	f.Fuzz(func(t *testing.T, file string, gbk bool) {
		encoding := map[bool]string{false: "utf-8", true: "gbk"}[gbk]
		counts, err := csvIn(t, s, encoding).Check(t.Context(), s.DB, sourceOf(file))
		lineEnds := strings.Count(file, "\n") + strings.Count(file, "\r")
		if err == nil {
			require.LessOrEqual(t, counts.Created, lineEnds)
		} else if message := err.Error(); !strings.HasPrefix(message, "is ") {
			var line int
			_, err := fmt.Sscanf(message, "line %d:", &line)
			require.NoError(t, err, message)
			require.True(t, line >= 1 && line <= lineEnds+1, message)
		}
	})
}
