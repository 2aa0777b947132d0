package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/internal/testserver"
)

func TestMySQLWithTLSAndLeastPrivileges(t *testing.T) {
	t.Parallel()
	for _, product := range []string{"mysql", "mariadb"} {
		t.Run(product, func(t *testing.T) {
			ca := testserver.NewCA(t)
			server := testserver.StartMySQL(t, product, ca)
			server.Run(t, readServicesExample(t, "GRANT"))
			dsn := "LARDER_MYSQL_DSN=larder:" + servicePassword + "@tcp(" + server.Addr + ")/larder"
			s := bareSite(t).with(dsn+"?"+ca.IssueParameters(t), "LARDER_REDIS_URL="+testkit.Embedded(t).RedisURL)
			checkProblem := func(change, undo, pattern string) {
				t.Helper()
				server.Run(t, change)
				requireDoctorProblem(s, pattern)
				server.Run(t, undo)
			}
			checkPrivileges := func(privileges ...string) {
				t.Helper()
				for _, privilege := range privileges {
					checkProblem("REVOKE "+privilege+" ON larder.* FROM larder", "GRANT "+privilege+" ON larder.* TO larder", "lacks.*GRANT "+privilege)
				}
			}

			requireDoctorProblem(s.with(dsn+"?tls=true"), "unknown authority.*tls_ca")
			requireDoctorProblem(s.with(dsn+"?tls_server_name=other.test&"+ca.IssueParameters(t)), "other.test.*tls_server_name")
			requireDoctorProblem(s.with(dsn+"?tls_ca="+ca.CertFile), "Access denied.*tls_cert")

			checkPrivileges("CREATE", "ALTER", "INSERT")
			checkProblem("SET GLOBAL binlog_format = STATEMENT", "SET GLOBAL binlog_format = MIXED", "binlog_format is STATEMENT")
			s.larder("doctor").succeeds()
			assert.Equal(t, "0", server.QueryText(t, "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = 'larder'"))

			s.larder("migrate").succeeds()
			settingCount := server.QueryText(t, "SELECT COUNT(*) FROM larder.settings")
			assert.Contains(t, s.larder("doctor").succeeds(), "a write succeeded")
			assert.Equal(t, settingCount, server.QueryText(t, "SELECT COUNT(*) FROM larder.settings"))
			checkPrivileges("SELECT", "INSERT", "UPDATE", "DELETE")
			checkProblem("SET GLOBAL read_only = ON", "SET GLOBAL read_only = OFF", "read-only")
			checkProblem("CREATE TRIGGER larder.refuse BEFORE INSERT ON larder.settings FOR EACH ROW SIGNAL SQLSTATE '45000'",
				"DROP TRIGGER larder.refuse", "a write failed")
			checkShopWorks(s)

			server.Run(t, "ALTER USER larder REQUIRE SSL; REVOKE CREATE, ALTER ON larder.* FROM larder")
			assert.Regexp(t, "warning .*lacks the ALTER", s.with(dsn+"?tls=true", "SSL_CERT_FILE="+ca.CertFile).larder("doctor").succeeds())
		})
	}
}
