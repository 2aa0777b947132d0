package migrations_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/larder/larder/ent/migrate"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/testkit"
)

func migrated(t *testing.T, e testkit.Engines) *database.DB {
	db := e.Database(t)
	_, err := db.Migrate(t.Context())
	require.NoError(t, err)
	return db
}

func execute(t *testing.T, db *database.DB, statement string) {
	_, err := db.Write.ExecContext(t.Context(), statement)
	require.NoError(t, err)
}

// missing returns the statements that would make the tables match ent/schema.
func missing(t *testing.T, db *database.DB) string {
	var script, changes strings.Builder
	require.NoError(t, db.Write.Schema.WriteTo(t.Context(), &script, migrate.WithDropColumn(true), migrate.WithDropIndex(true)))
	for line := range strings.Lines(script.String()) {
		if !strings.HasPrefix(line, "PRAGMA foreign_keys") {
			changes.WriteString(line)
		}
	}
	return changes.String()
}

func TestFilesBuildEntsSchema(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		db := migrated(t, e)
		if statements := missing(t, db); statements != "" {
			t.Fatalf("ent/migrations/%s needs a new file with:\n\n%s", db.Dialect, statements)
		}

		execute(t, db, "ALTER TABLE accounts DROP COLUMN bio")
		require.Contains(t, missing(t, db), "`bio`", "the comparison notices a difference")
	})
}

func TestProcessesMigrateAtOnce(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		dbs := []*database.DB{e.Database(t), e.Database(t), e.Database(t), e.Database(t)}
		require.ErrorContains(t, dbs[0].CheckMigrated(t.Context()), "larder migrate")

		var processes errgroup.Group
		appliers := make(chan int, len(dbs))
		for i, db := range dbs {
			processes.Go(func() error {
				applied, err := db.Migrate(t.Context())
				if err != nil {
					return err
				}
				if len(applied) > 0 {
					appliers <- i
				}
				return db.CheckMigrated(t.Context())
			})
		}

		require.NoError(t, processes.Wait())
		require.Len(t, appliers, 1)
	})
}

func TestInterruptedMigrationRunsAgain(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		if e.Embedded() {
			t.Skip("SQLite applies a file in one transaction")
		}
		db := migrated(t, e)
		execute(t, db, "DELETE FROM migrations ORDER BY version DESC LIMIT 1")
		applied, err := db.Migrate(t.Context())
		require.NoError(t, err)
		require.Len(t, applied, 1)
	})
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		db := migrated(t, e)
		execute(t, db, "INSERT INTO migrations (version) VALUES (9999)")
		_, err := db.Migrate(t.Context())
		require.ErrorContains(t, err, "run a newer release")
		require.ErrorContains(t, db.CheckMigrated(t.Context()), "run a newer release")
	})
}
