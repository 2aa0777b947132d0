// Package testserver starts private Redis, MySQL and RocketMQ servers on loopback, for tests that need TLS, an ACL or
// another setting that the shared services lack. Each server stops with its test.
package testserver

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// startTimeout is long enough for a busy machine.
const startTimeout = 3 * time.Minute

// Ports are below the ephemeral range, so that no outgoing connection takes one before its server listens.
const firstPort, portCount = 24_000, 8000

var (
	portOffset     = rand.N(portCount) // Packages are tested in parallel processes.
	allocatedPorts atomic.Int32
)

// requireVariable skips the test without the real services, or fails it if LARDER_TEST_REAL is 1.
func requireVariable(t testing.TB, variable string) string {
	value := os.Getenv(variable)
	if value == "" {
		require.NotEqual(t, "1", os.Getenv("LARDER_TEST_REAL"), "%s is not set: run the tests through `scripts/services run`", variable)
		t.Skipf("%s is not set", variable)
	}
	return value
}

// allocatePorts returns the first of count consecutive free ports.
func allocatePorts(t testing.TB, count int) int {
	for range 100 {
		first, isFree := firstPort+(portOffset+int(allocatedPorts.Add(int32(count)))-count)%portCount, true
		for port := first; port < first+count && isFree; port++ {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
			isFree = err == nil && listener.Close() == nil
		}
		if isFree {
			return first
		}
	}
	t.Fatalf("found no %d consecutive free ports", count)
	return 0
}

// startProcess returns once checkReady returns nil.
func startProcess(t testing.TB, checkReady func() error, program string, arguments ...string) {
	logFile, err := os.Create(filepath.Join(t.TempDir(), "server.log"))
	require.NoError(t, err)
	defer logFile.Close()
	command := exec.Command(program, arguments...)
	command.Stdout, command.Stderr = logFile, logFile
	require.NoError(t, command.Start())
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // It is killed in the end.
		close(exited)
	}()
	t.Cleanup(func() {
		_ = command.Process.Kill() // It may have exited.
		<-exited
	})
	WaitUntil(t, func() error {
		select {
		case <-exited:
			log, _ := os.ReadFile(logFile.Name())
			t.Fatalf("%s exited:\n%s", program, log)
		default:
		}
		return checkReady()
	})
}

// WaitUntil polls until check returns nil.
func WaitUntil(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(50 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		require.True(t, time.Now().Before(deadline), "timed out after %s: %v", startTimeout, err)
	}
}

func runCommand(t testing.TB, command *exec.Cmd) {
	t.Helper()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%v: %s", command.Args, output)
}
