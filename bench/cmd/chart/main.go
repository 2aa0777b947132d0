// Command chart reads the runner's --json file on standard input, and writes an SVG bar chart to standard output.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"log"
	"os"
	"slices"
)

// The layout, in pixels. Scenarios are panels, two abreast.
const (
	margin     = 12
	header     = 56
	panelWidth = 430
	panelGap   = 20
	rowHeight  = 22
	labelWidth = 112
	barWidth   = 188
	barHeight  = 14
	width      = 2*margin + 2*panelWidth
)

// The chart has no background and cannot know the page's, so each colour shows on both white and near-black.
const definitions = `<style>
text { font: 13px system-ui, -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #747c86 }
.heading, text.larder { font-weight: 700 }
.heading { font-size: 15px }
rect { fill: #8b949e }
.larder { fill: #1f9150 }
text.stale { fill: #bb6a14 }
rect.stale { fill: url(#hatch); stroke: #bb6a14 }
rect.floor { fill: none; stroke: #8b949e }
</style>
<pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><path d="M1 0v5" stroke="#bb6a14" stroke-width="2"/></pattern>
`

var captions = map[string]string{
	"hot":           "the feed's first page",
	"browse":        "a mix of feeds, cookbooks, authors and products",
	"browse-writes": "the same, while stock changes",
	"unique":        "never the same request twice",
	"cold":          "unique, with memory for a tenth of the data",
	"signed-in":     "the feed and the viewer's cart",
	"popular":       "the ranked feed's first page",
	"for-you":       "each account's own feed, and its cart",
	"writes":        "cart adds, publishes and profile edits",
}

type result struct {
	Scenario, Target  string
	Connections       int
	RequestsPerSecond float64
	MayBeStale        bool
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 {
		log.Fatal("usage: chart <results.json >chart.svg")
	}
	if err := convert(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func convert(in io.Reader, out io.Writer) error {
	var run struct{ Results []result }
	if err := json.NewDecoder(in).Decode(&run); err != nil {
		return fmt.Errorf("reading the runner's JSON: %w", err)
	}
	panels := group(run.Results)
	if len(panels) == 0 {
		return errors.New("the results hold no scenario that measures requests a second")
	}
	_, err := out.Write(draw(panels))
	return err
}

// group returns each scenario's results. One on a single connection measures latency, and is left out.
func group(results []result) (panels [][]result) {
	for _, r := range results {
		if r.Connections == 1 || r.RequestsPerSecond <= 0 {
			continue
		}
		i := slices.IndexFunc(panels, func(panel []result) bool { return panel[0].Scenario == r.Scenario })
		if i < 0 {
			i, panels = len(panels), append(panels, nil)
		}
		panels[i] = append(panels[i], r)
	}
	return panels
}

type canvas struct{ bytes.Buffer }

func (c *canvas) printf(format string, args ...any) { c.Write(fmt.Appendf(nil, format+"\n", args...)) }

func draw(panels [][]result) []byte {
	var body, svg canvas
	y := header
	for pair := range slices.Chunk(panels, 2) {
		rows := 0
		for column, panel := range pair {
			body.panel(margin+column*panelWidth, y, panel)
			rows = max(rows, len(panel))
		}
		y += (rows+1)*rowHeight + panelGap
	}
	svg.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">`, width, y)
	svg.printf(`<title>Requests a second, by scenario and server</title>`)
	svg.WriteString(definitions)
	svg.printf(`<text class="heading" x="%d" y="20">Requests a second on one core</text>`, margin)
	svg.printf(`<text x="%d" y="40">Longer is better. Each scenario has its own scale. The floor is net/http writing recorded bytes.</text>`, margin)
	svg.printf(`%s</svg>`, body.Bytes())
	return svg.Bytes()
}

// panel draws one scenario, fastest first.
func (c *canvas) panel(x, y int, results []result) {
	slices.SortStableFunc(results, func(a, b result) int { return cmp.Compare(b.RequestsPerSecond, a.RequestsPerSecond) })
	fastest := results[0]
	c.printf(`<text x="%d" y="%d"><tspan class="heading">%s</tspan><tspan dx="8">%s</tspan></text>`,
		x, y+barHeight, html.EscapeString(fastest.Scenario), html.EscapeString(captions[fastest.Scenario]))
	for _, r := range results {
		y += rowHeight
		class, note := "peer", ""
		switch {
		case r.MayBeStale:
			class, note = "stale", " (stale)"
		case r.Target == "floor":
			class, note = "floor", " (no work)"
		case r.Target == "larder":
			class = "larder"
		}
		length, baseline := max(1, barWidth*r.RequestsPerSecond/fastest.RequestsPerSecond), y+barHeight
		c.printf(`<text class="%s" x="%d" y="%d" text-anchor="end">%s</text>`, class, x+labelWidth-8, baseline, html.EscapeString(r.Target))
		c.printf(`<rect class="%s" x="%d" y="%d" width="%.1f" height="%d" rx="2"/>`, class, x+labelWidth, y+3, length, barHeight)
		c.printf(`<text class="%s" x="%.1f" y="%d">%s%s</text>`, class, float64(x+labelWidth+6)+length, baseline, thousands(r.RequestsPerSecond), note)
	}
}

func thousands(value float64) string {
	digits := fmt.Sprintf("%.0f", value)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
