package reservations_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/ent"
)

// withRowLocks leaves out SQLite, which runs one write at a time.
func withRowLocks(t *testing.T, test func(*testing.T, *world)) {
	inEachWorld(t, func(t *testing.T, w *world) {
		if w.engines.Embedded() {
			t.Skip("SQLite has no row locks")
		}
		test(t, w)
	})
}

// lockRow reports false if the options let it skip a row that someone else has.
func (w *world) lockRow(client *ent.Client, table string, id int64, options string) bool {
	rows, err := client.QueryContext(w.admin, fmt.Sprintf("SELECT * FROM %s WHERE id = %d FOR UPDATE %s", table, id, options))
	require.NoError(w.t, err)
	defer func() { require.NoError(w.t, errors.Join(rows.Err(), rows.Close())) }()
	return rows.Next()
}

func (w *world) awaitLock(table string, id int64) {
	// MySQL hangs up on a writer that is silent for much longer.
	for deadline := time.Now().Add(4 * time.Second); w.lockRow(w.b.DB.Write, table, id, "SKIP LOCKED"); time.Sleep(5 * time.Millisecond) {
		require.True(w.t, time.Now().Before(deadline), "nobody has locked row %d of %s", id, table)
	}
}

// A reservation locks products, and then its buyers' accounts, in id order.
func TestImportLocksInTheOrderOfAReservation(t *testing.T) {
	withRowLocks(t, func(t *testing.T, w *world) {
		w.product("TEA", 5)
		w.product("RICE", 5)
		w.signIn("ann")
		for _, file := range []struct{ kind, table, lines string }{
			{"skus", "skus", `{"id":2,"code":"RICE"}` + "\n" + `{"code":"TEA"}`},
			{"authors", "accounts", `{"id":2,"handle":"ann"}` + "\n" + `{"handle":"admin"}`},
		} {
			var importing <-chan string
			require.NoError(t, w.b.DB.Transact(w.admin, func(tx *ent.Client) error {
				w.lockRow(tx, file.table, 2, "")
				importing = begin(func() error {
					return errorOf(w.a.Import(w.admin, file.kind, func(string) (io.Reader, error) { return strings.NewReader(file.lines), nil }))
				})
				w.awaitLock(file.table, 1)
				return nil
			}))
			require.Empty(t, <-importing)
		}
	})
}

func TestReservationThatLosesADeadlockStartsAgain(t *testing.T) {
	withRowLocks(t, func(t *testing.T, w *world) {
		tea, rice := w.product("TEA", 5), w.product("RICE", 5)
		order := purchase(tea, 1)
		order.Lines = append(order.Lines, purchase(rice, 2).Lines...)
		observer := spyOn(w.a)

		var reserving <-chan string
		require.NoError(t, w.b.DB.Transact(w.admin, func(tx *ent.Client) error {
			// The transaction that has written less is the one rolled back.
			require.NoError(t, tx.Setting.MapCreateBulk(make([]int, 100), func(c *ent.SettingCreate, i int) {
				c.SetID(fmt.Sprint("weight", i)).SetContent("")
			}).Exec(w.admin))
			w.lockRow(tx, "skus", rice, "")
			reserving = begin(func() error { return errorOf(w.a.Reservations.Reserve(w.admin, order)) })
			w.awaitLock("skus", tea)
			w.lockRow(tx, "skus", tea, "")
			return nil
		}))

		require.Empty(t, <-reserving)
		require.EqualValues(t, 2, observer.ledgers.Load(), "attempts")
		require.Equal(t, []string{"4 1 0", "3 2 0"}, []string{w.counts(tea), w.counts(rice)})
	})
}
