package transfer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

const (
	// The header is looked for in this much of a file.
	maxTopBytes = 64 << 10
	maxTopLines = 100

	separators = ",;\t|"
	// A column whose name starts with this is the merchant's own, and is not read.
	notePrefix = "#"
)

// Column is one that a CSV file may have.
type Column[T any] struct {
	Name string
	// Read puts a trimmed cell, which may be empty, in a line. Its error
	// continues a sentence that starts with the column's name and the cell.
	Read func(line *T, cell string) error
}

// header is the row that names a table's columns.
type header[T any] struct {
	line      int
	offset    int // of its first byte
	separator rune
	names     []string
	columns   []*Column[T] // for each name; nil if it is not known
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // It would swallow the tabs of empty cells.
	return reader
}

// firstRow returns nil if the text does not start with a well-formed row.
func firstRow(text []byte, separator rune) []string {
	if bytes.HasPrefix(text, []byte("\n")) {
		return nil
	}
	cells, err := newCSVReader(bytes.NewReader(text), separator).Read()
	if err != nil {
		return nil
	}
	return cells
}

// findHeader returns the first row that names two columns, with the separator
// that makes it do so. That passes over titles, and Excel's "sep=;" too.
func findHeader[T any](file text, top []byte, columns []Column[T]) (*header[T], error) {
	var nearest *header[T]
	number, offset := 0, 0
	for line := range bytes.Lines(top) {
		if number++; number > maxTopLines {
			break
		}
		if err := file.check(line); err != nil && offset+len(line) < maxTopBytes { // The last may be cut inside a character.
			return nil, refuse(number, "%v", err)
		}
		var best *header[T]
		for _, separator := range separators {
			h := &header[T]{line: number, offset: offset, separator: separator, names: firstRow(top[offset:], separator)}
			if h.columns = match(h.names, columns); h.known() > best.known() {
				best = h
			}
		}
		if best.known() >= 2 {
			return best, best.check(columns)
		}
		if nearest == nil {
			nearest = best
		}
		offset += len(line)
	}
	if nearest != nil {
		if err := nearest.check(columns); err != nil {
			return nil, err
		}
		return nil, refuse(nearest.line, "the header has only the column %s; the columns are %s", columns[0].Name, listed(columns))
	}
	if len(bytes.TrimSpace(top)) == 0 {
		return nil, errors.New("is empty")
	}
	return nil, refuse(1, "no header was found; start the file with a row that names its columns, from %s", listed(columns))
}

func match[T any](names []string, columns []Column[T]) []*Column[T] {
	matched := make([]*Column[T], len(names))
	for i, name := range names {
		name = strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || r == '_' || r == '-' {
				return -1
			}
			return r
		}, width.Fold.String(name))
		if at := slices.IndexFunc(columns, func(c Column[T]) bool { return strings.EqualFold(c.Name, name) }); at >= 0 {
			matched[i] = &columns[at]
		}
	}
	return matched
}

func (h *header[T]) known() (count int) {
	if h == nil {
		return 0
	}
	for _, column := range h.columns {
		if column != nil {
			count++
		}
	}
	return count
}

// check refuses an unknown column, since passing over a misspelt one would lose its cells.
func (h *header[T]) check(columns []Column[T]) error {
	for i, column := range h.columns {
		name := strings.TrimSpace(h.names[i])
		switch {
		case column == nil && name != "" && !strings.HasPrefix(name, notePrefix):
			return refuse(h.line, "the column %.40q is unknown; the columns are %s, and one whose name starts with %s is left out", name, listed(columns), notePrefix)
		case column != nil && slices.Contains(h.columns[:i], column):
			return refuse(h.line, "the header has the column %s twice", column.Name)
		}
	}
	if !slices.Contains(h.columns, &columns[0]) {
		return refuse(h.line, "the header has no column %s", columns[0].Name)
	}
	return nil
}

func listed[T any](columns []Column[T]) string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	return strings.Join(names, ", ")
}
