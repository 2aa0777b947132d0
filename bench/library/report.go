package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// result is all that one contender did.
type result struct {
	name                      string
	afterWrite, afterSlowLoad int64 // stale reads
	rates                     map[scenario][]float64
}

func (r result) fresh() bool { return r.afterWrite == 0 && r.afterSlowLoad == 0 }

func (r result) median(s scenario) float64 {
	rates := slices.Sorted(slices.Values(r.rates[s]))
	return (rates[(len(rates)-1)/2] + rates[len(rates)/2]) / 2
}

// spread is the distance between the fastest round and the slowest, as a share of the median.
func (r result) spread(s scenario) float64 {
	return (slices.Max(r.rates[s]) - slices.Min(r.rates[s])) / r.median(s)
}

func report(w io.Writer, larder result, peers []result, trials int) error {
	var text strings.Builder
	row := func(label string, cell func(result) string, last string) {
		text.WriteString(label + "\t" + cell(larder) + "\t")
		for _, peer := range peers {
			text.WriteString(cell(peer) + "\t")
		}
		text.WriteString(last + "\t\n")
	}
	name := func(r result) string { return r.name }

	row("calls a second (spread)\tcallers", name, "×fresh\t×any")
	fresh := slices.DeleteFunc(slices.Clone(peers), func(r result) bool { return !r.fresh() })
	for _, s := range scenarios() {
		rate := func(r result) string { return fmt.Sprintf("%.0f (%2.0f%%)", r.median(s), 100*r.spread(s)) }
		row(fmt.Sprint(s.workload.name, "\t", s.callers), rate, ratio(s, larder, fresh)+"\t"+ratio(s, larder, peers))
	}
	text.WriteString("\n")
	row("stale reads\tof", name, "")
	row(fmt.Sprint("after a write\t", trials), func(r result) string { return fmt.Sprint(r.afterWrite) }, "")
	row(fmt.Sprint("after a slow load\t", trials), func(r result) string { return fmt.Sprint(r.afterSlowLoad) }, "")

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	if _, err := io.WriteString(table, text.String()); err != nil {
		return err
	}
	return table.Flush()
}

// ratio compares Larder with the fastest of some peers.
func ratio(s scenario, larder result, peers []result) string {
	if len(peers) == 0 {
		return "-"
	}
	var fastest float64
	for _, peer := range peers {
		fastest = max(fastest, peer.median(s))
	}
	return fmt.Sprintf("%.2f", larder.median(s)/fastest)
}
