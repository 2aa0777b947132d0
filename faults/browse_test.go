//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
)

func browseDrill(r *rig) {
	s := r.open(r.large).warm()
	s.printValueSizes()

	c := newCrowd(s)
	stop := c.start(0)
	time.Sleep(*loadTime / 3)
	before := s.metrics()
	warmUp := c.period()
	time.Sleep(*loadTime)
	measured := c.period()
	m := s.metrics().since(before)
	stop()
	printTable("Browse", outcomesHead, warmUp.row("Warm-up"), measured.row("Measured"))
	warmUp.expectNoFailures(r.t, "warm-up")
	measured.expectNoFailures(r.t, "browse")

	var tiers []row
	for _, tier := range []string{"answer", "memory", "redis"} {
		hits, all := m.cacheReads(tier)
		require.Positive(r.t, all, "reads of the tier %s in /metrics", tier)
		tiers = append(tiers, row{tier, int(all), percent(hits, all)})
	}
	printTable("Hit rates", row{"Tier", "Reads", "Hits"}, tiers...)

	_, keys := m.cacheReads("memory")
	loaded, statements := m["larder_cache_loaded_keys_total"], m["larder_database_reads_total"]
	printTable("What reaches MySQL", row{"Keys loaded", "Share of the keys read", "Statements that read", "For each request"},
		row{int(loaded), percent(loaded, keys), int(statements), fmt.Sprintf("%.3f", statements/float64(len(measured.reads)+len(measured.writes)))})
	s.printMemory()
}

// printMemory compares each server's peak with the limit that docs/operations.md gives for its budget.
func (s *shop) printMemory() {
	var rows []row
	for i, server := range s.servers {
		m, peak := server.metrics(), server.peakMemory()
		budget := int64(m["larder_cache_memory_budget_bytes"])
		limit := budget*3/2 + 64<<20
		rows = append(rows, row{i, mebibytes(int64(m["larder_cache_memory_bytes"])), mebibytes(budget), mebibytes(peak), mebibytes(limit)})
		if peak > limit+limit/10 {
			s.t.Errorf("%s had %s resident, which is over a tenth more than its limit", server.name, mebibytes(peak))
		}
	}
	printTable("Memory", row{"Server", "Cached", "Budget", "Peak RSS", "Go's limit"}, rows...)
}

// printValueSizes compares a sample of the values in Redis with the API's JSON for their fields.
func (s *shop) printValueSizes() {
	const (
		sampled = 200
		// A card also holds its foods' tags, so this is a little less than it.
		card  = "id author { id } title summary category coverUrl videoUrl pinnedSkuIds version createdAt updatedAt"
		whole = card + " imageUrls foods { name amount tag } steps { text imageUrl }"
	)
	var rows []row
	n := s.redis.nodes().primaries()[0]
	for _, table := range []struct{ name, fields string }{{"card", card}, {"cookbook", whole}} {
		var count, text, value, usage int
		for _, key := range n.sample("*}:"+table.name+":*", sampled) {
			id, err := strconv.Atoi(key[strings.LastIndexByte(key, ':')+1:])
			require.NoError(s.t, err)
			if id > s.cookbooks {
				continue // An earlier drill published it, and it is smaller than the seeded ones.
			}
			var it json.RawMessage
			_, err = s.guest(0).ask(&it, "{ it: cookbook(id: %q) { %s } }", cookbookID(id), table.fields)
			require.NoError(s.t, err)
			count, text, value, usage = count+1, text+len(it), value+n.count("strlen", key), usage+n.count("memory", "usage", key)
		}
		if count > 0 {
			rows = append(rows, row{table.name, count, text / count,
				value / count, percent(float64(value), float64(text)), usage / count, percent(float64(usage), float64(text))})
		}
	}
	printTable("Bytes for each cached cookbook", row{"Table", "Sampled", "JSON", "Value", "Of the JSON", "MEMORY USAGE", "Of the JSON"}, rows...)
}
