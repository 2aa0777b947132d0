//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// edit changes a text that occurs once in a file of package cache. In the new text, SAME is the old one, and
// REMOVED is whether this safeguard is the one that the process runs without. One build thus serves them all.
type edit struct{ file, old, new string }

const (
	skipped = "if !REMOVED { SAME }"
	untrue  = "(!REMOVED && SAME)"
	granted = "(REMOVED || SAME)"

	removalVariable = "FAULTS_WITHOUT"
)

// Each safeguard has the edits that remove it, and the fault under which a promise then breaks.
var safeguards = []struct {
	name, topology, fault string
	breaks                promise
	edits                 []edit
}{
	{"the sweep's Redis delete", "standalone", "lost-invalidation", healing, []edit{
		{"mark.go", "c.names = append(c.names, r.name(key))", skipped}}},
	{"the sweep's memory drop", "standalone", "cut-off", healing, []edit{
		{"sweep.go", "s.stamps.touch(hashesOf(news.keys))", "if !REMOVED || news.after < 0 { SAME }"}}},
	{"the bypass of a shard that is behind", "standalone", "old-dump", healing, []edit{
		{"lease.go", "groups, swept := r.groups(keys), r.swept.Load()", "SAME; if REMOVED { swept = 0 }"},
		{"look.go", "groups, swept := r.groups(keys), r.swept.Load()", "SAME; if REMOVED { swept = 0 }"}}},
	{"the limit on the time since a sweep", "standalone", "blind-server", healing, []edit{
		{"sweep.go", "time.Since(*finished) < overdueSweeps*s.remote.options.SweepInterval", granted}}},
	{"the stream append", "standalone", "flush", fresh, []edit{
		{"changes.go", "r.queueChange(ctx, pipe, changeBody(some))", skipped}}},
	{"the lease check", "standalone", "late-fill", fresh, []edit{
		{"lease.go", "redis.call('GET', key) == ARGV[1]", "(` + fmt.Sprint(REMOVED) + ` or SAME)"},
		{"lease.go", `"context"`, `SAME; "fmt"`}}},
	{"the breaker", "standalone", "freeze-redis", available, []edit{
		{"breaker.go", "r.trip(err)", skipped}}},
	{"the writer's delete", "standalone", "flush", fresh, []edit{
		{"changes.go", "pipe.Unlink(ctx, names...)", skipped}}},
	{"the wait for a catch-up", "standalone", "flush", fresh, []edit{
		{"cache.go", "c.stream.rounds.join().done", "func() chan struct{} { done := SAME; if REMOVED { done = make(chan struct{}); close(done) }; return done }()"}}},
	{"detaching an overtaken flight", "standalone", "late-fill", fresh, []edit{
		{"flight.go", "!stamps.unchanged(s.entry.tag, s.entry.asOf)", untrue}}},
	{"the stale mark", "standalone", "blind-server", healing, []edit{
		{"stale.go", "a.used.Store(true)", skipped}}},
	{"strict tables", "standalone", "restart-mysql", healing, []edit{
		{"table.go", "o.Strict", untrue}}},
	{"the last known value", "standalone", "lose-both", available, []edit{
		{"stale.go", "!entry.Absent()", untrue}}},
}

func TestSafeguards(t *testing.T) {
	needRealServices(t)
	if !*drill {
		t.Skip("-faults.safeguards is not set")
	}
	binary := build(t, "-overlay", overlay(t))
	for _, s := range safeguards {
		t.Run(s.name, func(t *testing.T) {
			t.Setenv(removalVariable, s.name)
			exposure := faults[slices.IndexFunc(faults, func(f fault) bool { return f.name == s.fault })]
			verdict := runTrial(t, binary, s.topology, []fault{exposure})
			caught := slices.DeleteFunc(slices.Clone(verdict.violations), func(v violation) bool {
				needlessMark := v.op.Stale && !v.op.Private && v.promise == healing // A busy machine can cause one.
				return v.promise != s.breaks || needlessMark
			})
			require.NotEmpty(t, caught, "%s still holds:\n%s%s", s.breaks, verdict.report(), verdict.examples())
			t.Logf("%d violations, such as %v", len(caught), caught[0])
		})
	}
}

// overlay returns a file that makes `go build` see the edits, and leaves the sources alone.
func overlay(t *testing.T) string {
	original, err := filepath.Abs(filepath.Join(repository, "cache"))
	require.NoError(t, err)
	sources := map[string]string{"without.go": fmt.Sprintf(`package cache; import "os"; var without = os.Getenv(%q)`, removalVariable)}
	for _, s := range safeguards {
		for _, e := range s.edits {
			if sources[e.file] == "" {
				source, err := os.ReadFile(filepath.Join(original, e.file))
				require.NoError(t, err)
				sources[e.file] = string(source)
			}
			require.Equal(t, 1, strings.Count(sources[e.file], e.old), "occurrences of %q in %s", e.old, e.file)
			edited := strings.NewReplacer("SAME", e.old, "REMOVED", fmt.Sprintf("(without == %q)", s.name)).Replace(e.new)
			sources[e.file] = strings.Replace(sources[e.file], e.old, edited, 1)
		}
	}

	home, replacements := t.TempDir(), map[string]string{}
	for name, source := range sources {
		replacements[filepath.Join(original, name)] = filepath.Join(home, name)
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(source), 0o600))
	}
	text, err := json.Marshal(obj{"Replace": replacements})
	require.NoError(t, err)
	file := filepath.Join(home, "overlay.json")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	return file
}
