package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const minMemory = 1 << 20 // the least that LARDER_MEMORY may be

var importKinds = []string{"authors", "skus", "cookbooks"}

// larder is what a target that runs Larder has beyond a peer.
type larder struct {
	port, opsPort string
	settings      []string
	mariaDB       mariaDB
	cached, cold  bool
	tokens        []string // by account, like accounts
}

type mariaDB struct{ port, password string }

func (m mariaDB) dsn() string {
	return fmt.Sprintf("larder:%s@tcp(%s)/larder", m.password, loopback(m.port))
}

func (m mariaDB) query(ctx context.Context, statement string) (string, error) {
	return output(command(ctx, []string{"MYSQL_PWD=" + m.password}, "mariadb", "--no-defaults", "--protocol=tcp", "--skip-ssl",
		"--host=127.0.0.1", "--port="+m.port, "--user=larder", "--skip-column-names", "--execute="+statement, "larder"))
}

// startMariaDB leaves durability at its defaults, and makes an empty database.
func (t *target) startMariaDB(ctx context.Context, m mariaDB) error {
	owner, err := user.Current()
	if err != nil {
		return err
	}
	common := []string{"--no-defaults", "--user=" + owner.Username, "--datadir=" + filepath.Join(t.dir, "mariadb")}
	if _, err := output(command(ctx, nil, slices.Concat([]string{"mariadb-install-db"}, common, []string{"--skip-test-db"})...)); err != nil {
		return err
	}
	initFile := filepath.Join(t.dir, "init.sql")
	statements := "CREATE DATABASE larder;\nGRANT ALL ON larder.* TO larder@'127.0.0.1' IDENTIFIED BY '" + m.password + "';\n"
	if err := os.WriteFile(initFile, []byte(statements), 0o600); err != nil {
		return err
	}
	return t.serve(ctx, m.port, nil, slices.Concat([]string{"mariadbd"}, common, []string{
		"--bind-address=127.0.0.1", "--port=" + m.port, "--socket=mariadb.sock", "--skip-name-resolve",
		"--character-set-server=utf8mb4", "--innodb-buffer-pool-size=1G", "--init-file=" + initFile,
	})...)
}

// writeDataset makes the files to import, once, and works out from their size the memory of a cold scenario.
func (b *bench) writeDataset() error {
	if b.coldMemory > 0 {
		return nil
	}
	if err := b.data.Write(b.dir); err != nil {
		return err
	}
	var size int64
	for _, kind := range importKinds {
		info, err := os.Stat(b.importFile(kind))
		if err != nil {
			return err
		}
		size += info.Size()
	}
	b.coldMemory = max(size/10, minMemory)
	return nil
}

func (b *bench) importFile(kind string) string { return filepath.Join(b.dir, kind+".jsonl") }

func (t *target) larderCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := command(ctx, t.larder.settings, append([]string{t.binary}, args...)...)
	cmd.Dir = t.dir
	return cmd
}

func (t *target) startLarder(ctx context.Context, port, redisPort, mariaDBPort, opsPort string) error {
	l := &larder{port: port, opsPort: opsPort, mariaDB: mariaDB{mariaDBPort, rand.Text()}, cached: t.name == "larder"}
	l.settings = []string{
		"LARDER_MYSQL_DSN=" + l.mariaDB.dsn(),
		"LARDER_REDIS_URL=redis://" + loopback(redisPort),
		"LARDER_LISTEN=" + loopback(port),
		"LARDER_OPS_LISTEN=" + loopback(opsPort),
		"LARDER_RATE_LIMIT=1000000", // The limiter does its work, and turns nothing away.
	}
	t.larder = l
	if err := t.startMariaDB(ctx, l.mariaDB); err != nil {
		return err
	}
	if err := t.startRedis(ctx, redisPort); err != nil {
		return err
	}
	if err := t.fillDatabase(ctx); err != nil {
		return err
	}
	if !l.cached {
		t.stopLast() // Only the import needed Redis.
		l.settings = append(l.settings, "LARDER_CACHE=false")
	}
	if err := t.serveLarder(ctx); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.workload, func(s scenario) bool { return s.uses(t.name) && s.signsIn() }) {
		return nil
	}
	return t.signIn(ctx)
}

// checkUncached refuses a binary that would ignore LARDER_CACHE, and so be compared with itself.
func checkUncached(ctx context.Context, binary string) error {
	help, err := output(command(ctx, nil, binary, "serve", "--help"))
	if err == nil && !strings.Contains(help, "LARDER_CACHE") {
		err = fmt.Errorf("%s has no setting LARDER_CACHE, which the larder-uncached target needs", binary)
	}
	return err
}

func (t *target) fillDatabase(ctx context.Context) error {
	if err := t.writeDataset(); err != nil {
		return err
	}
	if _, err := output(t.larderCommand(ctx, "migrate")); err != nil {
		return err
	}
	for _, kind := range importKinds {
		took, peakMiB, err := watch(t.larderCommand(ctx, "import", kind, t.importFile(kind)))
		if err != nil {
			return err
		}
		log.Printf("%s, import %s: %.1f s, peak RSS %.0f MiB", t.name, kind, took.Seconds(), peakMiB)
	}
	token, err := output(t.larderCommand(ctx, "token", "bench", "--admin"))
	t.admin = "Bearer " + token
	return err
}

func (t *target) serveLarder(ctx context.Context) error {
	l := t.larder
	settings := slices.Clone(l.settings)
	if l.cold {
		settings = append(settings, fmt.Sprint("LARDER_MEMORY=", t.coldMemory))
	}
	if err := t.serve(ctx, l.port, settings, t.binary, "serve"); err != nil {
		return err
	}
	return t.server().await(ctx, func() error {
		_, err := get(ctx, "http://"+loopback(l.port)+"/readyz", client.Timeout)
		return err
	})
}

// setMemory restarts Larder, on the same MariaDB and Redis, unless it has the scenario's memory already.
func (t *target) setMemory(ctx context.Context, s scenario) error {
	if t.larder == nil || t.larder.cold == s.cold {
		return nil
	}
	memory := "its default memory"
	if s.cold {
		memory = fmt.Sprintf("%.1f MB of memory", float64(t.coldMemory)/1e6)
	}
	log.Printf("restarting %s with %s", t.name, memory)
	client.CloseIdleConnections()
	t.stopLast()
	t.larder.cold = s.cold
	return t.serveLarder(ctx)
}

// drained returns an error while the worker has outbox rows left to deal with.
func (l *larder) drained(ctx context.Context) error {
	left, err := l.mariaDB.query(ctx, "SELECT COUNT(*) FROM outbox")
	if err == nil && left != "0" {
		err = fmt.Errorf("%s outbox rows are left", left)
	}
	return err
}

// saveProfile loads Larder for one more round, which counts for nothing, and keeps its CPU profile.
func (t *target) saveProfile(ctx context.Context, s scenario, pass int) error {
	saved := make(chan error, 1)
	go func() {
		url := fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%d", loopback(t.larder.opsPort), t.seconds)
		profile, err := get(ctx, url, time.Duration(t.seconds)*time.Second+client.Timeout)
		if err == nil {
			err = os.WriteFile(filepath.Join(t.profileDir, s.name+".pprof"), profile, 0o644)
		}
		saved <- err
	}()
	_, err := t.measure(ctx, s, t.seconds, pass)
	return errors.Join(err, <-saved)
}
