package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// RocketMQ is a running name server, and a broker of the cluster "larder" with its ACL on.
type RocketMQ struct {
	NameServer string

	script      string
	environment []string
}

// StartRocketMQWithACL takes the path of scripts/services.
func StartRocketMQWithACL(t testing.TB, script string) *RocketMQ {
	requireVariable(t, "LARDER_TEST_ROCKETMQ")
	port := allocatePorts(t, 20)
	r := &RocketMQ{NameServer: fmt.Sprint("127.0.0.1:", port+3), script: script, environment: append(os.Environ(),
		"LARDER_SERVICES_DIR="+t.TempDir(), fmt.Sprint("LARDER_SERVICES_PORT=", port), "LARDER_SERVICES_ROCKETMQ_ADMIN=admin:admin-password")}
	t.Cleanup(func() { runCommand(t, r.newCommand("kill", "rocketmq")) })
	runCommand(t, r.newCommand("start", "rocketmq"))
	return r
}

// RunAdmin runs mqadmin as the super user.
func (r *RocketMQ) RunAdmin(t testing.TB, arguments ...string) {
	t.Helper()
	output, err := r.newCommand(append([]string{"mqadmin"}, arguments...)...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "success") // It exits with 0 after a failure too.
}

func (r *RocketMQ) newCommand(arguments ...string) *exec.Cmd {
	command := exec.Command(r.script, arguments...)
	command.Env = r.environment
	return command
}
