//go:build linux

package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
)

// key is a subject with one writer, who repeats each write until it is acknowledged.
type key struct {
	subject
	name           string
	private, quiet bool

	writing sync.Mutex
	value   int  // the last one acknowledged
	unsure  bool // whether the next has been tried
}

// workload is the readers and writers. Hot keys are written all the time, which shows races. Quiet keys are written
// only when a fault asks, so an old value that comes back stays to be seen.
type workload struct {
	site    *site
	history *history
	hot     []*key
	// away keeps writers from a server that is frozen, which would soon hold them all.
	away     [servers]atomic.Bool
	requests sync.WaitGroup

	mu       sync.Mutex
	quiet    []*key
	sessions []*key // quiet too; only the last is not revoked
}

func newWorkload(s *site, h *history) *workload {
	w := &workload{site: s, history: h}
	for _, kind := range []struct {
		name       string
		create     func(client, string) (subject, error)
		hot, quiet int
		private    bool
	}{
		{"cookbook", newCookbook, 2, 6, false},
		{"list", newList, 1, 2, false},
		{"stock", newStock, 1, 3, false},
		{"cart", newCart, 1, 2, true},
	} {
		for i := range kind.hot {
			w.hot = append(w.hot, w.create(kind.create, &key{name: fmt.Sprint("hot-", kind.name, i), private: kind.private}))
		}
		for i := range kind.quiet {
			w.quiet = append(w.quiet, w.create(kind.create, &key{name: fmt.Sprint("quiet-", kind.name, i), private: kind.private, quiet: true}))
		}
	}
	return w
}

func (w *workload) create(create func(client, string) (subject, error), k *key) *key {
	var err error
	k.name += w.site.suffix
	k.subject, err = create(w.site.admin(), k.name)
	require.NoError(w.site.t, err, "creating %s", k.name)
	return k
}

// start sends requests on time, whether or not earlier ones have ended. It returns a function that stops the load
// and waits for its last requests.
func (w *workload) start(seed uint64) (stop func()) {
	ctx, cancel := context.WithCancel(w.site.t.Context())
	pace := func(perSecond uint64, request func(*rand.Rand) func()) {
		random, ticks := rand.New(rand.NewPCG(seed, perSecond)), time.Tick(time.Second/time.Duration(perSecond))
		for ; ctx.Err() == nil; <-ticks {
			w.requests.Go(request(random))
		}
	}
	w.requests.Go(func() { pace(10**rate, w.randomRead) })
	w.requests.Go(func() { pace(*rate, w.randomWrite) })
	w.requests.Go(func() { w.history.notePauses(ctx) })
	return func() {
		cancel()
		w.requests.Wait()
	}
}

func (w *workload) randomRead(random *rand.Rand) func() {
	k := pick(random, slices.Concat(w.hot, w.hot, w.quietKeys()))
	view, server := pick(random, k.views()), random.IntN(len(w.site.servers))
	return func() { w.read(read, k, view, server) }
}

func (w *workload) randomWrite(random *rand.Rand) func() {
	k, server := pick(random, w.hot), random.IntN(len(w.site.servers))
	return func() { w.writeIfFree(k, server) }
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// quietKeys includes the last few sessions.
func (w *workload) quietKeys() []*key {
	const watchedSessions = 3
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Concat(w.quiet, w.sessions[max(0, len(w.sessions)-watchedSessions):])
}

// prepare opens a session for the next fault to revoke, and has every server cache every quiet key.
func (w *workload) prepare() {
	k := w.create(newSession, &key{name: fmt.Sprint("session", len(w.sessions)), private: true, quiet: true})
	w.mu.Lock()
	w.sessions = append(w.sessions, k)
	w.mu.Unlock()
	for _, k := range w.quietKeys() {
		w.readEverywhere(k)
	}
}

// stir starts a write of each quiet key, spread over the servers. A fault calls it at most once.
func (w *workload) stir() {
	for i, k := range slices.Concat(w.quiet, w.sessions[len(w.sessions)-1:]) {
		server := (i + len(w.sessions)) % len(w.site.servers)
		w.requests.Go(func() { w.writeIfFree(k, server) })
	}
}

func (w *workload) writeIfFree(k *key, server int) {
	if !k.writing.TryLock() {
		return
	}
	if w.away[server].Load() {
		server = w.site.another(server)
	}
	err := w.write(k, server)
	k.writing.Unlock()
	if err == nil {
		w.readEverywhere(k)
	}
}

// write makes one attempt at the key's next value. The caller holds k.writing.
func (w *workload) write(k *key, server int) error {
	o := w.begin(write, k, server)
	o.Value = k.value + 1
	o.Err = k.raise(w.site.guest(o.Server), o.Value)
	if _, done := errors.AsType[alreadyDone](o.Err); done && k.unsure {
		o.Err = nil
	}
	w.history.record(o)
	if k.unsure = o.Err != nil; !k.unsure {
		k.value++
	}
	return o.Err
}

func (w *workload) read(action action, k *key, v view, server int) {
	o := w.begin(action, k, server)
	o.View = v.name
	o.Value, o.Stale, o.Err = v.read(w.site.guest(o.Server))
	w.history.record(o)
}

func (w *workload) readEverywhere(k *key) {
	var reads sync.WaitGroup
	for server := range w.site.servers {
		for _, v := range k.views() {
			reads.Go(func() { w.read(read, k, v, server) })
		}
	}
	reads.Wait()
}

// inspect reads every key through a server that has no cache.
func (w *workload) inspect(server int) {
	for _, k := range slices.Concat(w.hot, w.quiet, w.sessions) {
		w.read(inspect, k, k.views()[0], server)
	}
}

func (w *workload) begin(action action, k *key, server int) op {
	return op{Action: action, Key: k.name, Server: w.site.route(server), Private: k.private, Quiet: k.quiet, Start: w.history.now()}
}
