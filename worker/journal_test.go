package worker_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/batch"
	"github.com/larder/larder/ent/migrate"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/worker"
)

// sealer is one server's journal, with nothing sweeping it.
type sealer struct {
	worker.Journal
	t  *testing.T
	db *database.DB
}

func newSealer(t *testing.T, e testkit.Engines) sealer {
	db := e.Database(t)
	_, err := db.Migrate(t.Context())
	require.NoError(t, err)
	return sealer{worker.NewJournal(db), t, db}
}

func outboxRow(client *ent.Client, keys ...cache.Key) *ent.OutboxCreate {
	return client.Outbox.Create().SetCacheKeys(keys).SetSubject("").SetBatch(0).SetCreatedAt(1)
}

func (s sealer) commit(keys ...cache.Key) { outboxRow(s.db.Write, keys...).ExecX(s.t.Context()) }

func (s sealer) seal() int64 {
	newest, err := s.Seal(s.t.Context())
	require.NoError(s.t, err)
	return newest
}

func (s sealer) keys(after, through int64) []cache.Key {
	keys, last, err := s.Keys(s.t.Context(), after, through, 1000)
	require.Equal(s.t, through, last)
	require.NoError(s.t, err)
	return keys
}

// beforeStoring runs interfere each time that the sealer has picked a batch's number and is about to store it.
func (s sealer) beforeStoring(interfere func()) {
	s.db.Journal.Batch.Use(func(next ent.Mutator) ent.Mutator {
		return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
			interfere()
			return next.Mutate(ctx, m)
		})
	})
}

func TestBatchesAscendAndNeverChange(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s := newSealer(t, e)
		require.Zero(t, s.seal())
		s.commit("a", "b")
		s.commit("b")
		first := s.seal()
		require.Equal(t, first, s.seal(), "nothing new makes no batch")
		s.commit("c", "a")
		second, err := s.Seal(clock.With(t.Context(), func() time.Time { return time.Now().Add(-time.Hour) }))
		require.NoError(t, err)
		require.Greater(t, second, first, "whatever the clock says")

		require.Equal(t, []cache.Key{"a", "b"}, s.keys(0, first))
		require.Equal(t, []cache.Key{"a", "c"}, s.keys(first, second))
		require.Equal(t, []cache.Key{"a", "b", "c"}, s.keys(0, second))
		keys, last, err := s.Keys(t.Context(), 0, second, 1)
		require.NoError(t, err)
		require.Equal(t, []cache.Key{"a", "b"}, keys)
		require.Equal(t, first, last)

		s.db.Write.Batch.DeleteOneID(first).ExecX(t.Context())
		require.Equal(t, []cache.Key{cache.All}, s.keys(0, second), "one is pruned")
	})
}

func TestBatchThatARestoreLostIsNeverTakenForALaterOne(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s := newSealer(t, e)
		s.commit("backed up")
		s.seal()
		s.commit("lost")
		lost := s.seal()

		s.db.Write.Batch.DeleteOneID(lost).ExecX(t.Context())
		for range 2 {
			s.commit("after the restore")
			require.Equal(t, []cache.Key{cache.All}, s.keys(lost, s.seal()))
		}
	})
}

func TestSealThatStraddlesARestoreDoesNotHideIt(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s := newSealer(t, e)
		s.commit("lost")
		lost := s.seal()
		s.commit("later")
		s.beforeStoring(func() { s.db.Write.Batch.DeleteOneID(lost).ExecX(t.Context()) })

		require.Equal(t, []cache.Key{cache.All}, s.keys(lost, s.seal()))
	})
}

func TestDumpRestoresTheBatchesLast(t *testing.T) {
	for _, table := range migrate.Tables {
		require.LessOrEqual(t, table.Name, batch.Table)
	}
}

func TestSealTakesABacklogOfAnySize(t *testing.T) {
	const rows, keysPerRow = 1100, 12 // More rows than one read takes, and more keys than one batch.
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s, creates := newSealer(t, e), make([]*ent.OutboxCreate, rows)
		for row := range creates {
			keys := make([]cache.Key, keysPerRow)
			for i := range keys {
				keys[i] = cache.Key(fmt.Sprint(row, ":", i))
			}
			creates[row] = outboxRow(s.db.Write, keys...)
		}
		s.db.Write.Outbox.CreateBulk(creates...).ExecX(t.Context())

		require.Equal(t, rows*keysPerRow, len(s.keys(0, s.seal())))
		require.Equal(t, 3, s.db.Write.Batch.Query().CountX(t.Context()))
	})
}

func TestSealThatLosesItsNumberStillCoversItsRows(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s := newSealer(t, e)
		s.commit("ours")
		s.beforeStoring(sync.OnceFunc(func() { // The winner read the outbox before our row was there.
			s.db.Write.Batch.Create().SetID(1).SetPrevious(0).SetCacheKeys([]cache.Key{"theirs"}).ExecX(t.Context())
		}))

		require.Equal(t, []cache.Key{"ours"}, s.keys(1, s.seal()))
		require.Equal(t, []cache.Key{"theirs"}, s.keys(0, 1))
	})
}

func TestSealCoversRowsThatAnotherSealsMeanwhile(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		s, other := newSealer(t, e), newSealer(t, e)
		s.commit("a")
		s.db.Journal.Outbox.Intercept(ent.TraverseFunc(func(context.Context, ent.Query) error {
			other.seal()
			return nil
		}))
		require.Equal(t, []cache.Key{"a"}, other.keys(0, s.seal()))
	})
}

func TestSealThatDiesHalfWayLosesNoRow(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		dying, other := newSealer(t, e), newSealer(t, e)
		dying.commit("a")
		dying.db.Journal.Batch.Use(func(ent.Mutator) ent.Mutator {
			return ent.MutateFunc(func(context.Context, ent.Mutation) (ent.Value, error) { return nil, errDown })
		})
		_, err := dying.Seal(t.Context())
		require.ErrorIs(t, err, errDown)

		require.Equal(t, []cache.Key{"a"}, other.keys(0, other.seal()))
	})
}

func TestConcurrentSealsCoverRowsThatCommitOutOfOrder(t *testing.T) {
	const servers, rowsEach = 4, 15
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		var sealers []sealer
		for range servers {
			sealers = append(sealers, newSealer(t, e))
		}
		var running sync.WaitGroup
		for n, s := range sealers {
			running.Go(func() {
				var swept int64
				for row := rowsEach; row > 0; row-- { // Each id is lower than the last.
					id := int64(row*servers + n)
					key := cache.Key(fmt.Sprint("row:", id))
					if !assert.NoError(t, outboxRow(s.db.Write, key).SetID(id).Exec(t.Context())) {
						return
					}
					newest, err := s.Seal(t.Context())
					assert.NoError(t, err)
					keys, _, err := s.Keys(t.Context(), swept, newest, 1000)
					assert.NoError(t, err)
					assert.Contains(t, keys, key)
					swept = newest
				}
			})
		}
		running.Wait()

		all := sealers[0].keys(0, sealers[0].seal())
		require.False(t, slices.Contains(all, cache.All), "the chain is broken")
		require.Len(t, all, servers*rowsEach)
	})
}

func TestSealThatAlwaysLosesStillEnds(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		slow, quick := newSealer(t, e), newSealer(t, e)
		slow.commit("a")
		races := 0
		slow.beforeStoring(func() {
			races++
			require.Less(t, races, 5, "it goes on racing for rows that came after the call")
			quick.seal()
			quick.commit("later")
		})
		require.Equal(t, []cache.Key{"a"}, slow.keys(0, slow.seal()))
	})
}
