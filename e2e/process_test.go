package e2e

import (
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// process is one run of the binary. It ends with its test at the latest.
type process struct {
	t              *testing.T
	command        *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
	http           *http.Client
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func launch(t *testing.T, command *exec.Cmd) *process {
	p := &process{t: t, command: command, exited: make(chan struct{})}
	p.http = &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: 32}}
	command.Stdout, command.Stderr = &p.stdout, &p.stderr
	require.NoError(t, command.Start())
	go func() {
		_ = command.Wait() // The exit status says the same.
		close(p.exited)
	}()
	t.Cleanup(func() {
		if p.running() {
			p.kill()
		}
		assert.NotRegexp(t, `DATA RACE|"level":"ERROR"`, p.stderr.String())
		if log := p.stderr.String(); t.Failed() && log != "" {
			t.Logf("larder %s:\n%s", strings.Join(command.Args[1:], " "), log)
		}
	})
	return p
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// wait returns the exit status.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatalf("%v is still running", p.command.Args)
	}
	return p.command.ProcessState.ExitCode()
}

// succeeds returns the standard output of a command that must exit with 0.
func (p *process) succeeds() string {
	p.t.Helper()
	require.Zero(p.t, p.wait(), "exit status of %v", p.command.Args)
	return p.stdout.String()
}

// fails returns the standard error of a command that must not exit with 0.
func (p *process) fails() string {
	p.t.Helper()
	require.NotZero(p.t, p.wait(), "exit status of %v", p.command.Args)
	return p.stderr.String()
}

func (p *process) terminate() {
	p.http.CloseIdleConnections() // A server waits five seconds for one that was never used.
	require.NoError(p.t, p.command.Process.Signal(syscall.SIGTERM))
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have just exited.
	<-p.exited
}

// await returns the first group of a pattern, once the process has printed it.
func (p *process) await(pattern string) string {
	p.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		running := p.running()
		if match := wanted.FindStringSubmatch(p.stdout.String() + p.stderr.String()); match != nil {
			return match[1]
		}
		require.True(p.t, running && time.Now().Before(deadline), "%v never printed %s", p.command.Args, pattern)
	}
}

func (p *process) address() string { return p.await(`"msg":"serving".*?"address":"([^"]+)"`) }

// guest waits until `larder serve` is listening.
func (p *process) guest() client {
	return client{t: p.t, http: p.http, origin: "http://" + p.address()}
}
