package cache_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

var protocolSeeds = flag.Uint64("protocol.seeds", 2, "how many random histories to check on each Redis")

const trialProcesses, trialRows, trialSteps = 3, 3, 400

// versions has a number for each row. A row that is absent has 0.
type versions [trialRows]int

// trial drives processes through random writes, slow loads and faults, and
// knows the oldest version that each read may give.
type trial struct {
	*world
	random    *rand.Rand
	processes [trialProcesses]*process

	committed versions
	// Fresh: the writes acknowledged since Redis last rolled back.
	acknowledged versions
	// Healing: the writes committed before each process's last sweep.
	swept [trialProcesses]versions

	dumps []func()
	gates []*gate
	reads []*trialRead
}

type trialRead struct {
	*reading
	step, row           int
	acknowledged, swept int
}

func TestRandomHistoriesAreFreshAndHeal(t *testing.T) {
	for seed := range *protocolSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			onEachRedis(t, func(_ *testing.T, w *world) {
				tr := &trial{world: w, random: rand.New(rand.NewPCG(seed, 0))}
				for i := range tr.processes {
					tr.processes[i] = w.healing(impatient)
				}
				for step := range trialSteps {
					tr.act(step)
				}
				tr.settle()
				for n := range tr.processes {
					tr.sweep(n)
					for row := range trialRows {
						tr.read(trialSteps, n, row)
					}
				}
			})
		})
	}
}

func (tr *trial) act(step int) {
	n, row := tr.random.IntN(trialProcesses), tr.random.IntN(trialRows)
	p, id := tr.processes[n], int64(row)
	switch roll := tr.random.IntN(100); {
	case roll < 40:
		tr.read(step, n, row)
	case roll < 44:
		tr.gates = append(tr.gates, tr.holdNextLoad())
	case roll < 54:
		tr.settle()
	case roll < 66:
		tr.advance(row)
		if p.cache.Invalidate(tr.t.Context(), p.Key(id)) == nil {
			tr.acknowledged[row] = tr.committed[row]
		}
	case roll < 71: // The writer dies after its commit.
		tr.advance(row)
	case roll < 81:
		tr.sweep(n)
	case roll < 86:
		tr.dumps = append(tr.dumps, tr.dump(0, 1, 2))
	case roll < 91:
		tr.rollBack()
	case roll < 95:
		tr.do("del", []string{tr.key(id), tr.key(id), tr.mark(id), tr.stream()}[tr.random.IntN(4)])
	case roll < 96:
		tr.journal.prune()
	case roll < 97:
		tr.journal.add(cache.All)
	case roll < 98:
		p.wire.cutOff.Store(true)
	default:
		for _, p := range tr.processes {
			p.reconnect()
		}
	}
}

func (tr *trial) advance(row int) {
	tr.committed[row]++
	tr.commit(int64(row), strconv.Itoa(tr.committed[row]))
}

func (tr *trial) sweep(n int) {
	tr.processes[n].sweep()
	tr.swept[n] = tr.committed
}

func (tr *trial) rollBack() {
	if len(tr.dumps) == 0 {
		return
	}
	tr.dumps[max(0, len(tr.dumps)-1-tr.random.IntN(3))]()
	tr.acknowledged = versions{}
	for _, r := range tr.reads {
		r.acknowledged = 0
	}
}

// read leaves the read running if a load is being held, since it may be waiting for that.
func (tr *trial) read(step, n, row int) {
	p := tr.processes[n]
	r := &trialRead{p.start(p.request(), int64(row)), step, row, tr.acknowledged[row], tr.swept[n][row]}
	if tr.reads = append(tr.reads, r); len(tr.gates) == 0 {
		tr.settle()
	}
	select {
	case <-r.done:
	case <-time.After(3 * time.Millisecond):
	}
}

// settle lets every load finish, and checks the reads.
func (tr *trial) settle() {
	for _, g := range tr.gates {
		g.open()
	}
	for _, r := range tr.reads {
		version, _ := strconv.Atoi(r.value())
		require.GreaterOrEqual(tr.t, version, r.acknowledged, "step %d missed an acknowledged write of row %d", r.step, r.row)
		require.GreaterOrEqual(tr.t, version, r.swept, "step %d missed a swept write of row %d", r.step, r.row)
	}
	tr.gates, tr.reads = nil, nil
}
