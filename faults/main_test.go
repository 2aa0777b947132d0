//go:build linux

package faults

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	duration = flag.Duration("faults.for", 0, "run faults in random order for this long on each topology, and not once each")
	seed     = flag.Uint64("faults.seed", 1, "seed of the faults and the load")
	rate     = flag.Uint64("faults.rate", 10, "writes a second on each topology; each brings about 14 reads")
	only     = flag.String("faults.only", "", "comma-separated names of the faults to run")
	prebuilt = flag.String("faults.binary", "", "absolute path of a larder binary for TestFaults and TestScale to use, in place of building one")
	drill    = flag.Bool("faults.safeguards", false, "remove each safeguard in turn, and expect the checker to notice")
)

// Patience is long enough for a slow, busy machine. Only a failing test uses it up.
const patience, pollInterval = 2 * time.Minute, 50 * time.Millisecond

const repository = ".."

func needRealServices(t *testing.T) {
	if os.Getenv("LARDER_TEST_REAL") != "1" {
		t.Skip("LARDER_TEST_REAL is not 1")
	}
}

func binaryToTest(t *testing.T) string {
	if *prebuilt != "" {
		return *prebuilt
	}
	return build(t)
}

// build returns the path of a new larder binary.
func build(t *testing.T, flags ...string) string {
	binary := filepath.Join(t.TempDir(), "larder")
	args := append([]string{"build", "-C", repository, "-buildvcs=false", "-o", binary}, flags...)
	output(t, exec.CommandContext(t.Context(), "go", args...))
	return binary
}

// await repeats check until it succeeds.
func await(t *testing.T, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			require.NoError(t, err, "waiting for "+what)
		}
		time.Sleep(pollInterval)
	}
}
