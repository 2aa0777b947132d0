package cache_test

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func auditing(o *cache.Options) { o.AuditInterval = 2 * time.Millisecond }

// awaitAudits keeps reading a row until so many more audits have ended.
func (p *process) awaitAudits(id, audits int64) {
	begun := p.cache.Report().Audited + audits + 1
	eventually(p.t, func() bool { p.read(id); return p.cache.Report().Audited >= begun })
}

func TestAuditRepairsARowChangedByHand(t *testing.T) {
	edits := map[string]struct {
		before, after string
	}{"changed": {"old", "new"}, "inserted": {"", "new"}, "deleted": {"old", ""}}
	for name, edit := range edits {
		t.Run(name, func(t *testing.T) {
			onEachRedis(t, func(t *testing.T, w *world) {
				set := func(value string) {
					if w.editByHand(1, value); value == "" {
						w.rows.Delete(int64(1))
					}
				}
				set(edit.before)
				p, other := w.healing(auditing), w.healing()
				other.read(1)
				p.awaitAudits(1, 1)
				require.Zero(t, p.cache.Report().Repaired)

				set(edit.after)
				eventually(t, func() bool { p.read(1); return p.cache.Report().Repaired == 1 })

				require.Equal(t, edit.after, p.read(1))
				require.Equal(t, edit.after, other.read(1))
			})
		})
	}
}

func TestAuditDoesNotCountAWriteInFlight(t *testing.T) {
	onEachRedis(t, func(t *testing.T, w *world) {
		p := w.healing(auditing)
		p.warm(1)
		w.commit(1, "new") // Its writer has yet to invalidate, so an audit is the first to see it.
		eventually(t, func() bool { return p.read(1) == "new" })
		p.awaitAudits(1, 1)
		require.Zero(t, p.cache.Report().Repaired)
	})
}

func TestAuditLeavesSomeTablesAlone(t *testing.T) {
	w := newEmbeddedWorld(t)
	w.table.NoAudit = true
	p := w.healing(auditing)
	p.warm(1)
	w.editByHand(1, "new")
	other := cache.NewTable(p.cache, cache.TableOptions[int64, string]{Name: "other", Load: w.load})
	eventually(t, func() bool {
		require.Equal(t, "old", p.read(1))
		_, err := other.Get(t.Context(), 1)
		require.NoError(t, err)
		return p.cache.Report().Audited > 5
	})
}

func TestAuditSurvivesALoadThatPanics(t *testing.T) {
	w := newEmbeddedWorld(t)
	p := w.healing(auditing)
	p.warm(1)
	w.onNextLoad(func(context.Context) error { panic("a bug") })
	p.awaitAudits(1, 2)
	require.Nil(t, w.afterLoad.Load())
	require.Zero(t, p.cache.Report().Repaired)
}

func keysOf(figures []cache.KeyFigure) (keys []cache.Key) {
	for _, figure := range figures {
		keys = append(keys, figure.Key)
	}
	return keys
}

func TestReportRanksTheHottestKeys(t *testing.T) {
	w := newEmbeddedWorld(t)
	w.table.NoAudit = true
	p := w.healing(auditing) // A census goes with the audits.
	p.warm(1, 2, 3)
	kept := p.keepAnswer(func(ctx context.Context) { p.start(ctx, 3).value() })

	eventually(t, func() bool {
		p.read(1)
		for range 4 {
			p.read(2)
			for range 4 {
				require.True(t, kept())
			}
		}
		return slices.Equal([]cache.Key{"row:3", "row:2", "row:1"}, keysOf(p.cache.Report().Hottest))
	})
}

func TestReportRanksTheLargestValues(t *testing.T) {
	w := newEmbeddedWorld(t)
	storer, reader, ids := w.process(), w.process(), sequence(40)
	for _, id := range ids {
		w.commit(id, noise(0, 100*int(id*7%41)))
	}
	for _, p := range []*process{storer, reader} {
		_, err := p.GetMany(t.Context(), ids)
		require.NoError(t, err)
		largest := p.cache.Report().Largest
		require.Len(t, largest, 16)
		require.Equal(t, []cache.Key{"row:35", "row:29", "row:23"}, keysOf(largest[:3]))
		require.InDelta(t, 4000, largest[0].Figure, 32)
	}
}

func TestSecretIDsAreInNoReportOrLog(t *testing.T) {
	const id = 86_753_091_234
	w := newEmbeddedWorld(t)
	w.table.Secret = true
	var log bytes.Buffer
	p := w.healing(auditing, func(o *cache.Options) { o.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	p.warm(id)
	w.editByHand(id, "new")
	eventually(t, func() bool { return p.read(id) == "new" && p.cache.Report().Repaired == 1 })
	p.cache.Close()

	hidden := []cache.Key{"row:(hidden)"}
	require.Equal(t, hidden, keysOf(p.cache.Report().Hottest))
	require.Equal(t, hidden, keysOf(p.cache.Report().Largest))
	require.Contains(t, log.String(), hidden[0])
	require.NotContains(t, log.String(), rowKey(id))
}

func TestSecretIDIsNotInTheErrorOfALoadThatPanics(t *testing.T) {
	w := newEmbeddedWorld(t)
	w.table.Secret = true
	w.onNextLoad(func(context.Context) error { panic("a bug") })
	require.ErrorContains(t, w.process().start(t.Context(), 1).failure(), "loading row:(hidden) panicked")
}
