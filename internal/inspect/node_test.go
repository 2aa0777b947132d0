package inspect_test

import (
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/inspect"
)

func TestProductVersionAndModeComeFromINFO(t *testing.T) {
	for reply, expected := range map[string][]string{
		"redis_version:7.0.15\r\nredis_mode:cluster\r\n":                                               {"Redis", "7.0.15", "cluster"},
		"redis_version:7.2.4\r\nserver_name:valkey\r\nvalkey_version:9.0.1\r\nserver_mode:cluster\r\n": {"Valkey", "9.0.1", "cluster"},
	} {
		node := miniredis.RunT(t)
		node.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
			if command == "INFO" {
				peer.WriteBulk(reply)
			}
			return command == "INFO"
		})
		nodes := inspect.NewRedis(target(t, "redis://"+node.Addr()), patience)
		info := nodes.Inspect(t.Context()).Nodes[0].Info
		require.NoError(t, nodes.Close())
		require.Equal(t, expected, []string{info.Product, info.Version, info.Mode})
	}
}
