package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
)

// copySite returns a site with the same Redis, and a copy of the database.
func (s site) copySite() site {
	copied := newSite(s.t, s.engines.NewDatabase(s.t))
	if s.engines.Embedded() {
		require.NoError(s.t, os.CopyFS(copied.engines.DataDir, os.DirFS(s.engines.DataDir)))
	} else {
		copied.loadDump(s.dump())
	}
	return copied
}

func requireNothingShared(t *testing.T, production, staging site, productionAdmin, stagingGuest client) {
	const price, viewer = `{ sku(id: "sku_1") { price { amount } } }`, `{ viewer { id } }`
	stagingAdmin := stagingGuest.as(strings.TrimSpace(staging.larder("token", "staff:staging", "--admin").succeeds()))
	stagingAdmin.do(saveSku, obj{"code": "TEA", "title": "TEA", "price": "9.00"})
	productionAdmin.via(stagingGuest).do(signOut, nil)

	assert.NotEqual(t, production.keyspace().namespace, staging.keyspace().namespace)
	assert.Equal(t, "9.00", stagingAdmin.query(price).text("sku.price.amount"))
	assert.Equal(t, "1.00", productionAdmin.query(price).text("sku.price.amount"))
	assert.Contains(t, stagingAdmin.via(productionAdmin).refusal(viewer, nil), "UNAUTHENTICATED")
}

func TestCopySharesNothingWithItsSource(t *testing.T) {
	everywhere(t, func(t *testing.T, production site) {
		server := production.larder("serve")
		admin := production.admin(server.guest())
		admin.product("TEA", 1, nil)
		server.terminate()
		server.succeeds()
		staging, namespace := production.copySite(), production.keyspace().namespace

		admin = admin.via(production.serve())
		requireNothingShared(t, production, staging, admin, staging.serve())

		assert.Equal(t, namespace, production.keyspace().namespace, "the source keeps its cache")
	})
}

func TestDumpLoadedUnderARunningCopyIsNotJoinedToItsSource(t *testing.T) {
	everywhere(t, func(t *testing.T, production site) {
		if production.engines.Embedded() {
			t.Skip("SQLite's file cannot be replaced while it is open")
		}
		admin := production.admin(production.serve())
		admin.product("TEA", 1, nil)
		production.settle()
		staging := newSite(t, production.engines.NewDatabase(t))
		stagingGuest := staging.serve("--worker=false")
		namespace := staging.keyspace().namespace

		staging.loadDump(production.dump())

		requireNothingShared(t, production, staging, admin, stagingGuest)
		assert.Equal(t, namespace, staging.keyspace().namespace)
	})
}

func TestServerWhoseNamespaceWasReplacedRestartsAndJoinsTheNewOne(t *testing.T) {
	t.Parallel()
	s := newSite(t, testkit.Embedded(t))
	server := s.larder("serve")
	admin, oldNamespace := s.admin(server.guest()), s.keyspace().namespace

	// This is what a process does that reaches a new primary long before the running ones.
	require.NoError(t, s.engines.Database(t).UpdateSettings(t.Context(), []string{"cache", "previous_cache"}, func(settings map[string]string) error {
		settings["cache"], settings["previous_cache"] = "larder:NEW", oldNamespace
		return nil
	}))

	admin.origin = "http://" + server.await(`(?s)"msg":"restarting".*"msg":"serving".*?"address":"([^"]+)"`)
	admin.publish(nil)
	assert.NotEqual(t, oldNamespace, s.keyspace().namespace)
}
