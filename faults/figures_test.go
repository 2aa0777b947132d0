//go:build linux

package faults

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

type row []any

// printTable prints Markdown at once, and not when the test ends.
func printTable(title string, head row, rows ...row) {
	fmt.Printf("\n### %s\n\n%s", title, markdown(head, rows))
}

func markdown(head row, rows []row) string {
	text := fmt.Sprintf("%v\n| ---%s |\n", head, strings.Repeat(" | ---:", len(head)-1))
	for _, r := range rows {
		text += fmt.Sprintln(r)
	}
	return text
}

func (r row) String() string {
	text := "|"
	for _, cell := range r {
		switch value := cell.(type) {
		case int:
			cell = humanize.Comma(int64(value))
		case time.Duration:
			if cell = fmt.Sprintf("%.1f s", value.Seconds()); value < time.Second {
				cell = fmt.Sprintf("%.2f ms", value.Seconds()*1000)
			}
		}
		text += fmt.Sprint(" ", cell, " |")
	}
	return text
}

func mebibytes(bytes int64) string { return humanize.Comma(bytes>>20) + " MiB" }

func percent(part, whole float64) string { return fmt.Sprintf("%.1f%%", 100*part/whole) }

type timings []time.Duration

// percentile is 0 when there are no timings.
func (t timings) percentile(p int) time.Duration {
	if len(t) == 0 {
		return 0
	}
	slices.Sort(t)
	return t[min(len(t)*p/100, len(t)-1)]
}
