package cache_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/larder/larder/cache"
)

// patience bounds every wait. Only a failing test waits that long.
const patience = 30 * time.Second

func TestMain(m *testing.M) {
	logging.Disable()
	goleak.VerifyTestMain(m)
}

// world is a database and a Redis that some processes share.
type world struct {
	t         *testing.T
	url       string
	namespace string
	redis     redis.UniversalClient

	// table is the options of the tables of processes yet to start.
	table   cache.TableOptions[int64, string]
	journal fakeJournal
	rows    sync.Map
	loads   atomic.Int64
	// afterLoad runs between a load's reading its rows and returning them.
	afterLoad atomic.Pointer[func(context.Context) error]
}

func onEachRedis(t *testing.T, test func(*testing.T, *world)) {
	t.Run("miniredis", func(t *testing.T) { test(t, newEmbeddedWorld(t)) })
	for _, service := range [][2]string{{"redis", "LARDER_TEST_REDIS_URL"}, {"cluster", "LARDER_TEST_REDIS_CLUSTER_URL"}} {
		t.Run(service[0], func(t *testing.T) {
			url := os.Getenv(service[1])
			if url == "" {
				require.NotEqual(t, "1", os.Getenv("LARDER_TEST_REAL"), "%s is not set", service[1])
				t.Skipf("%s is not set", service[1])
			}
			test(t, newWorld(t, url))
		})
	}
}

func newWorld(t *testing.T, url string) *world {
	w := &world{t: t, url: url, namespace: "test_" + rand.Text()[:10]}
	w.redis = w.connect(&wire{})
	w.table = cache.TableOptions[int64, string]{Name: "row", Load: w.load}
	return w
}

// newEmbeddedWorld is for what does not depend on the kind of Redis.
func newEmbeddedWorld(t *testing.T) *world { return newWorld(t, "redis://"+miniredis.RunT(t).Addr()) }

func (w *world) isCluster() bool { return strings.HasPrefix(w.url, "redis+cluster:") }

func (w *world) connect(wire *wire) (client redis.UniversalClient) {
	if w.isCluster() {
		o, err := redis.ParseClusterURL(strings.Replace(w.url, "+cluster", "", 1))
		require.NoError(w.t, err)
		o.ContextTimeoutEnabled, o.Protocol, o.Dialer = true, 2, wire.dial
		client = redis.NewClusterClient(o)
	} else {
		o, err := redis.ParseURL(w.url)
		require.NoError(w.t, err)
		o.ContextTimeoutEnabled, o.Protocol, o.Dialer = true, 2, wire.dial
		client = redis.NewClient(o)
	}
	client.AddHook(wire)
	w.t.Cleanup(func() { require.NoError(w.t, client.Close()) })
	return client
}

func (w *world) load(ctx context.Context, ids []int64) (map[int64]*string, error) {
	w.loads.Add(1)
	rows := map[int64]*string{}
	for _, id := range ids {
		if row, ok := w.rows.Load(id); ok {
			rows[id] = new(row.(string))
		}
	}
	if after := w.afterLoad.Swap(nil); after != nil {
		return rows, (*after)(ctx)
	}
	return rows, nil
}

// commit changes the database and its journal, and tells nobody.
func (w *world) commit(id int64, value string) {
	w.editByHand(id, value)
	w.journal.add(rowKey(id))
}

// editByHand leaves no trace in the journal.
func (w *world) editByHand(id int64, value string) { w.rows.Store(id, value) }

func rowKey(id int64) cache.Key { return cache.Key(fmt.Sprint("row:", id)) }

func (w *world) failNextLoad() { w.onNextLoad(func(context.Context) error { return errDatabaseDown }) }

func (w *world) onNextLoad(after func(context.Context) error) { w.afterLoad.Store(&after) }

// holdNextLoad stops the next load once it has read its rows.
func (w *world) holdNextLoad() *gate {
	g := newGate(w.t)
	w.onNextLoad(func(ctx context.Context) error { g.pass(); return ctx.Err() })
	return g
}

// key spells out the layout in Redis, which releases running side by side must share.
func (w *world) key(id int64) string { return w.bucket(id) + string(rowKey(id)) }

func (w *world) bucket(id int64) string {
	return fmt.Sprintf("%s:{%d}:", w.namespace, xxhash.Sum64String(string(rowKey(id)))%64)
}

// mark is the name of the mark of an id's shard.
func (w *world) mark(id int64) string {
	if w.isCluster() {
		return w.bucket(id) + "mark"
	}
	return w.namespace + ":{0}:mark"
}

// content is "" for a key that is not there.
func (w *world) content(name string) string {
	content, err := w.redis.Get(w.t.Context(), name).Result()
	if !errors.Is(err, redis.Nil) {
		require.NoError(w.t, err)
	}
	return content
}

// dump saves some ids' keys with their marks, and returns a function that rolls Redis back to that.
func (w *world) dump(ids ...int64) (restore func()) {
	ctx, shards, saved := w.t.Context(), map[string][]string{}, map[string][]any{}
	for _, id := range ids {
		shards[w.mark(id)] = append(shards[w.mark(id)], w.key(id))
	}
	for mark := range shards {
		shards[mark] = append(shards[mark], mark)
		contents, err := w.redis.MGet(ctx, shards[mark]...).Result()
		require.NoError(w.t, err)
		saved[mark] = contents
	}
	return func() {
		for mark, names := range shards {
			_, err := w.redis.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
				for i, name := range names {
					if pipe.Del(ctx, name); saved[mark][i] != nil {
						pipe.Set(ctx, name, saved[mark][i], time.Hour)
					}
				}
				return nil
			})
			require.NoError(w.t, err)
		}
	}
}

func (w *world) stream() string { return w.namespace + ":changes" }

func (w *world) do(args ...any) { require.NoError(w.t, w.redis.Do(w.t.Context(), args...).Err()) }

// ttl is negative for a key that is not there.
func (w *world) ttl(id int64) time.Duration {
	ttl, err := w.redis.PTTL(w.t.Context(), w.key(id)).Result()
	require.NoError(w.t, err)
	return ttl
}

// process is one server's cache, with one table.
type process struct {
	*world
	*cache.Table[int64, string]
	cache *cache.Cache
	wire  *wire
}

// process starts a cache in which nothing times out unless adjust says so.
func (w *world) process(adjust ...func(*cache.Options)) *process {
	p := &process{world: w, wire: &wire{}}
	o := cache.Options{
		Redis: w.connect(p.wire), Namespace: w.namespace, Logger: slog.New(slog.DiscardHandler),
		Lifetime: time.Hour, AbsentLifetime: 5 * time.Minute, LeaseWait: 2 * patience, LoadTimeout: 2 * patience, RedisTimeout: 2 * patience,
		SweepInterval: time.Hour, AuditInterval: time.Hour,
	}
	for _, change := range adjust {
		change(&o)
	}
	var err error
	p.cache, err = cache.New(o)
	require.NoError(w.t, err)
	w.t.Cleanup(p.cache.Close)
	p.Table = cache.NewTable(p.cache, w.table)
	p.request() // The first catch-up drops memory, which would hide faults.
	return p
}

// healing starts a process that has the journal, and sweeps only when it must or is told to.
func (w *world) healing(adjust ...func(*cache.Options)) *process {
	return w.process(append(adjust, func(o *cache.Options) { o.Journal = &w.journal })...)
}

func (p *process) sweep() { require.NoError(p.t, p.cache.Sweep(p.t.Context())) }

// reconnect ends a cut, and waits for the breaker to close.
func (p *process) reconnect() {
	p.wire.cutOff.Store(false)
	p.wire.lostPrefix.Store(nil)
	eventually(p.t, func() bool { return p.cache.Report().FailingShards == 0 })
}

func impatient(o *cache.Options) { o.LeaseWait = time.Millisecond }

// request returns a context that has caught up.
func (p *process) request() context.Context {
	ctx, err := p.cache.CatchUp(p.t.Context())
	require.NoError(p.t, err)
	return ctx
}

func (p *process) write(id int64, value string) {
	p.commit(id, value)
	require.NoError(p.t, p.cache.Invalidate(p.t.Context(), p.Key(id)))
}

// read returns "" for an absent row.
func (p *process) read(id int64) string { return p.start(p.t.Context(), id).value() }

// readOrStale is a read that allows stale values, and says whether it got one.
func (p *process) readOrStale(id int64) (string, bool) {
	ctx, wasStale := cache.AllowStale(p.t.Context())
	return p.start(ctx, id).value(), wasStale()
}

// reading is a Get in progress.
type reading struct {
	t    *testing.T
	done chan struct{}
	row  *string
	err  error
}

// start begins a Get, and returns once that waits or is over. Under a context
// that has caught up, it then has joined or started a flight.
func (p *process) start(ctx context.Context, id int64) *reading {
	r, watched := &reading{t: p.t, done: make(chan struct{})}, watch(ctx)
	go func() {
		defer close(r.done)
		r.row, r.err = p.Get(watched, id)
	}()
	select {
	case <-watched.waiting:
	case <-r.done:
	}
	return r
}

func (r *reading) failure() error {
	await(r.t, r.done)
	return r.err
}

func (r *reading) value() string {
	require.NoError(r.t, r.failure())
	if r.row == nil {
		return ""
	}
	return *r.row
}

// watched is a context that tells when its user starts to wait on it.
type watched struct {
	context.Context
	once    sync.Once
	waiting chan struct{}
}

func watch(ctx context.Context) *watched { return &watched{Context: ctx, waiting: make(chan struct{})} }

func (w *watched) Done() <-chan struct{} {
	w.once.Do(func() { close(w.waiting) })
	return w.Context.Done()
}

// gate stops one goroutine until the test opens it, or ends.
type gate struct {
	t       *testing.T
	reached chan struct{}
	opened  context.Context
	open    context.CancelFunc
}

func newGate(t *testing.T) *gate {
	opened, open := context.WithCancel(t.Context())
	return &gate{t, make(chan struct{}), opened, open}
}

func (g *gate) pass() {
	close(g.reached)
	<-g.opened.Done()
}

func (g *gate) awaitArrival() { await(g.t, g.reached) }

func await(t *testing.T, done <-chan struct{}) {
	t.Helper()
	select {
	case <-done:
	case <-time.After(patience):
		require.FailNow(t, "waited in vain")
	}
}

// eventually asks on the test's own goroutine, so the condition may fail the test.
func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "waited in vain")
	}
}
