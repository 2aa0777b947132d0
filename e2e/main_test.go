package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Patience is long enough for a slow, busy machine. Only a failing test uses it up.
const patience, pollInterval = 90 * time.Second, 10 * time.Millisecond

var binary string

func TestMain(m *testing.M) {
	if err := withBinary(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withBinary(m *testing.M) error {
	dir, err := os.MkdirTemp("", "larder-e2e")
	if err != nil {
		return err
	}
	binary = filepath.Join(dir, "larder")
	build := exec.CommandContext(context.Background(), "go", "build", fmt.Sprint("-race=", raceDetector), "-buildvcs=false", "-o", binary, "..")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building larder: %w\n%s", err, output)
	}
	m.Run()
	return os.RemoveAll(dir)
}
