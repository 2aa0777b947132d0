package lists

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
)

const cursorBytes = 8 + 8 + 2

// Cursor returns an item's place in the list as URL-safe text. A checksum ties
// it to the list, so that a damaged or misplaced cursor is an error and not a
// page from somewhere unexpected.
func (n Name) Cursor(item Item) string {
	raw := binary.BigEndian.AppendUint64(make([]byte, 0, cursorBytes), uint64(item.At))
	raw = binary.BigEndian.AppendUint64(raw, uint64(item.ID))
	sum := crc32.Update(crc32.ChecksumIEEE([]byte(n)), crc32.IEEETable, raw)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint16(raw, uint16(sum)))
}

func (n Name) parseCursor(cursor string) (Item, error) {
	if raw, err := base64.RawURLEncoding.DecodeString(cursor); err == nil && len(raw) == cursorBytes {
		item := Item{clock.Instant(binary.BigEndian.Uint64(raw)), int64(binary.BigEndian.Uint64(raw[8:]))}
		if n.Cursor(item) == cursor {
			return item, nil
		}
	}
	return Item{}, fault.New(fault.BadUserInput, "`after` is not a cursor of this list. Pass an `endCursor` or an edge's `cursor` unchanged.")
}
