//go:build linux

package faults

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// process is a program that can be killed and started again. It ends with its test at the latest.
type process struct {
	t         *testing.T
	name      string
	args, env []string
	running   *exec.Cmd
}

func launch(t *testing.T, name string, env []string, args ...string) *process {
	p := &process{t: t, name: name, args: args, env: env}
	t.Cleanup(p.kill)
	p.start()
	return p
}

func (p *process) logFile() string { return filepath.Join(p.t.ArtifactDir(), p.name+".log") }

func (p *process) start() {
	log, err := os.OpenFile(p.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	require.NoError(p.t, err)
	defer log.Close()

	command := exec.CommandContext(context.Background(), p.args[0], p.args[1:]...)
	command.Env, command.Stdout, command.Stderr = p.env, log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // A test that times out runs no cleanup.
	require.NoError(p.t, command.Start())
	p.running = command
}

// kill is kill -9.
func (p *process) kill() {
	if p.running != nil {
		_ = p.running.Process.Kill() // It may have exited.
		_ = p.running.Wait()         // It says that it was killed.
		p.running = nil
	}
}

// terminate sends SIGTERM, and waits for an exit with status 0.
func (p *process) terminate() {
	require.NoError(p.t, p.running.Process.Signal(syscall.SIGTERM))
	require.NoError(p.t, p.running.Wait(), "%s after SIGTERM", p.name)
	p.running = nil
}

// peakMemory is the most bytes that the process has had resident.
func (p *process) peakMemory() (bytes int64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.running.Process.Pid))
	require.NoError(p.t, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &bytes)
	require.NoError(p.t, err)
	return bytes << 10
}

func (p *process) freeze() { require.NoError(p.t, p.running.Process.Signal(syscall.SIGSTOP)) }
func (p *process) thaw()   { require.NoError(p.t, p.running.Process.Signal(syscall.SIGCONT)) }

// showLogOnFailure prints the end of the log after a test that failed.
func (p *process) showLogOnFailure() {
	const shown = 15
	file := p.logFile()
	p.t.Cleanup(func() {
		if log, err := os.ReadFile(file); err == nil && p.t.Failed() {
			lines := strings.SplitAfter(string(log), "\n")
			p.t.Logf("the log of %s ends:\n%s", p.name, strings.Join(lines[max(0, len(lines)-shown):], ""))
		}
	})
}

// output runs a command that must succeed, and returns its standard output.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var complaints bytes.Buffer
	command.Stderr = &complaints
	text, err := command.Output()
	require.NoError(t, err, "%v: %s", command.Args, &complaints)
	return strings.TrimSpace(string(text))
}

// environment is the test's own without Larder's settings, and then the given ones.
func environment(settings ...string) (env []string) {
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "LARDER_") {
			env = append(env, setting)
		}
	}
	return append(env, settings...)
}
