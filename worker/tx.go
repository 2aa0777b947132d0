package worker

import (
	"context"
	"maps"
	"slices"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/outbox"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/history"
	"github.com/larder/larder/internal/tracing"
)

// Bulk is the subject of a write to many rows, such as a batch of an import.
// Whatever follows one subject follows these too.
const Bulk = "*"

const (
	// A write that was acknowledged has invalidated for those before it, so
	// only an unbroken run of stalled ones matters.
	stalledWrites = 16
	// A bulk write takes over only so many others.
	stalledWritesOfAny = 1000
	// A row must fit in a packet together with the rest of its batch. MariaDB's default limit is 16 MiB.
	maxKeyBytesPerRow = 2 << 20
)

// Tx is a write in progress. It must not touch Redis or the broker.
type Tx struct {
	*ent.Client
	changed, seen []cache.Key
	subject       string
	cache         *cache.Cache
	issued        history.Marks
	revoked       []string
}

// Changed names keys whose values this transaction changes.
// Once it has named [cache.All], no other is worth storing.
func (tx *Tx) Changed(keys ...cache.Key) {
	switch {
	case slices.Contains(keys, cache.All):
		tx.changed = []cache.Key{cache.All}
	case len(tx.changed) == 0 || tx.changed[0] != cache.All:
		tx.changed = append(tx.changed, keys...)
	}
}

// Saw names keys that the outcome rests on, to be invalidated even if this
// turns out a retry, a no-op or a refusal. The write that it saw may have
// committed and then stalled, and our caller must not go on to read what came
// before that.
func (tx *Tx) Saw(keys ...cache.Key) { tx.seen = append(tx.seen, keys...) }

// RecordIssued names counters that this transaction advances, so that a restore does not issue their values again.
func (tx *Tx) RecordIssued(marks history.Marks) {
	if tx.issued == nil {
		tx.issued = history.Marks{}
	}
	maps.Copy(tx.issued, marks)
}

// RecordRevoked names tokens that this transaction deletes, so that a restore does not bring them back.
func (tx *Tx) RecordRevoked(hashes ...string) { tx.revoked = append(tx.revoked, hashes...) }

// About names the subject for a later [Tx.Follows], in a write that creates it.
func (tx *Tx) About(subject string) { tx.subject = subject }

// Follows is [Tx.Saw] for keys that the rows no longer tell, such as those of
// a list that a cookbook has left. It takes over the keys of earlier writes to
// the same subject that may have stalled. Call it after locking the subject.
func (tx *Tx) Follows(ctx context.Context, subject string) error {
	tx.About(subject)
	return tx.takeOver(ctx, stalledWrites, outbox.SubjectIn(subject, Bulk))
}

// FollowsEach makes this a [Bulk] write, and follows every single subject.
func (tx *Tx) FollowsEach(ctx context.Context) error {
	tx.About(Bulk)
	return tx.takeOver(ctx, stalledWritesOfAny, outbox.SubjectNotIn("", Bulk))
}

func (tx *Tx) takeOver(ctx context.Context, limit int, which predicate.Outbox) error {
	if tx.cache.IsOff() {
		return nil
	}
	unswept := outbox.Or(outbox.Batch(unbatched), outbox.BatchGT(tx.cache.Swept()))
	// Only ids are sorted: MySQL carries a JSON column through its sort buffer, and fails if it does not fit.
	ids, err := tx.Outbox.Query().Where(which, unswept).Order(ent.Desc(outbox.FieldCreatedAt)).Limit(limit).IDs(ctx)
	if err != nil || len(ids) == 0 {
		return err
	}
	rows, err := readOutboxRows(ctx, tx.Outbox.Query().Where(outbox.IDIn(ids...)))
	for _, row := range rows {
		tx.Saw(row.Keys...)
	}
	return err
}

func (tx *Tx) insertOutboxRow(ctx context.Context) error {
	tx.changed = distinct(tx.changed)
	keyBytes := 0
	for _, key := range tx.changed {
		keyBytes += len(key)
	}
	if keyBytes > maxKeyBytesPerRow {
		tx.Changed(cache.All)
	}
	row, err := tx.Outbox.Create().SetCacheKeys(tx.changed).SetSubject(tx.subject).SetTrace(tracing.Parent(ctx)).
		SetBatch(unbatched).SetCreatedAt(clock.Now(ctx)).Save(ctx)
	if err == nil {
		tx.RecordIssued(history.Marks{outbox.Table: row.ID})
	}
	return err
}
