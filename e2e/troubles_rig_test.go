//go:build unix

package e2e

import (
	"bufio"
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/testkit"
)

var troubleTime = flag.Duration("troubles.time", 2*time.Second, "how long each lasting trouble goes on; the drill takes 10s")

// rig is a site with a Redis of its own, whose servers each reach MariaDB through a tap.
type rig struct {
	site
	redis   *ownRedis
	servers []tappedServer
}

type tappedServer struct {
	client
	ops client
	tap *tap
}

// onRig does not run in parallel: these tests load the machine, and would upset one another's counts.
func onRig(t *testing.T, test func(*testing.T, *rig)) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		if e.Name != "mariadb" {
			t.Skip("troubles are tried on MariaDB")
		}
		own := &ownRedis{t: t, address: freeAddress(t)}
		own.start()
		e.RedisURL = "redis://" + own.address
		test(t, &rig{site: newSite(t, e), redis: own})
	})
}

// stock imports one author's cookbooks, with the ids from 1 and the title "0".
func (r *rig) stock(cookbooks int, summary func() string) {
	r.load("authors", 1, numberedAuthor)
	r.load("cookbooks", cookbooks, func(id int) obj {
		return draft(obj{"authorId": 1, "title": "0", "summary": summary(), "createdAt": second(id)})
	})
}

func noSummary() string { return "" }

// start adds servers that run no worker unless flags say so, since its reads would be counted too.
func (r *rig) start(servers int, flags ...string) {
	for range servers {
		config, err := mysql.ParseDSN(r.engines.MySQLDSN)
		require.NoError(r.t, err)
		tap, ops := newTap(r.t, config.Addr), freeAddress(r.t)
		config.Addr = tap.address
		guest := r.with("LARDER_MYSQL_DSN="+config.FormatDSN(), "LARDER_OPS_LISTEN="+ops).serve(append([]string{"--worker=false"}, flags...)...)
		guest.http.Transport.(*http.Transport).MaxIdleConnsPerHost = 1000
		guest.query("{ __typename }")
		r.servers = append(r.servers, tappedServer{guest, client{t: r.t, http: guest.http, origin: "http://" + ops}, tap})
	}
}

// server spreads numbered callers over the servers.
func (r *rig) server(n int) tappedServer { return r.servers[n%len(r.servers)] }

// cook is the author of the cookbooks, on the first server.
func (r *rig) cook() client {
	return r.servers[0].as(strings.TrimSpace(r.larder("token", "cook1").succeeds()))
}

func (r *rig) sum(figure func(tappedServer) int64) (total int64) {
	for _, s := range r.servers {
		total += figure(s)
	}
	return total
}

// byHand runs SQL behind the servers' backs.
func (r *rig) byHand(title string, cookbookIDs ...int64) {
	db := r.engines.Database(r.t)
	for _, id := range cookbookIDs {
		require.NoError(r.t, db.Write.Cookbook.UpdateOneID(id).SetTitle(title).Exec(r.t.Context()))
	}
}

func (s tappedServer) report() (report cache.Report) {
	require.NoError(s.t, json.Unmarshal(s.ops.get("/cache").body, &report))
	return report
}

func cookbookID[N int | int64](id N) string { return fmt.Sprint("cookbook_", id) }

// title returns a cookbook's title, and whether the answer was marked stale. Any goroutine may call it.
func (c client) title(id int) (title string, stale bool, _ error) {
	r, err := c.fetch(http.MethodPost, "/graphql", fmt.Appendf(nil, `{"query":"{ cookbook(id: \"cookbook_%d\") { title } }"}`, id))
	if err != nil {
		return "", false, err
	}
	data, err := r.decode()
	return data.text("cookbook.title"), r.header.Get("Larder-Stale") == "true", err
}

func (c client) mustTitle(id int) string {
	c.t.Helper()
	title, _, err := c.title(id)
	require.NoError(c.t, err)
	return title
}

// until asks on the test's own goroutine, so the condition may fail the test.
func until(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(pollInterval) {
		require.True(t, time.Now().Before(deadline), "waited in vain until %s", what)
	}
}

// share has some callers do the jobs numbered from 0, and stops them at the first failure.
func share(t *testing.T, callers, jobs int, do func(job int) error) {
	t.Helper()
	var next atomic.Int64
	var running sync.WaitGroup
	ctx, fail := context.WithCancelCause(t.Context())
	defer fail(nil)
	for range callers {
		running.Go(func() {
			for job := int(next.Add(1)) - 1; job < jobs && ctx.Err() == nil; job = int(next.Add(1)) - 1 {
				if err := do(job); err != nil {
					fail(err)
				}
			}
		})
	}
	running.Wait()
	require.NoError(t, context.Cause(ctx))
}

// crowd is callers who each do something over and over.
type crowd struct {
	stop func()

	mu       sync.Mutex
	took     []time.Duration
	failures []error
}

// gather gives each call a number of its own, from 0.
func gather(t *testing.T, callers int, do func(n int) error) *crowd {
	var next atomic.Int64
	var running sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	c := &crowd{stop: func() { cancel(); running.Wait() }}
	t.Cleanup(c.stop)
	for range callers {
		running.Go(func() {
			for ctx.Err() == nil {
				began := time.Now()
				err := do(int(next.Add(1)) - 1)
				c.mu.Lock()
				if c.took = append(c.took, time.Since(began)); err != nil {
					c.failures = append(c.failures, err)
				}
				c.mu.Unlock()
			}
		})
	}
	return c
}

func (c *crowd) calls() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.took)
}

// finish stops a crowd that must have had no failure, and returns how many calls it made.
func (c *crowd) finish(t *testing.T) int {
	t.Helper()
	c.stop()
	require.Empty(t, c.failures[:min(len(c.failures), 3)], "%d of %d calls failed", len(c.failures), len(c.took))
	return len(c.took)
}

// percentile is for a crowd that has stopped.
func (c *crowd) percentile(p int) time.Duration {
	slices.Sort(c.took)
	return c.took[(len(c.took)-1)*p/100].Round(100 * time.Microsecond)
}

// randomText is printable, and too random for the cache to compress.
func randomText(size int) string {
	text := make([]byte, size)
	_, _ = rand.Read(text) // It never fails.
	for i, b := range text {
		text[i] = '!' + b%94
	}
	return string(text)
}

func listen(t *testing.T) net.Listener {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return listener
}

func freeAddress(t *testing.T) string {
	listener := listen(t)
	defer listener.Close()
	return listener.Addr().String()
}

// ownRedis is a redis-server that a test may fill, freeze or kill.
type ownRedis struct {
	*redis.Client
	t       *testing.T
	address string
	process *process
}

func (r *ownRedis) start() {
	host, port, _ := net.SplitHostPort(r.address)
	r.process = launch(r.t, exec.CommandContext(r.t.Context(), "redis-server", "--bind", host, "--port", port, "--save", "", "--dir", r.t.TempDir()))
	r.process.await(`(Ready to accept connections)`)
	client := redis.NewClient(&redis.Options{Addr: r.address, Protocol: 2, ReadTimeout: patience})
	r.t.Cleanup(func() { require.NoError(r.t, client.Close()) })
	r.Client = client
}

// figure returns a number from INFO, or 0. Name is what comes before it, such as "used_memory:".
func (r *ownRedis) figure(name string) int {
	info, err := r.Info(r.t.Context(), "everything").Result()
	require.NoError(r.t, err)
	_, rest, _ := strings.Cut(info, "\n"+name)
	digits, _, _ := strings.Cut(rest, "\r")
	figure, _ := strconv.Atoi(digits)
	return figure
}

// values returns the strings whose names match a pattern.
func (r *ownRedis) values(pattern string) (values []string) {
	names, err := r.Keys(r.t.Context(), pattern).Result()
	require.NoError(r.t, err)
	for _, name := range names {
		if value, err := r.Get(r.t.Context(), name).Result(); err == nil {
			values = append(values, value)
		}
	}
	return values
}

// mentions returns how often clients' commands match a pattern during some work.
func (r *ownRedis) mentions(pattern string, work func()) int {
	conn, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.address)
	require.NoError(r.t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "MONITOR\r\n")
	require.NoError(r.t, err)
	lines := bufio.NewScanner(conn)
	lines.Buffer(nil, 16<<20)
	require.True(r.t, lines.Scan())

	wanted, end, counted := regexp.MustCompile(pattern), rand.Text(), make(chan int, 1)
	go func() {
		count := 0
		for lines.Scan() && !strings.Contains(lines.Text(), end) {
			if !strings.Contains(lines.Text(), " lua] ") {
				count += len(wanted.FindAllIndex(lines.Bytes(), -1))
			}
		}
		counted <- count
	}()
	work()
	require.NoError(r.t, r.Echo(r.t.Context(), end).Err())
	count := <-counted
	require.NoError(r.t, lines.Err())
	return count
}
