package transfer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"
)

// jsonLines yields the lines that are not blank. It ends at the first error.
func jsonLines[T any](file text) iter.Seq2[Line[T], error] {
	return func(yield func(Line[T], error) bool) {
		scanner := bufio.NewScanner(file)
		scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
		number := 1
		for ; scanner.Scan(); number++ {
			// Files that were joined have a mark at each seam.
			object := bytes.TrimSpace(bytes.TrimPrefix(scanner.Bytes(), []byte(byteOrderMark)))
			if len(object) == 0 {
				continue
			}
			line := Line[T]{Number: number, size: len(object)}
			err := file.check(object)
			if err != nil {
				err = line.Refuse("%v", err)
			} else {
				err = line.decode(object)
			}
			if !yield(line, err) || err != nil {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Line[T]{}, refuse(number, "is longer than %d MiB", maxLineBytes>>20))
		} else if err != nil {
			yield(Line[T]{}, err)
		}
	}
}

func (l *Line[T]) decode(object []byte) error {
	if object[0] != '{' {
		return l.Refuse("is not a JSON object; the file must have one object on each line")
	}
	decoder := json.NewDecoder(bytes.NewReader(object))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&l.Value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return l.Refuse("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return l.Refuse("ends before its object does; the file must have one whole object on each line")
	case err != nil:
		return l.Refuse("%s", strings.TrimPrefix(err.Error(), "json: "))
	case decoder.InputOffset() != int64(len(object)):
		return l.Refuse("has more text after its object")
	}
	return nil
}
