package transfer

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// formulaErrors are what a spreadsheet saves for a formula that failed.
var formulaErrors = []string{"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}

// table reads the rows below a header.
type table[T any] struct {
	*header[T]
	file   text
	reader *csv.Reader
	// allowance is renewed for each row, so that an open quote cannot draw the whole file into memory.
	allowance *io.LimitedReader
	last      int // the line that the last row read ends on
	// The first row's line and number of cells.
	firstLine, firstWidth int
}

// csvRows yields the rows that are not blank. It ends at the first error.
func csvRows[T any](file text, columns func() []Column[T]) iter.Seq2[Line[T], error] {
	return func(yield func(Line[T], error) bool) {
		t, err := openTable(file, columns)
		for err == nil {
			var line Line[T]
			if line, err = t.next(); err == nil && !yield(line, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Line[T]{}, err)
		}
	}
}

func openTable[T any](file text, columns func() []Column[T]) (*table[T], error) {
	if columns == nil {
		return nil, errors.New("only skus can be imported from CSV; this kind needs JSON Lines")
	}
	buffered := bufio.NewReaderSize(file, maxTopBytes)
	top, err := buffered.Peek(maxTopBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	h, err := findHeader(file, top, columns())
	if err != nil {
		return nil, err
	}
	if err := h.checkTitles(top[:h.offset]); err != nil {
		return nil, err
	}
	h.columns = match(h.names, columns()) // These have read no title.
	_, _ = buffered.Discard(h.offset)     // It is in the buffer.
	t := &table[T]{header: h, file: file, allowance: &io.LimitedReader{R: buffered}, last: h.line - 1}
	t.reader = newCSVReader(t.allowance, h.separator)
	_, _, err = t.readCells()
	return t, err
}

// checkTitles refuses data above the header, where sorting a whole sheet leaves some.
func (h *header[T]) checkTitles(titles []byte) error {
	for number := 1; len(titles) > 0; number++ {
		cells := trimmed(firstRow(titles, h.separator))
		filled := len(slices.DeleteFunc(slices.Clone(cells), isEmpty))
		if filled >= min(3, h.known()) && !isDatedTitle(cells) && h.read(new(T), cells) == nil {
			return refuse(number, "looks like data, but is above the header on line %d; move the header up, or delete this row", h.line)
		}
		_, titles, _ = bytes.Cut(titles, []byte("\n"))
	}
	return nil
}

// datedTitle is words and a year, a line for each cell.
var datedTitle = regexp.MustCompile(`^[^\d_-]+\n20[1-4]\d(\n\D*)?$`)

// isDatedTitle tells "Price list,Spring,2026" from a product: its only number is a year, and it starts with several words.
func isDatedTitle(cells []string) bool {
	row := strings.TrimSpace(strings.Join(cells, "\n"))
	first, _, _ := strings.Cut(row, "\n")
	return datedTitle.MatchString(row) && strings.Contains(first, " ")
}

// next returns io.EOF after the last row.
func (t *table[T]) next() (line Line[T], err error) {
	var cells []string
	for !slices.ContainsFunc(cells, isFilled) || t.isRepeatedIn(cells) {
		if line.Number, cells, err = t.readCells(); err != nil {
			return line, err
		}
	}
	for _, cell := range cells {
		if err := t.file.check([]byte(cell)); err != nil {
			return line, line.Refuse("%v", err)
		}
		line.size += len(cell)
	}
	if err := t.checkWidth(line.Number, cells); err != nil {
		return line, err
	}
	if err := t.read(&line.Value, cells); err != nil {
		return line, line.Refuse("%v", err)
	}
	return line, nil
}

// readCells returns the next row, trimmed, and the line that it starts on.
func (t *table[T]) readCells() (number int, cells []string, err error) {
	t.allowance.N = maxLineBytes
	cells, err = t.reader.Read()
	above := t.line - 1
	syntax, malformed := errors.AsType[*csv.ParseError](err)
	switch {
	case malformed && errors.Is(err, csv.ErrBareQuote):
		return 0, nil, refuse(above+syntax.Line, `has a quote inside a cell; put the cell in quotes and double the one inside, as in "12"" pan"`)
	case malformed:
		return 0, nil, refuse(above+syntax.StartLine, "has a cell that opens with a quote and does not end with one; a quote inside such a cell must be doubled")
	case t.allowance.N == 0:
		return 0, nil, refuse(t.last+1, "is longer than %d MiB", maxLineBytes>>20)
	case err != nil:
		return 0, nil, err
	}
	first, _ := t.reader.FieldPos(0)
	last, _ := t.reader.FieldPos(len(cells) - 1)
	t.last = above + last + strings.Count(cells[len(cells)-1], "\n")
	return above + first, trimmed(cells), nil
}

// checkWidth catches a separator in a cell with no quotes, which shifts the cells after it. Spare
// cells are taken for padding only if they are empty and every row has as many.
func (t *table[T]) checkWidth(number int, cells []string) error {
	if t.firstLine == 0 {
		t.firstLine, t.firstWidth = number, len(cells)
	}
	width, named := len(cells), len(t.names)
	switch {
	case width < t.firstWidth && t.firstWidth > named:
		number, width = t.firstLine, t.firstWidth
	case width <= named, width == t.firstWidth && !slices.ContainsFunc(cells[named:], isFilled):
		return nil
	}
	return refuse(number, "has %d cells, but the header has %d; a cell that contains %q must be in quotes", width, named, t.separator)
}

// isRepeatedIn reports whether a row is the header again, as in files that were joined.
func (h *header[T]) isRepeatedIn(cells []string) bool {
	return slices.EqualFunc(h.names, cells, func(name, cell string) bool {
		return strings.EqualFold(strings.TrimSpace(name), strings.TrimPrefix(cell, byteOrderMark))
	})
}

// read takes the cells that a short row lacks to be empty.
func (h *header[T]) read(value *T, cells []string) error {
	for i, column := range h.columns {
		var cell string
		if i < len(cells) {
			cell = cells[i]
		}
		switch {
		case column == nil && cell != "" && strings.TrimSpace(h.names[i]) == "":
			return fmt.Errorf("has %.40q in column %d, which has no name in the header", cell, i+1)
		case column == nil:
		case slices.Contains(formulaErrors, cell):
			return fmt.Errorf("%s %q is the error of a formula", column.Name, cell)
		default:
			if err := column.Read(value, cell); err != nil {
				return fmt.Errorf("%s %.40q %w", column.Name, cell, err)
			}
		}
	}
	return nil
}

func trimmed(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

func isEmpty(cell string) bool  { return cell == "" }
func isFilled(cell string) bool { return cell != "" }
