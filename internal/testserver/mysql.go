package testserver

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the "mysql" driver
	"github.com/stretchr/testify/require"
)

// MySQL is a running server, with a connection pool of an administrator.
type MySQL struct {
	Addr  string
	admin *sql.DB
}

// StartMySQL runs a "mysql" or "mariadb" server with a binary log, and with TLS available under a certificate for 127.0.0.1.
func StartMySQL(t testing.TB, product string, ca *CA) *MySQL {
	directory, port, certificate := t.TempDir(), allocatePorts(t, 1), ca.Issue(t, "127.0.0.1")
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(directory, "data"), "--tmpdir=" + directory, "--innodb-flush-method=nosync"}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	var program string
	if product == "mariadb" {
		requireVariable(t, "LARDER_TEST_MARIADB_DSN")
		if program, _ = exec.LookPath("mariadbd"); program == "" {
			program = "/usr/sbin/mariadbd" // Debian keeps it off an ordinary user's PATH.
		}
		runCommand(t, exec.CommandContext(t.Context(), "mariadb-install-db", slices.Concat(common, []string{"--skip-test-db"})...))
	} else {
		program = filepath.Join(requireVariable(t, "LARDER_TEST_MYSQL_BIN"), "mysqld")
		runCommand(t, exec.CommandContext(t.Context(), program, slices.Concat(common, []string{"--initialize-insecure"})...))
		common = append(common, "--mysqlx=OFF")
	}

	initFile := filepath.Join(directory, "init.sql")
	require.NoError(t, os.WriteFile(initFile, []byte("CREATE USER admin@'127.0.0.1';\nGRANT ALL ON *.* TO admin@'127.0.0.1' WITH GRANT OPTION;\n"), 0o600))
	m := &MySQL{Addr: fmt.Sprint("127.0.0.1:", port)}
	var err error
	m.admin, err = sql.Open("mysql", "admin@tcp("+m.Addr+")/?tls=skip-verify&multiStatements=true")
	require.NoError(t, err)
	t.Cleanup(func() { _ = m.admin.Close() }) // The server has been killed by then.
	startProcess(t, func() error { return m.admin.PingContext(t.Context()) }, program, append(common,
		"--bind-address=127.0.0.1", fmt.Sprint("--port=", port), "--socket=server.sock", "--skip-name-resolve", "--init-file="+initFile,
		"--log-bin=binlog", "--server-id=1", "--ssl-ca="+ca.CertFile, "--ssl-cert="+certificate.CertFile, "--ssl-key="+certificate.KeyFile)...)
	return m
}

// Run runs statements that must succeed.
func (m *MySQL) Run(t testing.TB, statements string) {
	t.Helper()
	_, err := m.admin.ExecContext(t.Context(), statements)
	require.NoError(t, err)
}

// QueryText returns the only value of a query.
func (m *MySQL) QueryText(t testing.TB, query string) (value string) {
	t.Helper()
	require.NoError(t, m.admin.QueryRowContext(t.Context(), query).Scan(&value))
	return value
}
