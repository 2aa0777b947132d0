package transfer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const byteOrderMark = "\uFEFF"

// Encoding is how a file's bytes stand for text. The zero value is UTF-8.
type Encoding struct {
	name    string
	charset encoding.Encoding
}

// UnmarshalText accepts the names that browsers do.
func (e *Encoding) UnmarshalText(name []byte) error {
	switch charset, err := htmlindex.Get(string(name)); {
	case err != nil || charset == encoding.Replacement:
		return fmt.Errorf("%q is not an encoding such as utf-8, gbk, big5, shift_jis or windows-1252", name)
	case charset == unicode.UTF8:
		*e = Encoding{}
	default:
		*e = Encoding{string(name), charset}
	}
	return nil
}

// text is a file as UTF-8, with no byte-order mark and with LF line ends.
type text struct {
	io.Reader
	from Encoding
}

// open lets a byte-order mark overrule the encoding.
func (e Encoding) open(r io.Reader) (text, error) {
	file := bufio.NewReader(r)
	start, err := file.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return text{}, err
	}
	switch start := string(start); {
	case start == "PK\x03\x04" || start == "\xD0\xCF\x11\xE0":
		return text{}, errors.New("is a workbook or an archive, not text; save the sheet as CSV")
	case strings.HasPrefix(start, "\xFF\xFE") || strings.HasPrefix(start, "\xFE\xFF"):
		e = Encoding{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)}
	case strings.HasPrefix(start, byteOrderMark):
		e = Encoding{}
		_, _ = file.Discard(len(byteOrderMark)) // It is in the buffer.
	}
	if r = file; e.charset != nil {
		r = e.charset.NewDecoder().Reader(file)
	}
	return text{transform.NewReader(r, lineEnds{}), e}, nil
}

// check reports whether a piece of the file was in another encoding.
func (t text) check(piece []byte) error {
	switch {
	case t.from.charset == nil && (!utf8.Valid(piece) || bytes.IndexByte(piece, 0) >= 0):
		return errors.New("is not UTF-8 text; save the file as UTF-8, or name its encoding, such as --encoding gbk or --encoding windows-1252")
	case t.from.charset != nil && bytes.ContainsAny(piece, "\uFFFD\x00"): // Decoders put U+FFFD for what they cannot read.
		return fmt.Errorf("is not %s text; save the file as UTF-8, or name another --encoding", t.from.name)
	}
	return nil
}

// lineEnds turns CRLF, and the lone CR of Excel's Macintosh format, into LF.
type lineEnds struct{ transform.NopResetter }

func (lineEnds) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		plain, _, foundCR := bytes.Cut(src[read:], []byte{'\r'})
		copied := copy(dst[written:], plain)
		written, read = written+copied, read+copied
		switch {
		case copied < len(plain) || (foundCR && written == len(dst)):
			return written, read, transform.ErrShortDst
		case !foundCR:
			return written, read, nil
		case read+1 == len(src) && !atEOF:
			return written, read, transform.ErrShortSrc
		}
		if read++; read == len(src) || src[read] != '\n' {
			dst[written] = '\n'
			written++
		}
	}
	return written, read, nil
}
