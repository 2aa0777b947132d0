package e2e

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	entoutbox "github.com/larder/larder/ent/outbox"
)

// backUp does as docs/backup.md says, and returns the way to restore.
func (s site) backUp() (restore func()) {
	if directory := s.engines.DataDir; s.engines.Embedded() {
		backup := s.t.TempDir()
		require.NoError(s.t, os.CopyFS(backup, os.DirFS(directory)))
		return func() {
			require.NoError(s.t, os.RemoveAll(directory))
			require.NoError(s.t, os.CopyFS(directory, os.DirFS(backup)))
		}
	}
	dump := s.dump()
	return func() { s.loadDump(dump) }
}

// settle waits until every write has been swept and published.
func (s site) settle() {
	outbox := s.engines.Database(s.t).Read.Outbox
	until(s.t, "the outbox is empty", func() bool { return !outbox.Query().ExistX(s.t.Context()) })
}

const restoredRows = `{ authorByHandle(handle: "mei") { name } feed { totalCount } }`

func restoredState(c client) string {
	return c.do(restoredRows, nil).row("authorByHandle.name", "feed.totalCount")
}

func (c client) renameAndPublish(name string) {
	c.do(updateProfile, obj{"name": name})
	c.publish(nil)
}

func TestRestoredDatabaseUnderAWarmRedis(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		stop := func(p *process) { p.terminate(); p.succeeds() }
		server := s.larder("serve")
		mei := s.admin(server.guest()).user("mei")
		mei.renameAndPublish("Backed up")
		stop(server)
		restore, namespace := s.backUp(), s.keyspace().namespace

		server = s.larder("serve")
		mei.via(server.guest()).renameAndPublish("Lost")
		require.Equal(t, "Lost 2", restoredState(server.guest()))
		stop(server) // Too soon for a periodic sweep.
		restore()

		assert.Equal(t, "Backed up 1", restoredState(s.serve()))
		assert.Equal(t, namespace, s.keyspace().namespace, "it is the same cache that was warm")
	})
}

func TestRestoreUnderRunningServers(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		if s.engines.Embedded() {
			t.Skip("SQLite's file cannot be replaced while it is open")
		}
		servers := []*process{s.larder("serve"), s.larder("serve")}
		mei := s.admin(servers[0].guest()).user("mei")
		mei.renameAndPublish("Backed up")
		s.settle()
		restore := s.backUp()
		mei.renameAndPublish("Lost")
		s.settle() // A batch that is sealed while the dump is loading could clash with one in it.
		for _, server := range servers {
			require.Equal(t, "Lost 2", restoredState(server.guest()))
		}

		restore()
		mei.publish(nil) // The journal goes on from the backup before anybody has swept.

		for _, server := range servers {
			until(t, "the lost writes are gone", func() bool { return restoredState(server.guest()) == "Backed up 2" })
		}
	})
}

// pollChanges returns the ids after a cursor, and the next cursor.
func (c client) pollChanges(cursor any) (ids []string, next string) {
	page := c.do(`query ($after: String) { changedReservations(after: $after) { nodes { id } pageInfo { endCursor } } }`, obj{"after": cursor})
	for _, node := range page.each("changedReservations.nodes") {
		ids = append(ids, node.text("id"))
	}
	return ids, page.text("changedReservations.pageInfo.endCursor")
}

func TestRestoreReissuesNoIDAndRevivesNoToken(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		server := s.larder("serve")
		admin := s.admin(server.guest())
		tea, mei, ann := admin.product("TEA", 10, nil), admin.user("mei"), admin.user("ann")
		admin.hold(tea, 1)
		server.kill()
		restore := s.backUp()

		server = s.larder("serve")
		admin = admin.via(server.guest())
		createRows := func(name string) []string {
			return []string{admin.user(name).authorID(), admin.publish(nil), admin.product(name, 1, nil)}
		}
		lostIDs := createRows("lost")
		mei.via(admin).do(signOut, nil)
		admin.hold(tea, 1)
		admin.hold(tea, 1)
		_, cursor := admin.pollChanges(nil)
		server.kill()
		restore()

		admin = admin.via(s.serve())
		assert.Contains(t, mei.via(admin).refusal(`{ viewer { id } }`, nil), "UNAUTHENTICATED")
		assert.Empty(t, ann.via(admin).refusal(`{ viewer { id } }`, nil))
		assert.Equal(t, obj{"id": "reservation_4"}, admin.hold(tea, 1))
		changes, _ := admin.pollChanges(cursor)
		assert.Equal(t, []string{"reservation_4"}, changes)
		for _, id := range createRows("new") {
			assert.NotContains(t, lostIDs, id)
		}
	})
}

func TestCursorFromLostHistoryMissesNothingWithoutRedis(t *testing.T) {
	t.Parallel()
	s := bareSite(t)
	server := s.larder("serve")
	admin := s.admin(server.guest())
	tea := admin.product("TEA", 10, nil)
	admin.hold(tea, 1)
	server.kill()
	restore := s.backUp()

	server = s.larder("serve")
	admin = admin.via(server.guest())
	admin.hold(tea, 1)
	admin.hold(tea, 1)
	_, cursor := admin.pollChanges(nil)
	server.kill()
	restore()

	admin = admin.via(s.serve())
	for _, newHoldCount := range []int{0, 3, 1, 0} {
		var expected []string
		for range newHoldCount {
			expected = append(expected, fmt.Sprint(admin.hold(tea, 1)["id"]))
		}
		var changes []string
		changes, cursor = admin.pollChanges(cursor)
		assert.Equal(t, expected, changes)
	}
}

func TestRestoreOfOneTableUnderARunningServer(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		if s.engines.Embedded() {
			t.Skip("SQLite is restored as one file")
		}
		server := s.larder("serve", "--worker=false")
		guest := server.guest()
		nextSecond := time.Now().Add(time.Second) // A table's creation time has no fractions.
		mei := s.admin(guest).user("mei")
		mei.do(updateProfile, obj{"name": "Backed up"})
		dump := s.dump("accounts")
		mei.do(updateProfile, obj{"name": "Lost"})
		outbox := s.engines.Database(t).Read.Outbox
		until(t, "the write is swept", func() bool { return !outbox.Query().Where(entoutbox.Batch(0)).ExistX(t.Context()) })
		require.Equal(t, "Lost 0", restoredState(guest))
		time.Sleep(time.Until(nextSecond))

		s.loadDump(dump)

		server.await(`(restored or replaced)`)
		reaches(t, "Backed up 0", func() string { return restoredState(guest) })
	})
}
