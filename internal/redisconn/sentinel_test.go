package redisconn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/redisconn"
	"github.com/larder/larder/internal/testserver"
)

func TestSentinelCredentials(t *testing.T) {
	const namedUser = "user larder on >named ~* &* +@all"
	for _, c := range []struct {
		name, dataPassword, sentinelPassword string
		sentinelConfig                       []string
		userinfo, query                      string
		expectedUser, expectedError          string
	}{
		{name: "one password for both", dataPassword: "one", sentinelPassword: "one", userinfo: ":one@", expectedUser: "default"},
		{name: "only the data nodes have one", dataPassword: "one", userinfo: ":one@", expectedUser: "default"},
		{name: "only the sentinels have one", sentinelPassword: "one", userinfo: ":one@", expectedUser: "default"},
		{name: "one password as a parameter", dataPassword: "one", sentinelPassword: "one", query: "&password=one", expectedUser: "default"},
		{name: "two passwords", dataPassword: "data", sentinelPassword: "other", userinfo: ":other@", query: "&password=data", expectedUser: "default"},
		{name: "a user that the sentinels lack", dataPassword: "data", userinfo: "larder:named@", expectedUser: "larder"},
		{
			name: "a user on both, with a database and a client name", dataPassword: "data", sentinelPassword: "other", sentinelConfig: []string{namedUser},
			userinfo: "larder:named@", query: "&db=1&client_name=api", expectedUser: "larder",
		},
		{
			name: "a user for the sentinels alone", sentinelPassword: "other", sentinelConfig: []string{namedUser},
			userinfo: "larder:named@", query: "&password=", expectedUser: "default",
		},
		{name: "wrong for the data nodes", dataPassword: "data", userinfo: ":hunter2@", expectedError: "WRONGPASS"},
		{name: "wrong for the sentinels", dataPassword: "hunter2", sentinelPassword: "other", userinfo: ":hunter2@", expectedError: "WRONGPASS"},
	} {
		t.Run(c.name, func(t *testing.T) {
			primary := testserver.StartRedis(t, testserver.RedisOptions{Password: c.dataPassword, Config: []string{namedUser}})
			sentinel := testserver.StartSentinel(t, primary, testserver.RedisOptions{Password: c.sentinelPassword, Config: c.sentinelConfig})
			target, err := redisconn.Parse("redis+sentinel://" + c.userinfo + sentinel.Addr + "?master_name=larder" + c.query)
			require.NoError(t, err)
			client := target.Open()
			defer client.Close()

			user, err := client.Do(t.Context(), "acl", "whoami").Text()
			if c.expectedError != "" {
				require.ErrorContains(t, err, c.expectedError)
				require.NotContains(t, err.Error(), "hunter2")
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.expectedUser, user)
			for _, address := range []string{sentinel.Addr, primary.Addr} {
				server := target.OpenServer(address, "")
				assert.NoError(t, server.Ping(t.Context()).Err())
				assert.NoError(t, server.Close())
			}
		})
	}
}
