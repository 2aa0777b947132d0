package e2e

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
)

// dump returns a directory with a dump of some tables, or of all.
func (s site) dump(tables ...string) (directory string) {
	directory = s.t.TempDir()
	s.runDocumentedCommand(directory, "dump", tables...)
	return directory
}

func (s site) loadDump(directory string) { s.runDocumentedCommand(directory, "") }

// runDocumentedCommand runs the line of docs/backup.md for the site's engine, as a user with privileges on its database alone.
func (s site) runDocumentedCommand(directory, suffix string, tables ...string) {
	program, path := "mysql"+suffix, os.Getenv("PATH")
	if s.engines.Name == "mariadb" {
		program = strings.TrimSuffix("mariadb-"+suffix, "-")
	} else {
		path = testkit.Service(s.t, "LARDER_TEST_MYSQL_BIN") + string(filepath.ListSeparator) + path
	}
	manual, err := os.ReadFile("../docs/backup.md")
	require.NoError(s.t, err)
	line := regexp.MustCompile(`(?m)^` + program + ` .*`).FindString(string(manual))
	require.Contains(s.t, line, " larder ")

	config, err := mysql.ParseDSN(s.engines.MySQLDSN)
	require.NoError(s.t, err)
	host, port, err := net.SplitHostPort(config.Addr)
	require.NoError(s.t, err)
	user := s.createDatabaseUser(config.DBName)
	login := fmt.Sprintf(" --no-defaults --host=%s --port=%s --user=%s", host, port, user)
	line = strings.Replace(line, " larder ", " "+config.DBName+" "+strings.Join(tables, " ")+" ", 1)

	command := exec.CommandContext(s.t.Context(), "sh", "-c", strings.Replace(line, program, program+login, 1))
	command.Dir, command.Env = directory, append(os.Environ(), "PATH="+path, "MYSQL_PWD="+user)
	printed, err := command.CombinedOutput()
	require.NoError(s.t, err, "%s: %s", line, printed)
}

// createDatabaseUser returns a name, which is also the password.
func (s site) createDatabaseUser(database string) string {
	db, err := sql.Open("mysql", s.engines.MySQLDSN)
	require.NoError(s.t, err)
	name := "backup_" + rand.Text()[:10]
	execute := func(statement string) {
		_, err := db.ExecContext(context.Background(), statement)
		require.NoError(s.t, err)
	}
	execute(fmt.Sprintf("CREATE USER '%[1]s'@'127.0.0.1' IDENTIFIED BY '%[1]s'", name))
	execute(fmt.Sprintf("GRANT ALL ON %s.* TO '%s'@'127.0.0.1'", database, name))
	s.t.Cleanup(func() {
		execute(fmt.Sprintf("DROP USER '%s'@'127.0.0.1'", name))
		require.NoError(s.t, db.Close())
	})
	return name
}
