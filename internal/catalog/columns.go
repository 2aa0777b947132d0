package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"golang.org/x/text/width"

	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/transfer"
)

const tagSeparators = "|,;\n｜，；、"

var (
	// A spreadsheet saves what it shows, and shows a long barcode as 6.90123E+12.
	roundedNumber = regexp.MustCompile(`^\d([.,]\d+)?[eE]\+\d+$`)

	// Spreadsheets write TRUE and FALSE in their own language.
	yes = []string{"true", "yes", "y", "1", "是", "wahr", "vrai", "verdadero"}
	no  = []string{"false", "no", "n", "0", "否", "falsch", "faux", "falso"}
)

// columns are those of one products CSV.
func (c *Catalog) columns() []transfer.Column[line] {
	marks := marks{decimal: map[byte]bool{}, thousands: map[byte]error{}}
	return []transfer.Column[line]{
		{Name: "code", Read: (*line).readCode},
		{Name: "title", Read: func(l *line, cell string) error {
			l.Title = graphql.OmittableOf(&cell)
			return nil
		}},
		{Name: "price", Read: func(l *line, cell string) error {
			price, err := c.Currency.ReadPrice(cell)
			if err != nil {
				return err
			}
			l.Price = graphql.OmittableOf(&price)
			return marks.notePrice(cell, price)
		}},
		{Name: "description", Read: func(l *line, cell string) error {
			l.Description = graphql.OmittableOf(&cell)
			return nil
		}},
		{Name: "tags", Read: (*line).readTags},
		{Name: "stock", Read: marks.readStock},
		{Name: "onSale", Read: (*line).readOnSale},
		{Name: "purchaseLimit", Read: marks.readPurchaseLimit},
	}
}

func (l *line) readCode(cell string) error {
	switch l.Code = cell; {
	case roundedNumber.MatchString(cell):
		return errors.New("is a number that the spreadsheet has rounded; format the column as text and enter the codes again")
	case strings.HasPrefix(cell, "="):
		return errors.New("is a formula; save its value instead")
	}
	return nil
}

func (l *line) readTags(cell string) error {
	tags := []string{}
	for tag := range strings.FieldsFuncSeq(cell, func(r rune) bool { return strings.ContainsRune(tagSeparators, r) }) {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	l.Tags = graphql.OmittableOf(tags)
	return nil
}

// marks is what a file has used points and commas for so far.
type marks struct {
	decimal map[byte]bool // in prices
	// thousands are those that a count was read by, with what to say if a price then contradicts it.
	thousands map[byte]error
}

func (m marks) notePrice(cell string, price money.Decimal) error {
	_, fraction, _ := strings.Cut(string(price), ".")
	cell = width.Fold.String(cell)
	at := strings.LastIndex(cell, fraction)
	if fraction == "" || at < 1 {
		return nil
	}
	m.decimal[cell[at-1]] = true
	return m.thousands[cell[at-1]]
}

func (m marks) readStock(l *line, cell string) (err error) {
	if cell != "" {
		l.Stock, err = m.parseCount("stock", cell, 0)
	}
	return err
}

func (m marks) readPurchaseLimit(l *line, cell string) error {
	if cell == "" {
		l.PurchaseLimit = graphql.OmittableOf[*int](nil)
		return nil
	}
	limit, err := m.parseCount("purchaseLimit", cell, 1)
	l.PurchaseLimit = graphql.OmittableOf(&limit)
	return err
}

// parseCount takes "1,200" for 1200, since only that reading is whole, and
// "1,000" for 1000 unless the file's prices have a decimal comma. columnName and minimum are for error messages.
func (m marks) parseCount(columnName, cell string, minimum int) (int, error) {
	var counts []int
	for _, reading := range money.Readings(cell) {
		whole, fraction, _ := strings.Cut(string(reading), ".")
		if count, err := strconv.Atoi(whole); err == nil && strings.Trim(fraction, "0") == "" {
			counts = append(counts, count)
		}
	}
	switch len(counts) {
	case 0:
		return 0, fmt.Errorf("must be a whole number from %d to %d", minimum, stock.MaxUnits)
	case 1:
		return counts[0], nil
	}
	cell = width.Fold.String(cell)
	mark := cell[strings.IndexAny(cell, ".,")] // Nothing else gives two readings.
	ambiguous := fmt.Errorf("is ambiguous: write %d or %d", counts[0], counts[1])
	if m.decimal[mark] {
		return 0, ambiguous
	}
	m.thousands[mark] = fmt.Errorf("has the decimal mark %q, so the earlier %s %q %w", mark, columnName, cell, ambiguous)
	return slices.Max(counts), nil
}

func (l *line) readOnSale(cell string) error {
	switch word := strings.ToLower(cell); {
	case slices.Contains(yes, word):
		l.OnSale = graphql.OmittableOf(new(true))
	case slices.Contains(no, word):
		l.OnSale = graphql.OmittableOf(new(false))
	case word != "":
		return errors.New("must be yes or no, true or false, or 1 or 0")
	}
	return nil
}
