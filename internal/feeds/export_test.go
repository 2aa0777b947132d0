package feeds

import (
	"context"

	"github.com/larder/larder/internal/lists"
)

const (
	BufferLimit       = bufferLimit
	HalfLife          = halfLife
	MarksPerSnapshot  = marksPerSnapshot
	PublishInterval   = publishInterval
	RankingQuery      = rankingQuery
	RememberedViewers = rememberedViewers
	SnapshotLifetime  = snapshotLifetime
)

var Pack = pack

// Reissue gives a cursor another account's checksum, as a client could.
func Reissue(text string, from, to int64) (string, error) {
	c, err := parseCursor(text, from)
	c.accountID = to
	return c.String(), err
}

// ForgeCursor returns a guest's cursor among the latest cookbooks, with a valid checksum.
func ForgeCursor(item, anchor lists.Item, markCount int64) string {
	const latestStage = 2
	return (&cursor{origin{marked: markCount}, place{stage: latestStage, Item: item}, anchor}).String()
}

// LoadCurrent is the query that concurrent first pages share.
func (f *Feeds) LoadCurrent(ctx context.Context, accountIDs ...int64) error {
	_, err := f.loadCurrent(ctx, accountIDs)
	return err
}
