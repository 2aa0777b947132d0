package feeds

import (
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/lists"
)

// origin is what a walk began with, which fixes its order.
type origin struct {
	accountID int64
	snapshots [sourceCount]int64 // by source, or 0 for none
	// marked is how many of the newer marks there were.
	marked int64
}

// place is how far a walk has come. The zero value is its start.
type place struct {
	stage int64
	// passed is how many of a snapshot's items are behind it.
	passed int64
	// Item has the cookbook's id and, among the latest cookbooks, its creation time.
	Item lists.Item
}

type cursor struct {
	origin
	place
	// anchor is part of the released format, where it is any item at or before Item. It is not used.
	anchor lists.Item
}

// numbers returns what a cursor's text holds.
func (c *cursor) numbers() [11]*int64 {
	return [...]*int64{
		&c.snapshots[recommended], &c.snapshots[ranked], &c.snapshots[olderMarks], &c.snapshots[newerMarks], &c.marked,
		&c.stage, &c.passed, (*int64)(&c.Item.At), &c.Item.ID, (*int64)(&c.anchor.At), &c.anchor.ID,
	}
}

// String returns URL-safe text. A checksum ties it to the account, so that a
// damaged or misplaced cursor is an error and not a page from somewhere unexpected.
func (c *cursor) String() string {
	raw := make([]byte, 0, 64)
	for _, n := range c.numbers() {
		raw = binary.AppendVarint(raw, *n)
	}
	sum := crc32.Update(uint32(c.accountID), crc32.IEEETable, raw)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(raw, sum))
}

func parseCursor(text string, accountID int64) (cursor, error) {
	c := cursor{origin: origin{accountID: accountID}}
	const longest = 160
	raw, err := base64.RawURLEncoding.DecodeString(text[:min(len(text), longest)])
	if numbers, fields := unpack(raw), c.numbers(); err == nil && len(numbers) >= len(fields) {
		for i, field := range fields {
			*field = numbers[i]
		}
		if min(c.marked, c.stage, c.passed) >= 0 && c.stage < int64(len(stages)) && c.String() == text {
			return c, nil
		}
	}
	return c, fault.New(fault.BadUserInput, "`after` is not a cursor of this feed. Pass an `endCursor` or an edge's `cursor` unchanged, as the same caller.")
}

func expired() error {
	return fault.New(fault.BadUserInput, "`after` has expired. Start the feed again, without it.")
}
