//go:build linux

package faults

import (
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var topologies = map[string]func(*testing.T, *ports) topology{
	"standalone": startStandalone,
	"sentinel":   startSentinel,
	"cluster":    startCluster,
}

func TestFaults(t *testing.T) {
	needRealServices(t)
	binary := binaryToTest(t)
	var trials sync.WaitGroup // They mostly wait, so all run at once, however few cores there are.
	for name := range topologies {
		trials.Go(func() { t.Run(name, func(t *testing.T) { testTopology(t, binary, name) }) })
	}
	trials.Wait()
}

func testTopology(t *testing.T, binary, topology string) {
	chosen := faultsFor(topology)
	if len(chosen) == 0 {
		t.Skipf("it has none of the faults %q", *only)
	}
	verdict := runTrial(t, binary, topology, chosen)
	t.Logf("seed %d\n%s", *seed, verdict.report())
	verdict.expectNoViolations(t)
}

func faultsFor(topology string) []fault {
	return slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
		switch {
		case f.only != nil && !slices.Contains(f.only, topology):
			return true
		case *only != "":
			return !f.isNamed()
		default:
			return *duration == 0 && !slices.Contains(f.short, topology)
		}
	})
}

func (f fault) isNamed() bool { return slices.Contains(strings.Split(*only, ","), f.name) }

// trial is a site under load, for faults to work on.
type trial struct {
	*site
	load    *workload
	history *history
	random  *rand.Rand
}

func runTrial(t *testing.T, binary, topology string, chosen []fault) *checker {
	return startSite(t, binary, topologies[topology], chosen).endure(chosen)
}

// endure puts the site through faults under load, and judges the history. It leaves only a server with no cache.
func (s *site) endure(chosen []fault) *checker {
	// After each fault, Fresh is back in force for this long before the next.
	const calm = 1500 * time.Millisecond

	t, h := s.t, newHistory()
	r := &trial{s, newWorkload(s, h), h, rand.New(rand.NewPCG(*seed, 0))}
	stop := r.load.start(*seed)
	defer stop()

	time.Sleep(calm)
	runFault := func(f fault) {
		if f.name != stopBrokerName {
			brokerStartup.RLock()
			defer brokerStartup.RUnlock()
		}
		r.awaitRedis()
		r.load.prepare()
		t.Logf("%5.1f s: %s", h.now().Seconds(), f.name)
		h.begin(f.name)
		f.inject(r)
		time.Sleep(settling + calm)
	}
	for f := range r.schedule(chosen) {
		runFault(f)
	}
	stop()
	s.stripToMySQL(0)
	r.load.inspect(0)

	verdict := check(h.ops, h.outages)
	require.NoError(t, os.WriteFile(filepath.Join(t.ArtifactDir(), "history.txt"), verdict.transcript(), 0o600))
	return verdict
}

// schedule yields each fault once or, in the long form, shuffled rounds of them until the time is up.
func (r *trial) schedule(chosen []fault) iter.Seq[fault] {
	if *duration == 0 {
		return slices.Values(chosen)
	}
	order := rand.New(rand.NewPCG(*seed, 1)) // The faults' own choices depend on timing, and must not change the order.
	return func(yield func(fault) bool) {
		for {
			for _, i := range order.Perm(len(chosen)) {
				if r.history.now() > *duration || !yield(chosen[i]) {
					return
				}
			}
		}
	}
}
