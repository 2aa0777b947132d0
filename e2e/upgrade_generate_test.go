package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
)

var (
	releaseBinary = flag.String("release.binary", "", "absolute path of the released binary that TestGenerateReleaseFixtures runs")
	releaseName   = flag.String("release.name", "", "that release's directory under "+releasesDirectory)
)

// TestGenerateReleaseFixtures has a released binary populate a database. It saves that database, restores
// it as TestUpgradeFromEachRelease does, and records the same binary's responses as the expected ones.
func TestGenerateReleaseFixtures(t *testing.T) {
	if *releaseBinary == "" {
		t.Skip("-release.binary is not set")
	}
	require.NotEmpty(t, *releaseName, "-release.name is required with -release.binary")
	require.NoError(t, os.MkdirAll(filepath.Join(releasesDirectory, *releaseName), 0o755))
	testkit.ForEach(t, func(t *testing.T, engines testkit.Engines) {
		if engines.Name == "mariadb" {
			t.Skip("MariaDB loads MySQL's dump")
		}
		engines.RedisURL = "" // The embedded Redis leaves no keys in a shared one.
		s, fixture := newSite(t, engines), newReleaseFixture(*releaseName, engines)
		requests := populateFixture(s)
		fixture.saveDatabase(t, engines)

		if engines.Embedded() {
			s.engines.DataDir = t.TempDir()
			s = newSite(t, s.engines)
		}
		fixture.restoreDatabase(t, s.engines) // The dump drops each table first.
		fixture.recordTranscript(s.runRelease("serve").guest(), requests)
	})
}

func (s site) runRelease(args ...string) *process {
	command := exec.CommandContext(s.t.Context(), *releaseBinary, args...)
	command.Env = s.env
	return launch(s.t, command)
}

// saveDatabase requires that no process has the database open.
func (f releaseFixture) saveDatabase(t *testing.T, engines testkit.Engines) {
	if !engines.Embedded() {
		require.NoError(t, os.WriteFile(f.dumpPath(), dumpFixtureDatabase(t, engines.MySQLDSN), 0o644))
		return
	}
	path := filepath.Join(engines.DataDir, sqliteFileName)
	require.NoFileExists(t, path+"-wal")
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	_, err := compressor.Write(mustReadFile(t, path))
	require.NoError(t, err)
	require.NoError(t, compressor.Close())
	require.NoError(t, os.WriteFile(f.sqlitePath(), compressed.Bytes(), 0o644))
}

func dumpFixtureDatabase(t *testing.T, dsn string) []byte {
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	host, port, _ := strings.Cut(config.Addr, ":")
	command := exec.CommandContext(t.Context(), filepath.Join(testkit.Service(t, "LARDER_TEST_MYSQL_BIN"), "mysqldump"),
		"--no-defaults", "--host="+host, "--port="+port, "--user="+config.User, "--default-character-set=utf8mb4",
		"--compact", "--add-drop-table", "--skip-lock-tables", "--hex-blob", "--no-tablespaces", "--set-gtid-purged=OFF", config.DBName)
	command.Env, command.Stderr = append(os.Environ(), "MYSQL_PWD="+config.Passwd), t.Output()
	dump, err := command.Output()
	require.NoError(t, err)
	// The migrations table has the server's default collation, which MariaDB lacks.
	return bytes.ReplaceAll(dump, []byte(" COLLATE=utf8mb4_0900_ai_ci"), nil)
}

func (f releaseFixture) recordTranscript(guest client, requests []recordedRequest) {
	var transcript bytes.Buffer
	encoder := json.NewEncoder(&transcript)
	for _, phase := range []string{readPhase, retryPhase, writePhase} {
		for _, request := range requests {
			if request.Phase != phase {
				continue
			}
			data, errorCodes := request.execute(guest)
			require.Equal(guest.t, request.ExpectedErrors, errorCodes, "%s: %s", phase, request.Name)
			request.Operation, request.ExpectedData = strings.Join(strings.Fields(request.Operation), " "), json.RawMessage(data)
			require.NoError(guest.t, encoder.Encode(request))
		}
	}
	require.NoError(guest.t, os.WriteFile(f.transcriptPath(), transcript.Bytes(), 0o644))
}
