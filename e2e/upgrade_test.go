package e2e

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
)

const (
	releasesDirectory = "testdata/releases"
	sqliteFileName    = "larder.db"
	// farFuture is later than any run of these tests.
	farFuture = "2999-01-01T00:00:00Z"
)

// The phases of a transcript.
const (
	readPhase  = "read"
	retryPhase = "retry"
	writePhase = "write"
)

// recordedRequest is one line of a transcript: a request, and the response of the release that wrote the fixture.
type recordedRequest struct {
	Phase     string `json:"phase"`
	Name      string `json:"name"`
	Token     string `json:"token,omitempty"`
	Operation string `json:"operation"`
	Variables obj    `json:"variables,omitempty"`

	ExpectedErrors string          `json:"expectedErrors,omitempty"`
	ExpectedData   json.RawMessage `json:"expectedData"`
}

// execute returns the response's data and its error codes. Error messages may change between releases, so they are dropped.
func (r recordedRequest) execute(guest client) (data, errorCodes string) {
	response, err := guest.as(r.Token).try(r.Operation, r.Variables)
	if payload, ok := response.value.(obj); ok {
		delete(payload, "userErrors")
	}
	return response.text(""), summary(guest.t, err)
}

// releaseFixture is the path, without an extension, of a database that a release wrote and of its transcript.
type releaseFixture string

// newReleaseFixture selects the release's fixture for the engines. MariaDB and MySQL share one.
func newReleaseFixture(release string, engines testkit.Engines) releaseFixture {
	if engines.Embedded() {
		return releaseFixture(filepath.Join(releasesDirectory, release, "sqlite"))
	}
	return releaseFixture(filepath.Join(releasesDirectory, release, "mysql"))
}

func (f releaseFixture) sqlitePath() string     { return string(f) + ".db.gz" }
func (f releaseFixture) dumpPath() string       { return string(f) + ".sql" }
func (f releaseFixture) transcriptPath() string { return string(f) + ".jsonl" }

// restoreDatabase loads the fixture into the engines' empty database, and runs no migration.
func (f releaseFixture) restoreDatabase(t *testing.T, engines testkit.Engines) {
	driverName, dsn := "mysql", engines.MySQLDSN+"?multiStatements=true"
	if engines.Embedded() {
		driverName, dsn = "sqlite", filepath.Join(engines.DataDir, sqliteFileName)
		decompressor, err := gzip.NewReader(bytes.NewReader(mustReadFile(t, f.sqlitePath())))
		require.NoError(t, err)
		contents, err := io.ReadAll(decompressor)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(dsn, contents, 0o600))
	}
	db, err := sql.Open(driverName, dsn)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	if !engines.Embedded() {
		_, err = db.ExecContext(t.Context(), string(mustReadFile(t, f.dumpPath())))
		require.NoError(t, err)
	}
	postponeExpiry(t, db)
}

// postponeExpiry updates the timestamps that would make a fixture's age matter. Holds need no update: their TTL was 200 years.
func postponeExpiry(t *testing.T, db *sql.DB) {
	groupDeadline, err := time.Parse(time.RFC3339, farFuture)
	require.NoError(t, err)
	now := time.Now()
	for statement, timestamp := range map[string]time.Time{
		"UPDATE tokens SET used_at = ?":                            now,
		"UPDATE receipts SET created_at = ?":                       now,
		"UPDATE snapshots SET retired_at = ? WHERE retired_at > 0": now,
		"UPDATE `groups` SET expires_at = ? WHERE status = 'OPEN'": groupDeadline,
	} {
		_, err := db.ExecContext(t.Context(), statement, timestamp.UnixMicro())
		require.NoError(t, err, statement)
	}
}

// readTranscript returns the recorded requests by phase, in order.
func (f releaseFixture) readTranscript(t *testing.T) map[string][]recordedRequest {
	requestsByPhase := map[string][]recordedRequest{}
	decoder := json.NewDecoder(bytes.NewReader(mustReadFile(t, f.transcriptPath())))
	decoder.UseNumber()
	for decoder.More() {
		var request recordedRequest
		require.NoError(t, decoder.Decode(&request))
		requestsByPhase[request.Phase] = append(requestsByPhase[request.Phase], request)
	}
	return requestsByPhase
}

func mustReadFile(t *testing.T, path string) []byte {
	contents, err := os.ReadFile(path)
	require.NoError(t, err)
	return contents
}

// On a database that a release wrote, this build must respond as that release did. TestGenerateReleaseFixtures writes the fixtures.
func TestUpgradeFromEachRelease(t *testing.T) {
	t.Parallel()
	releases, err := os.ReadDir(releasesDirectory)
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			everywhere(t, func(t *testing.T, s site) {
				fixture := newReleaseFixture(release.Name(), s.engines)
				fixture.restoreDatabase(t, s.engines)
				guest, requestsByPhase := s.serve(), fixture.readTranscript(t)

				// The second read phase shows that the retries had no effect.
				for _, phase := range []string{readPhase, retryPhase, readPhase, writePhase} {
					require.NotEmpty(t, requestsByPhase[phase], phase)
					for _, request := range requestsByPhase[phase] {
						data, errorCodes := request.execute(guest)
						assert.Equal(t, request.ExpectedErrors, errorCodes, "%s: %s", phase, request.Name)
						assert.JSONEq(t, string(request.ExpectedData), data, "%s: %s", phase, request.Name)
					}
				}
			})
		})
	}
}

// Rules that 530aef9 did not have must also apply to the rows that it wrote.
func TestUpgradeAppliesNewRulesToStoredRows(t *testing.T) {
	everywhere(t, func(t *testing.T, s site) {
		newReleaseFixture("530aef9", s.engines).restoreDatabase(t, s.engines)
		guest := s.serve()
		admin := s.admin(guest)

		const unreleasedProduct = `{ skuByCode(code: "NEVER-ON-SALE") { code purchaseLimit } }`
		assert.Equal(t, "null", guest.query(unreleasedProduct).text("skuByCode"))
		assert.Equal(t, "NEVER-ON-SALE null", admin.query(unreleasedProduct).row("skuByCode.code", "skuByCode.purchaseLimit"))

		wechatUser := admin.user("wx:oAbC")
		assert.Equal(t, "author_3", wechatUser.authorID())
		assert.NotEqual(t, "author_3", admin.user("wx:oabc").authorID())

		riceID := guest.query(`{ skuByCode(code: "RICE") { id } }`).text("skuByCode.id")
		assert.Contains(t, wechatUser.refusal(reserveStock, keyed(lines(line(riceID, 1)))), "LIMIT_REACHED", "the account already holds 999 units")
	})
}
