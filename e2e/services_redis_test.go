package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testserver"
)

const redisCredentials = "larder:" + servicePassword + "@"

// createDocumentedRedisUser runs the ACL SETUSER command of docs/services.md that contains marker.
func createDocumentedRedisUser(t *testing.T, marker string, servers ...*testserver.Redis) {
	var arguments []any
	for word := range strings.FieldsSeq(readServicesExample(t, marker)) {
		arguments = append(arguments, word)
	}
	for _, server := range servers {
		server.Run(t, arguments...)
	}
}

func assertNoACLDenials(t *testing.T, servers ...*testserver.Redis) {
	for _, server := range servers {
		entries, err := server.ACLLog(t.Context(), 100).Result()
		require.NoError(t, err)
		for _, entry := range entries {
			// The client library sends these optional commands, and ignores a refusal.
			assert.Contains(t, []string{"client|setinfo", "command"}, entry.Object, "denied on %s", server.Addr)
		}
	}
}

func TestRedisWithTLSAndACL(t *testing.T) {
	t.Parallel()
	ca := testserver.NewCA(t)
	server := testserver.StartRedis(t, testserver.RedisOptions{CA: ca, Password: "admin"})
	createDocumentedRedisUser(t, "~larder:*", server)
	s, url := bareSite(t), "LARDER_REDIS_URL=rediss://"+redisCredentials+server.Addr+"/1"

	requireDoctorProblem(s.with(url), "unknown authority.*tls_ca")
	requireDoctorProblem(s.with(url+"?tls_server_name=other.test&"+ca.IssueParameters(t)), "other.test.*tls_server_name")
	requireDoctorProblem(s.with(url+"?tls_ca="+ca.CertFile), "tls_cert")
	requireDoctorProblem(s.with("LARDER_REDIS_URL=redis://"+server.Addr), "rediss")

	s = s.with(url + "?" + ca.IssueParameters(t))
	assert.Contains(t, s.larder("doctor").succeeds(), "every command and script")
	checkShopWorks(s)
	assertNoACLDenials(t, server)

	server.Run(t, "config", "set", "tls-auth-clients", "no")
	createAdminToken(s.with(url, "SSL_CERT_FILE="+ca.CertFile))
}

func TestRedisClusterWithTLSAndACL(t *testing.T) {
	t.Parallel()
	ca := testserver.NewCA(t)
	// The first node's certificate has the URL's host, the second's its own address, and the third's the URL's host again.
	nodes := testserver.StartCluster(t,
		testserver.RedisOptions{CA: ca, Password: "admin", CertificateHost: "localhost"},
		testserver.RedisOptions{CA: ca, Password: "admin", Host: "127.0.0.2"},
		testserver.RedisOptions{CA: ca, Password: "admin", Host: "127.0.0.3", CertificateHost: "localhost"})
	createDocumentedRedisUser(t, "~larder:*", nodes...)
	s := bareSite(t).with("LARDER_REDIS_URL=rediss+cluster://" + redisCredentials + "localhost:" + nodes[0].Port + "?" + ca.IssueParameters(t))

	assert.Contains(t, s.larder("doctor").succeeds(), "every command and script")
	for _, node := range nodes {
		assert.Zero(t, node.DBSize(t.Context()).Val(), "doctor left keys")
	}
	_, ops := checkShopWorks(s)
	assertNoACLDenials(t, nodes...)

	// With no key allowed, the breaker opens and stays open. Then each shard's probe must pass within ~larder:*.
	for _, node := range nodes {
		node.Run(t, "acl", "setuser", "larder", "resetkeys")
	}
	ops.awaitSample(`larder_cache_breaker_open_shards 65`)
	createDocumentedRedisUser(t, "~larder:*", nodes...)
	ops.awaitSample(`larder_cache_breaker_open_shards 0`)

	nodes[2].Run(t, "acl", "setuser", "larder", "-@scripting")
	requireDoctorProblem(s, "may not run EVAL, EVALSHA")
}

func TestRedisSentinelWithTLSAndOnePassword(t *testing.T) {
	t.Parallel()
	ca := testserver.NewCA(t)
	primary := testserver.StartRedis(t, testserver.RedisOptions{CA: ca, Password: "admin", Host: "127.0.0.2", Config: []string{"masterauth admin"}})
	replica := testserver.StartRedis(t, testserver.RedisOptions{CA: ca, Password: "admin", Host: "127.0.0.3", Config: []string{
		"masterauth admin", "replica-announce-ip 127.0.0.3", "replicaof " + primary.Host + " " + primary.Port,
	}})
	primary.WaitForReply(t, "state=online", "info", "replication")
	sentinel := testserver.StartSentinel(t, primary, testserver.RedisOptions{CA: ca, Password: "admin"})
	createDocumentedRedisUser(t, "~larder:*", primary, replica)
	createDocumentedRedisUser(t, "allchannels", sentinel)
	s := bareSite(t).with("LARDER_REDIS_URL=rediss+sentinel://" + redisCredentials + sentinel.Addr + "?master_name=larder&" + ca.IssueParameters(t))

	admin, ops := checkShopWorks(s)
	assert.Contains(t, s.larder("doctor").succeeds(), "every command and script")

	testserver.WaitUntil(t, func() error { return sentinel.Do(t.Context(), "sentinel", "failover", "larder").Err() })
	ops.awaitSample(fmt.Sprintf(`larder_redis_primary{node=%q} 1`, replica.Addr))
	admin.product("RICE", 1, nil)
	replica.WaitForReply(t, "user=larder", "client", "list")
	replica.WaitForReply(t, "cmdstat_eval", "info", "commandstats")
	ops.awaitSample(`larder_cache_breaker_open_shards 0`)
	assertNoACLDenials(t, primary, replica, sentinel)
}

func TestRedisACLWithoutAnyOneCommandFailsDoctor(t *testing.T) {
	t.Parallel()
	server := testserver.StartRedis(t, testserver.RedisOptions{Password: "admin"})
	s := bareSite(t).with("LARDER_REDIS_URL=redis://" + redisCredentials + server.Addr)
	checkRules := func(pattern string, rules ...any) {
		createDocumentedRedisUser(t, "~larder:*", server)
		server.Run(t, append([]any{"acl", "setuser", "larder"}, rules...)...)
		requireDoctorProblem(s, pattern)
		require.Zero(t, server.DBSize(t.Context()).Val(), "doctor left keys with %v", rules)
	}
	optional := []string{"select", "info", "dbsize", "asking", "cluster|nodes", "cluster|slots", "cluster|shards"}
	for rule := range strings.FieldsSeq(readServicesExample(t, "~larder:*")) {
		if command, ok := strings.CutPrefix(rule, "+"); ok && !slices.Contains(optional, command) {
			checkRules(`(Add \+`+command+` to|'`+command+`' command)`, "-"+command)
		}
	}
	checkRules("DEL, UNLINK", "-del", "-unlink")
	checkRules(`Add ~larder:\*`, "resetkeys", "~shop:*")
	checkRules(`Add ~larder:\*`, "resetkeys", "%R~larder:*")

	server.Run(t, "acl", "setuser", "larder", "resetkeys", "~larder:*", "+@all", "-@dangerous", "+info")
	s.larder("doctor").succeeds()
}

func TestRedisClusterNodeBehindAStandaloneURLFailsDoctor(t *testing.T) {
	t.Parallel()
	// The only node serves every slot, so it never answers MOVED.
	node := testserver.StartCluster(t, testserver.RedisOptions{})[0]
	s := bareSite(t).with("LARDER_REDIS_URL=redis://" + node.Addr)
	requireDoctorProblem(s, `cluster mode.*redis\+cluster://`)
	node.Run(t, "acl", "setuser", "default", "-info")
	requireDoctorProblem(s, `Cluster node.*redis\+cluster://`)
	assert.Zero(t, node.DBSize(t.Context()).Val())
}
