package namespace_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/namespace"
	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/testkit"
)

type process struct {
	*namespace.Claim
	db   *database.DB
	stop func()
}

func openRedis(t *testing.T, e testkit.Engines) redis.UniversalClient {
	client, err := redisconn.Open(e.RedisURL)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func openDatabase(t *testing.T, e testkit.Engines) *database.DB {
	db := e.Database(t)
	_, err := db.Migrate(t.Context())
	require.NoError(t, err)
	return db
}

func startProcess(t *testing.T, e testkit.Engines) *process {
	p := &process{db: openDatabase(t, e)}
	var err error
	p.Claim, err = namespace.Acquire(t.Context(), p.db, openRedis(t, e))
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = p.Keep(ctx) // Tests that expect an error call it themselves.
	}()
	p.stop = func() { cancel(); <-done }
	t.Cleanup(p.stop)
	return p
}

func setSetting(t *testing.T, db *database.DB, name, content string) {
	_, err := db.UpdateSetting(t.Context(), name, func(string) (string, error) { return content, nil })
	require.NoError(t, err)
}

func TestRestartKeepsTheNamespace(t *testing.T) {
	t.Parallel()
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		first := startProcess(t, e)
		require.Equal(t, first.Namespace, startProcess(t, e).Namespace, "beside the first")

		e = e.NewDatabase(t)
		first = startProcess(t, e)
		first.stop()
		second := startProcess(t, e)
		require.Equal(t, []string{first.Namespace, first.Lineage}, []string{second.Namespace, second.Lineage})
	})
}

func TestCopyOnAnIdenticalServerGetsItsOwnNamespace(t *testing.T) {
	t.Parallel()
	e := testkit.Embedded(t)
	source, copyEngines := startProcess(t, e), e.NewDatabase(t)
	copied := startProcess(t, copyEngines)
	copied.stop()
	// The location stays the copy's own, so only the lease can tell the two apart.
	setSetting(t, copied.db, namespace.Setting, source.Namespace)
	setSetting(t, copied.db, "lineage", source.Lineage)
	client := openRedis(t, e)
	require.NoError(t, client.Set(t.Context(), source.Lineage+":lease", "process server", time.Hour).Err())

	copied = startProcess(t, copyEngines)

	require.NotEqual(t, source.Namespace, copied.Namespace)
	require.NotEqual(t, source.Lineage, copied.Lineage)
}

func TestNewProcessWaitsForTheRunningOnesAfterAFailover(t *testing.T) {
	t.Parallel()
	e := testkit.Embedded(t)
	running := startProcess(t, e)
	running.stop() // As a failover does, this frees the presence lock and leaves a recent heartbeat.
	setSetting(t, running.db, "location", "the old primary")
	client := openRedis(t, e)
	// Once the new process has looked at the heartbeat, the running one reconnects.
	reconnected := make(chan error, 1)
	client.AddHook(&afterHeartbeatRead{action: func() { go func() { reconnected <- running.Keep(t.Context()) }() }})
	t.Cleanup(func() { require.ErrorIs(t, <-reconnected, context.Canceled) })

	claim, err := namespace.Acquire(t.Context(), openDatabase(t, e), client)

	require.NoError(t, err)
	require.Equal(t, []string{running.Namespace, running.Lineage}, []string{claim.Namespace, claim.Lineage})
}

func TestProcessThatReconnectsTooLateIsSuperseded(t *testing.T) {
	t.Parallel()
	e := testkit.Embedded(t)
	late := startProcess(t, e)
	late.stop()
	setSetting(t, late.db, "location", "the old primary")
	require.NotEqual(t, late.Namespace, startProcess(t, e).Namespace)

	require.ErrorIs(t, late.Keep(t.Context()), namespace.ErrSuperseded)
}

func TestRunningDatabasesThatShareANamespaceSeparate(t *testing.T) {
	t.Parallel()
	e := testkit.Embedded(t)
	running := startProcess(t, e)
	running.stop()
	require.NoError(t, openRedis(t, e).Set(t.Context(), running.Namespace+":lease", "process server", time.Hour).Err())

	require.ErrorIs(t, running.Keep(t.Context()), namespace.ErrSuperseded)

	require.NotEqual(t, running.Namespace, startProcess(t, e).Namespace)
}

func TestDumpFromBeforeALineageInheritsIt(t *testing.T) {
	t.Parallel()
	e := testkit.Embedded(t)
	overwritten := startProcess(t, e)
	overwritten.stop()
	setSetting(t, overwritten.db, "lineage", "larder:OLDER")
	setSetting(t, overwritten.db, "location", "the old server")

	parents, err := startProcess(t, e).db.Setting(t.Context(), namespace.ParentSetting)

	require.NoError(t, err)
	require.Equal(t, "larder:OLDER "+overwritten.Lineage, parents)
}

type afterHeartbeatRead struct{ action func() }

func (*afterHeartbeatRead) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*afterHeartbeatRead) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h *afterHeartbeatRead) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		err := next(ctx, command)
		if command.Name() == "pttl" && h.action != nil {
			h.action()
			h.action = nil
		}
		return err
	}
}
