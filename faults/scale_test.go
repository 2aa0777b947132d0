//go:build linux

package faults

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	chosenDrills = flag.String("scale", "", "comma-separated drills for TestScale: prepare, browse, flood, disrupt, compare, or all")
	largeSize    = flag.Int("scale.cookbooks", 10_000_000, "cookbooks in the shop")
	smallSize    = flag.Int("scale.baseline", 100_000, "cookbooks in the shop that it is compared with")
	dataFolder   = flag.String("scale.data", "", "absolute path of a folder that keeps the seeded shops between runs")
	bufferPool   = flag.String("scale.pool", "8G", "MySQL's buffer pool")
	redisMemory  = flag.String("scale.redis", "2gb", "maxmemory of each Redis node")
	warmBodies   = flag.Int("scale.bodies", 100_000, "how many of the newest cookbooks are warmed whole, besides every card")
	withBroker   = flag.Bool("scale.rocketmq", true, "run RocketMQ; without it, workers read the outbox")
	loadTime     = flag.Duration("scale.for", 30*time.Second, "how long browse is measured for; its warm-up and flood's baseline take a third of that")
	readRate     = flag.Int("scale.reads", 1000, "reads a second in flood and disrupt; browse sends all that it can")
	writeRate    = flag.Int("scale.writes", 30, "writes a second in the browse load")
	samples      = flag.Int("scale.samples", 21, "samples of each figure in compare")
)

// drills are in the order that they run in.
var drills = []struct {
	name string
	run  func(*rig)
}{
	{"prepare", prepareDrill},
	{"browse", browseDrill},
	{"flood", floodDrill},
	{"disrupt", disruptDrill},
	{"compare", compareDrill}, // It outdates the warm cache.
}

func TestScale(t *testing.T) {
	if *chosenDrills == "" {
		t.Skip("-scale names no drills")
	}
	unknown := strings.Split(*chosenDrills, ",")
	var chosen []func(*rig)
	for _, drill := range drills {
		if *chosenDrills == "all" || slices.Contains(unknown, drill.name) {
			chosen = append(chosen, drill.run)
		}
		unknown = slices.DeleteFunc(unknown, func(name string) bool { return name == drill.name || *chosenDrills == "all" })
	}
	require.Empty(t, unknown, "-scale names drills that do not exist")
	require.GreaterOrEqual(t, min(*largeSize, *smallSize), 1000, "a shop needs at least 1,000 cookbooks")
	require.Positive(t, min(*readRate, *writeRate, *samples), "-scale.reads, -scale.writes and -scale.samples")
	require.NotEqual(t, *largeSize, *smallSize, "-scale.cookbooks and -scale.baseline must differ")
	require.True(t, *dataFolder == "" || filepath.IsAbs(*dataFolder), "-scale.data must be an absolute path")
	require.Zero(t, *duration, "-faults.for is not for the drills; see -scale.for")

	r := startRig(t)
	for _, run := range chosen {
		run(r)
	}
}

// rig is the services that the drills share, and the shops on them.
type rig struct {
	t            *testing.T
	ports        *ports
	folder       string
	broker       *broker // nil until a shop opens
	large, small *shop
}

func startRig(t *testing.T) *rig {
	r := &rig{t: t, ports: reservePorts(t), folder: cmp.Or(*dataFolder, t.TempDir())}
	require.NoError(t, os.MkdirAll(r.folder, 0o700))
	r.lockFolder()
	shared := site{t: t, binary: binaryToTest(t), suffix: "-" + strconv.FormatInt(time.Now().Unix(), 36)}
	shared.redis = startClusterWith(t, r.ports, "maxmemory "+*redisMemory, "maxmemory-policy allkeys-lru")
	// Each commit is flushed, as by default. A binary log would double the disk that seeding takes.
	shared.db = startMySQL(t, r.ports, filepath.Join(r.folder, "mysql"),
		"--innodb-buffer-pool-size="+*bufferPool, "--innodb-redo-log-capacity=2G", "--skip-log-bin")
	if *dataFolder != "" {
		t.Cleanup(shared.db.terminate) // The next run then has no crash to recover from.
	}
	shared.awaitRedis()
	newShop := func(cookbooks int) *shop {
		own := shared
		own.schema = fmt.Sprint("larder_", cookbooks)
		return &shop{site: &own, cookbooks: cookbooks}
	}
	r.large, r.small = newShop(*largeSize), newShop(*smallSize)
	return r
}

func (r *rig) lockFolder() {
	folder, err := os.Open(r.folder)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { folder.Close() })
	require.NoError(r.t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), "another run is using %s", r.folder)
}
