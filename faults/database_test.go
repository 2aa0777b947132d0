//go:build linux

package faults

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

// database is a MariaDB or MySQL server.
type database struct {
	*process
	address string
}

const defaultSchema = "larder"

func startMariaDB(t *testing.T, ports *ports) *database {
	flags := append(databaseFlags(t, filepath.Join(t.TempDir(), "data")), "--innodb-log-file-size=16M")
	output(t, exec.CommandContext(t.Context(), "mariadb-install-db", append(flags, "--skip-test-db")...))

	program, err := exec.LookPath("mariadbd")
	if err != nil {
		program = "/usr/sbin/mariadbd" // Debian keeps it off an ordinary user's PATH.
	}
	return startDatabase(t, ports, program, flags)
}

// startMySQL keeps its data in a folder, which it creates the first time.
func startMySQL(t *testing.T, ports *ports, folder string, settings ...string) *database {
	program := output(t, exec.CommandContext(t.Context(), servicesScript, "mysqld"))
	if _, err := os.Stat(folder); err != nil {
		partial := folder + ".partial"
		require.NoError(t, os.RemoveAll(partial))
		output(t, exec.CommandContext(t.Context(), program, append(databaseFlags(t, partial), "--initialize-insecure")...))
		require.NoError(t, os.Rename(partial, folder))
	}
	return startDatabase(t, ports, program, slices.Concat(databaseFlags(t, folder), settings, []string{"--mysqlx=OFF"}))
}

func databaseFlags(t *testing.T, folder string) []string {
	account, err := user.Current()
	require.NoError(t, err)
	return []string{"--no-defaults", "--user=" + account.Username, "--datadir=" + folder, "--tmpdir=" + t.TempDir(), "--skip-name-resolve"}
}

func startDatabase(t *testing.T, ports *ports, program string, flags []string) *database {
	setup, port := filepath.Join(t.TempDir(), "init.sql"), ports.take(1)
	require.NoError(t, os.WriteFile(setup, []byte(`CREATE DATABASE IF NOT EXISTS `+defaultSchema+`;
		CREATE USER IF NOT EXISTS 'larder'@'127.0.0.1' IDENTIFIED BY 'larder';
		GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX, REFERENCES ON *.* TO 'larder'@'127.0.0.1';
		CREATE USER IF NOT EXISTS 'operator'@'127.0.0.1' IDENTIFIED BY 'operator';
		GRANT ALL ON *.* TO 'operator'@'127.0.0.1';
	`), 0o600))

	db := &database{address: loopback(port)}
	db.process = launch(t, filepath.Base(program), nil, slices.Concat([]string{program}, flags, []string{"--socket=server.sock",
		"--init-file=" + setup, "--bind-address=" + localhost, fmt.Sprint("--port=", port), "--max-connections=500"})...)
	db.awaitReady()
	return db
}

func (db *database) restart() {
	db.start()
	db.awaitReady()
}

func (db *database) awaitReady() {
	pool := db.open(defaultSchema)
	defer pool.Close()
	await(db.t, db.name, func() error { return pool.PingContext(db.t.Context()) })
}

func (db *database) open(schema string) *sql.DB {
	config, err := mysql.ParseDSN(dsn(db.address, schema))
	require.NoError(db.t, err)
	config.User, config.Passwd = "operator", "operator"
	config.Logger = new(mysql.NopLogger)
	connector, err := mysql.NewConnector(config)
	require.NoError(db.t, err)
	return sql.OpenDB(connector)
}

// runClient runs one of MariaDB's client programs on the default schema.
func (db *database) runClient(input, program string, flags ...string) string {
	_, port, _ := strings.Cut(db.address, ":")
	login := []string{"--no-defaults", "--host=" + localhost, "--port=" + port, "--user=operator", "--password=operator", defaultSchema}
	command := exec.CommandContext(db.t.Context(), program, append(login, flags...)...)
	command.Stdin = strings.NewReader(input)
	return output(db.t, command)
}

func (db *database) execute(script string) string {
	return db.runClient(script, "mariadb", "--skip-column-names")
}

func (db *database) dump() string {
	return db.runClient("", "mariadb-dump", "--single-transaction", "--hex-blob")
}

func dsn(address, schema string) string { return "larder:larder@tcp(" + address + ")/" + schema }
