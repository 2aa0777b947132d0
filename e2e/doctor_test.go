package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
)

func TestDoctorNeedsNoSettingsAndCreatesNoFolder(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "data")
	assert.Contains(t, bareSite(t).with("LARDER_DATA_DIR="+folder).larder("doctor").succeeds(), "Problems: 0. Warnings: 0.")
	assert.NoDirExists(t, folder)
}

func TestDoctorFollowsAShopFromEmptyToRunning(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		s = s.withBroker()
		assert.Regexp(t, "migrations are pending|no database yet", s.larder("doctor").succeeds())
		assert.Contains(t, s.larder("doctor", "--migrate=false").fails(), "LARDER_MIGRATE", "the first run migrated nothing")

		s = s.with("LARDER_OPS_LISTEN=" + freeAddress(t))
		assert.Contains(t, s.larder("doctor", "--ready").fails(), "LARDER_OPS_LISTEN")
		s.serve()
		until(t, "the server is ready", func() bool { return s.larder("doctor", "--ready").wait() == 0 })
		assert.Contains(t, s.larder("doctor", "--migrate=false").succeeds(), "use this Redis")

		complaints := s.with("LARDER_REDIS_URL="+testkit.Embedded(t).RedisURL, "LARDER_CURRENCY=EUR").larder("doctor").fails()
		assert.Contains(t, complaints, "use another Redis")
		assert.Contains(t, complaints, "stored in CNY")
		if !s.engines.Embedded() {
			assert.Contains(t, s.with("LARDER_REDIS_URL=").larder("doctor").succeeds(), "no shared Redis")
		}
	})
}

func TestDoctorNamesEveryProblemAndNoPassword(t *testing.T) {
	t.Parallel()
	manifest := filepath.Join(t.TempDir(), "manifest.json")
	require.NoError(t, os.WriteFile(manifest, []byte(`{"a": "{ noSuchField }"}`), 0o600))
	frozen := listen(t) // It never accepts.
	defer frozen.Close()
	run := bareSite(t).with("LARDER_MYSQL_DSN=larder:hunter2@tcp("+freeAddress(t)+")/larder", "LARDER_REDIS_URL=redis://:hunter2@"+frozen.Addr().String(),
		"LARDER_ROCKETMQ="+frozen.Addr().String(), "LARDER_PERSISTED_QUERIES="+manifest, "LARDER_CURRENCY=money", "LARDER_LISTEN=8080",
		"OTEL_EXPORTER_OTLP_ENDPOINT=collector").larder("doctor")
	printed := run.fails() + run.stdout.String()
	for _, problem := range []string{"cannot use MySQL", "primary .* no answer in time", "name server", "noSuchField", "LARDER_CURRENCY", "LARDER_LISTEN", "OTEL_EXPORTER"} {
		assert.Regexp(t, "PROBLEM .*"+problem, printed)
	}
	assert.NotContains(t, printed, "hunter2")
}
