package lists

import (
	"fmt"
	"strings"
)

// address is the cache id of a chunk: one of the numbered chunks or, if keys is
// not zero, the chunk of a key range.
type address struct {
	list    Name
	version int64
	// index is a numbered chunk's index from the oldest item, or a key range's epoch.
	index int
	keys  keyRange
}

const (
	numberedFormat = "%d/%d"
	keyRangeFormat = numberedFormat + "/%d:%d/%d:%d"
)

func (a address) isNumbered() bool { return a.keys == keyRange{} }

func (a address) String() string {
	if a.isNumbered() {
		return fmt.Sprintf(numberedFormat+"@%s", a.version, a.index, a.list)
	}
	return fmt.Sprintf(keyRangeFormat+"@%s", a.version, a.index, a.keys.low.At, a.keys.low.ID, a.keys.high.At, a.keys.high.ID, a.list)
}

func parseAddress(text string) (address, error) {
	numbers, list, _ := strings.Cut(text, "@")
	a := address{list: Name(list)}
	// A numbered chunk's text ends after two fields, so only the round trip can validate it.
	_, _ = fmt.Sscanf(numbers, keyRangeFormat, &a.version, &a.index, &a.keys.low.At, &a.keys.low.ID, &a.keys.high.At, &a.keys.high.ID)
	if a.String() != text {
		return address{}, fmt.Errorf("%q is not the address of a chunk", text)
	}
	return a, nil
}
