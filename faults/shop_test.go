//go:build linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
)

const shopServers, pageSize = 2, 20

// What `larder seed` adds besides cookbooks.
const seededProducts, cookbooksPerAuthor = 1000, 100

// shop is a site whose cookbooks were seeded, with ids from 1 in the order of their age.
type shop struct {
	*site
	cookbooks int
	warmed    bool
	loads     uint64 // how many crowds have begun
}

func prepareDrill(r *rig) {
	r.seed(r.small)
	r.seed(r.large)
}

// seed fills the shop's database, unless an earlier run has finished doing so.
func (r *rig) seed(s *shop) {
	done := filepath.Join(r.folder, s.schema+".seeded")
	if _, err := os.Stat(done); err == nil {
		return
	}
	pool := s.db.open(defaultSchema)
	defer pool.Close()
	for _, statement := range []string{"DROP DATABASE IF EXISTS ", "CREATE DATABASE "} {
		_, err := pool.ExecContext(r.t.Context(), statement+s.schema)
		require.NoError(r.t, err)
	}
	took, peak := s.measure("seed", "--cookbooks", strconv.Itoa(s.cookbooks))
	require.NoError(r.t, os.WriteFile(done, nil, 0o600))
	printTable("Seed", row{"Cookbooks", "Time", "Cookbooks a second", "Peak RSS"},
		row{s.cookbooks, took, int(float64(s.cookbooks) / took.Seconds()), mebibytes(peak)})
}

// measure runs larder to its end, and returns its time and peak resident bytes.
func (s *shop) measure(args ...string) (took time.Duration, peak int64) {
	command, began := s.larder(args...), time.Now()
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output(s.t, command)
	return time.Since(began), command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// open starts the shop's servers, unless they are running.
func (r *rig) open(s *shop) *shop {
	if s.servers != nil {
		return s
	}
	r.seed(s)
	if r.broker == nil && *withBroker {
		r.broker = startBroker(r.t, r.ports)
	}
	s.broker = r.broker
	s.signInAdmin()
	for range shopServers {
		s.addServer(r.ports, s.db.address)
	}
	s.awaitServers()
	return s
}

// warm fills Redis, the first time.
func (s *shop) warm() *shop {
	if s.warmed {
		return s
	}
	s.warmed = true
	var rows []row
	run := func(what string, flags ...string) {
		took, peak := s.measure(append([]string{"cache", "warm"}, flags...)...)
		keys, bytes := s.redisUsage()
		rows = append(rows, row{what, took, mebibytes(peak), keys, mebibytes(bytes)})
	}
	run("Every card")
	if *warmBodies > 0 {
		run(fmt.Sprintf("The newest %d, whole", *warmBodies), "--bodies", "--cookbooks", strconv.Itoa(*warmBodies))
	}
	s.awaitRedis()
	printTable("Warm", row{"Values", "Time", "Peak RSS", "Keys in Redis afterwards", "Memory of the primaries"}, rows...)
	return s
}

func (s *shop) redisUsage() (keys int, bytes int64) {
	for _, n := range s.redis.nodes().primaries() {
		keys, bytes = keys+n.count("dbsize"), bytes+n.figure("used_memory")
	}
	return keys, bytes
}

// cursors returns the feed's cursor of each cookbook. Only a walk of the whole feed could get them from the API.
func (s *shop) cursors(cookbooks []int) map[int]string {
	const idsAtOnce = 1000
	pool := s.db.open(s.schema)
	defer pool.Close()
	cursors := map[int]string{}
	read := func(some []int) {
		numbers := strings.ReplaceAll(strings.Trim(fmt.Sprint(some), "[]"), " ", ",")
		rows, err := pool.QueryContext(s.t.Context(), "SELECT id, created_at FROM cookbooks WHERE id IN ("+numbers+")")
		require.NoError(s.t, err)
		defer rows.Close()
		for rows.Next() {
			var item lists.Item
			require.NoError(s.t, rows.Scan(&item.ID, &item.At))
			cursors[int(item.ID)] = lists.Feed.Cursor(item)
		}
		require.NoError(s.t, rows.Err())
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(cookbooks)))
	for some := range slices.Chunk(distinct, idsAtOnce) {
		read(some)
	}
	require.Equal(s.t, len(distinct), len(cursors), "cookbooks found in %s", s.schema)
	return cursors
}

type category struct {
	Name          string
	CookbookCount int
}

func (s *shop) largestCategory() category {
	var all []category
	_, err := s.admin().ask(&all, "{ it: categories { name cookbookCount } }")
	require.NoError(s.t, err)
	return slices.MaxFunc(all, func(a, b category) int { return a.CookbookCount - b.CookbookCount })
}

func publish(author client, in category) error {
	_, err := author.mutate("cookbook { id title author { name } }",
		`createCookbook(input: {title: "Plain rice", category: %q, foods: [{name: "rice"}], steps: [{text: "Boil."}]})`, in.Name)
	return err
}

func cookbookID(number int) string { return ids.Cookbook.Format(int64(number)) }
