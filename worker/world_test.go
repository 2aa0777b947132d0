package worker_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/setting"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/worker"
)

const patience = 30 * time.Second

var errDown = errors.New("down")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// world is a worker, and a cached table of settings for it to keep fresh.
type world struct {
	*worker.Worker
	t        *testing.T
	shop     *shop.Shop
	settings *cache.Table[string, string]
	redis    link

	mu      sync.Mutex
	handled []cache.Key
}

func onEachEngine(t *testing.T, test func(*testing.T, *world)) {
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		w := &world{t: t}
		w.shop = e.Shop(t, func(o *cache.Options) {
			testkit.Patient(o)
			o.Redis.AddHook(&w.redis)
			o.Logger = slog.New(slog.DiscardHandler)
		})
		w.settings = cache.NewTable(w.shop.Cache, cache.TableOptions[string, string]{
			Name: "setting",
			Load: func(ctx context.Context, names []string) (map[string]*string, error) {
				rows, err := w.shop.DB.Read.Setting.Query().Where(setting.IDIn(names...)).All(ctx)
				return database.Index(rows, func(row *ent.Setting) (string, *string) { return row.ID, &row.Content }), err
			},
		})
		w.Worker = w.shop.Worker(nil)
		w.Handlers, w.Jobs = []worker.Handler{w.settings.Refill, w.note}, nil
		w.sweep()
		test(t, w)
	})
}

func (w *world) note(_ context.Context, keys []cache.Key) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handled = append(w.handled, keys...)
	return nil
}

func (w *world) handledKeys() []cache.Key {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.handled)
}

func (w *world) store(ctx context.Context, tx *worker.Tx, name, content string) error {
	tx.Changed(w.settings.Key(name))
	return tx.Setting.Create().SetID(name).SetContent(content).OnConflictColumns(setting.FieldID).UpdateNewValues().Exec(ctx)
}

func (w *world) set(name, content string) {
	require.NoError(w.t, w.Outbox.Write(w.t.Context(), func(ctx context.Context, tx *worker.Tx) error { return w.store(ctx, tx, name, content) }))
}

// setAndCrash commits, and neither invalidates nor sweeps.
func (w *world) setAndCrash(name, content string, others ...cache.Key) {
	require.NoError(w.t, w.shop.DB.Transact(w.t.Context(), func(tx *ent.Client) error {
		return errors.Join(w.store(w.t.Context(), &worker.Tx{Client: tx}, name, content),
			tx.Outbox.Create().SetCacheKeys(append(others, w.settings.Key(name))).SetSubject("").SetBatch(0).SetCreatedAt(clock.Now(w.t.Context())).Exec(w.t.Context()))
	}))
}

func (w *world) get(name string) string {
	content, err := w.settings.Get(w.t.Context(), name)
	require.NoError(w.t, err)
	if content == nil {
		return ""
	}
	return *content
}

func (w *world) sweep() { require.NoError(w.t, w.shop.Cache.Sweep(w.t.Context())) }

func (w *world) relay() {
	w.sweep()
	require.NoError(w.t, w.Publish(w.t.Context()))
}

func (w *world) rows() int { return w.shop.DB.Write.Outbox.Query().CountX(w.t.Context()) }

// run keeps the worker running until the test ends.
func (w *world) run() {
	var running sync.WaitGroup
	running.Go(func() { w.Run(w.t.Context()) })
	w.t.Cleanup(running.Wait)
}

// link can cut Redis off. It lifts the time limits, which a busy machine could exceed.
type link struct{ down atomic.Bool }

func (*link) DialHook(next redis.DialHook) redis.DialHook { return next }

func (l *link) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		if l.down.Load() {
			return errDown
		}
		return next(context.WithoutCancel(ctx), command)
	}
}

func (l *link) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		if !l.down.Load() {
			return next(context.WithoutCancel(ctx), commands)
		}
		for _, command := range commands {
			command.SetErr(errDown)
		}
		return errDown
	}
}

// broker is a queue that can refuse to publish.
type broker struct {
	down   atomic.Bool
	queued chan [][]byte
}

func (w *world) useBroker() *broker {
	b := &broker{queued: make(chan [][]byte, 100)}
	w.Broker = b
	return b
}

func (b *broker) Publish(_ context.Context, bodies [][]byte) error {
	if b.down.Load() {
		return errDown
	}
	b.queued <- bodies
	return nil
}

func (b *broker) Consume(ctx context.Context, handle func(context.Context, [][]byte) error) {
	for {
		select {
		case <-ctx.Done():
			return
		case bodies := <-b.queued:
			if handle(ctx, bodies) != nil {
				b.queued <- bodies
			}
		}
	}
}
