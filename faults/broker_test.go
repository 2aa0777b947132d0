//go:build linux

package faults

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// What scripts/services does with its ports.
const servicePorts, nameServerOffset = 20, 3

var servicesScript = filepath.Join(repository, "scripts", "services")

// broker is a RocketMQ name server and broker, which scripts/services runs.
type broker struct {
	t       *testing.T
	address string
	env     []string
}

func startBroker(t *testing.T, ports *ports) *broker {
	first := ports.take(servicePorts)
	b := &broker{t, loopback(first + nameServerOffset),
		environment("LARDER_SERVICES_DIR="+t.TempDir(), fmt.Sprint("LARDER_SERVICES_PORT=", first))}

	// The script's processes outlive it. This shell ends them when its input closes, however the test ends.
	input, leash, err := os.Pipe()
	require.NoError(t, err)
	defer input.Close()
	guard := exec.CommandContext(context.Background(), "sh", "-c", `read -r _; "$0" kill rocketmq`, servicesScript)
	guard.Env, guard.Stdin, guard.SysProcAttr = b.env, input, &syscall.SysProcAttr{Setsid: true}
	require.NoError(t, guard.Start())
	t.Cleanup(func() {
		leash.Close()
		require.NoError(t, guard.Wait())
	})

	b.start()
	return b
}

// brokerStartup keeps the start of a broker apart from the other trials' faults. Its two JVMs saturate
// two cores for about ten seconds, which a trial that is timing its recovery would blame on Larder.
var brokerStartup sync.RWMutex

func (b *broker) start() {
	brokerStartup.Lock()
	defer brokerStartup.Unlock()
	b.run("start")
}

func (b *broker) kill() { b.run("kill") }

func (b *broker) run(verb string) {
	command := exec.CommandContext(b.t.Context(), servicesScript, verb, "rocketmq")
	command.Env = b.env
	output(b.t, command)
}
