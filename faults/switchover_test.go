//go:build linux

package faults

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
)

const switchoverName = "switchover"

// switchOver leaves the old primary running, read-only. One server's address goes on leading there for a while,
// as behind a stale DNS cache.
func switchOver(r *trial) {
	oldPrimary, newPrimary, lateServer := r.db, r.standby, r.servers[r.someServer()]
	r.history.outage(mysqlSwitched, everyServer, func() {
		oldPrimary.execute("SET GLOBAL read_only = 1")
		newPrimary.execute(oldPrimary.dump() + "\nSET GLOBAL read_only = 0")
		for _, server := range r.servers {
			if server != lateServer {
				server.dbLink.target.Store(&newPrimary.address)
			}
		}
	}, func() {})
	r.db, r.standby = newPrimary, oldPrimary

	lateIndex := slices.Index(r.servers, lateServer)
	r.load.away[lateIndex].Store(true)
	defer r.load.away[lateIndex].Store(false)
	r.history.outage(mysqlSwitched, lateIndex, func() { r.stirFor(long) }, func() { lateServer.dbLink.target.Store(&newPrimary.address) })

	time.Sleep(settling)
	connectionCount := oldPrimary.execute("SELECT COUNT(*) FROM information_schema.processlist WHERE user = 'larder'")
	require.Equal(r.t, "0", connectionCount, "connections to the old primary")
}

// restoreBackup kills the servers, and takes the database back to before some writes. Those are its own, since the
// checker's keys never go back.
func restoreBackup(r *trial) {
	admin := r.admin()
	name := "restored" + r.history.now().String()
	edited, err := newCookbook(admin, name)
	require.NoError(r.t, err)
	signedOut, err := newSession(admin, name)
	require.NoError(r.t, err)
	product, err := newStock(admin, name)
	require.NoError(r.t, err)
	require.NoError(r.t, product.raise(admin, 1))
	reserve := func() (reservationID string) {
		p, err := admin.mutate("reservation { id }", "reserveStock(input: {lines: [{skuId: %q}], idempotencyKey: %q})", product.(*stock).sku, name)
		require.NoError(r.t, err)
		return p.Reservation.ID
	}
	expectEverywhere := func(s subject, expected int) {
		for server := range r.servers {
			actual, _, err := s.views()[0].read(r.guest(server))
			require.NoError(r.t, err)
			require.Equal(r.t, expected, actual, "%T on server %d", s, server)
		}
	}

	for _, k := range slices.Concat(r.load.hot, r.load.quiet) {
		k.writing.Lock()
		defer k.writing.Unlock()
	}
	backup := r.db.dump()
	require.NoError(r.t, edited.raise(admin, 1))
	expectEverywhere(edited, 1)
	require.NoError(r.t, signedOut.raise(admin, 1))
	lostReservationID := reserve()
	r.history.outage(serverKilled, everyServer, func() {
		for _, server := range r.servers {
			server.kill()
		}
		r.db.execute(backup)
	}, func() {
		for _, server := range r.servers {
			server.start()
		}
		r.awaitServers()
	})

	expectEverywhere(edited, 0)
	expectEverywhere(signedOut, 1)
	require.NotEqual(r.t, lostReservationID, reserve())
}
