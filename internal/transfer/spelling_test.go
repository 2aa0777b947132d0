package transfer_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/larder/larder/internal/testkit"
)

type product struct {
	Code        string   `json:"code"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Tags        []string `json:"tags"`
	Price       string   `json:"price"`
	Stock       int      `json:"stock"`
	OnSale      bool     `json:"onSale"`
}

// merchant makes up catalogs, and ways to save them.
type merchant struct{ *rand.Rand }

func oneOf[T any](m merchant, choices ...T) T { return choices[m.IntN(len(choices))] }

func (m merchant) words() string {
	text := oneOf(m, "Soy", "香菇", `"Best"`, "code", "#1")
	for range m.IntN(4) {
		text += oneOf(m, " ", ", ", ";", "\t", "|", "\n", "\n\n") + oneOf(m, "price", "生抽 🍜", `12"`, "1,234", "crème")
	}
	return text
}

func (m merchant) catalog(size int) []product {
	catalog := make([]product, size)
	for i := range catalog {
		catalog[i] = product{
			Code: fmt.Sprint(oneOf(m, "SOY-", "00", "690123456789", "米"), i), Title: m.words(), Description: oneOf(m, "", m.words()),
			Tags:  []string{"soy", "dark sauce", "调味"}[:m.IntN(4)],
			Price: fmt.Sprintf("%d.%02d", m.IntN(1e8)>>m.IntN(28), m.IntN(100)), Stock: oneOf(m, 0, 7, 1200, 3_000_000), OnSale: m.IntN(2) == 0,
		}
	}
	return catalog
}

func grouped(digits, mark string) string {
	if len(digits) <= 3 {
		return digits
	}
	return grouped(digits[:len(digits)-3], mark) + mark + digits[len(digits)-3:]
}

// cells returns a header and the rows below it.
func (m merchant) cells(catalog []product) [][]string {
	marks := oneOf(m, [2]string{"", "."}, [2]string{"", ","}, [2]string{",", "."}, [2]string{".", ","}, [2]string{"\u202f", ","}, [2]string{"'", "."})
	price, tags := oneOf(m, "%s", "¥%s", "￥ %s", "%s元", "CNY %s", "CN¥%s"), oneOf(m, "|", ",", "; ", "，")
	truth := oneOf(m, [2]string{"true", "false"}, [2]string{"Yes", "No"}, [2]string{"TRUE", "FALSE"}, [2]string{"1", "0"}, [2]string{"是", "否"})

	rows := [][]string{{"code", "title", "description", "tags", "price", "stock", oneOf(m, "onSale", "On Sale", "on_sale", "On\nsale"), "# Supplier"}}
	for i, name := range rows[0] {
		rows[0][i] = oneOf(m, strings.ToUpper, strings.ToLower, strings.Clone)(name)
	}
	for _, p := range catalog {
		whole, fraction, _ := strings.Cut(p.Price, ".")
		rows = append(rows, []string{
			p.Code, p.Title, p.Description, strings.Join(p.Tags, tags), fmt.Sprintf(price, grouped(whole, marks[0])+marks[1]+fraction),
			grouped(strconv.Itoa(p.Stock), marks[0]), map[bool]string{true: truth[0], false: truth[1]}[p.OnSale], m.words(),
		})
	}
	return rows
}

func (m merchant) table(rows [][]string) string {
	separator, padding, quoteAll := oneOf(m, ",", ";", "\t"), oneOf(m, "", " ", "\u00a0"), m.IntN(3) == 0
	margin, spare := strings.Repeat(separator, m.IntN(2)), strings.Repeat(separator, m.IntN(3))
	order := m.Perm(len(rows[0]))

	var file strings.Builder
	file.WriteString(oneOf(m, "", "sep="+separator+"\n") + oneOf(m, "", "Price\n\n", "\"Spring, 2026\nprice list\""+separator+"Mei\n"))
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, from := range order {
			if cells[i] = padding + row[from] + padding; quoteAll || strings.ContainsAny(cells[i], separator+"\"\n") {
				cells[i] = `"` + strings.ReplaceAll(cells[i], `"`, `""`) + `"`
			}
		}
		file.WriteString(margin + strings.Join(cells, separator) + spare + "\n" + oneOf(m, "", "", "\n", " "+separator+separator+"\n"))
	}
	return strings.ReplaceAll(strings.TrimSuffix(file.String(), oneOf(m, "", "\n")), "\n", oneOf(m, "\n", "\r\n", "\r"))
}

func TestEverySpellingOfACatalogGivesTheSameProducts(t *testing.T) {
	type charset struct {
		encoding.Encoding
		flag string
	}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			m := merchant{rand.New(rand.NewPCG(seed, 0))}
			size := 8
			if seed == 0 {
				size = 1100 // Several batches, and more than is searched for the header.
			}
			catalog := m.catalog(size)
			clean, spelt := testkit.Embedded(t).Shop(t), testkit.Embedded(t).Shop(t)
			var lines strings.Builder
			for _, p := range catalog {
				require.NoError(t, json.NewEncoder(&lines).Encode(p))
			}
			_, err := load(t, clean, "skus", lines.String())
			require.NoError(t, err)

			table := m.table(m.cells(catalog))
			saved := oneOf(m, charset{unicode.UTF8, "utf-8"}, charset{unicode.UTF8BOM, "utf-8"}, charset{unicode.UTF8BOM, "gbk"},
				charset{unicode.UTF16(oneOf(m, unicode.LittleEndian, unicode.BigEndian), unicode.UseBOM), "utf-8"}, charset{simplifiedchinese.GB18030, "gb18030"})
			file, err := saved.NewEncoder().String(table)
			require.NoError(t, err)
			pieces := oneOf(m, iotest.OneByteReader, iotest.DataErrReader)
			_, err = csvIn(t, spelt, saved.flag).Import(t.Context(), spelt.DB, spelt.Outbox, func(string) (io.Reader, error) {
				return pieces(strings.NewReader(file)), nil
			})
			require.NoError(t, err, "%.2000q", table)
			require.Equal(t, products(t, clean), products(t, spelt), "%.2000q", table)
		})
	}
}
