package main

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestChart(t *testing.T) {
	const results = `{"results": [
		{"scenario": "hot", "target": "larder", "connections": 64, "requestsPerSecond": 20000},
		{"scenario": "hot", "target": "a<b", "connections": 64, "requestsPerSecond": 40000, "mayBeStale": true},
		{"scenario": "latency-warm", "target": "larder", "connections": 1, "requestsPerSecond": 9000},
		{"scenario": "writes", "target": "larder", "connections": 64, "requestsPerSecond": 900}
	]}`
	var out strings.Builder
	if err := convert(strings.NewReader(results), &out); err != nil {
		t.Fatal(err)
	}
	type bar struct {
		Class string  `xml:"class,attr"`
		Width float64 `xml:"width,attr"`
	}
	var svg struct {
		Bars  []bar    `xml:"rect"`
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(out.String()), &svg); err != nil {
		t.Fatal(err)
	}
	if want := []bar{{"stale", barWidth}, {"larder", barWidth / 2.0}, {"larder", barWidth}}; !slices.Equal(svg.Bars, want) {
		t.Errorf("the bars are %v, want %v", svg.Bars, want)
	}
	for _, want := range []string{"a<b", "40,000 (stale)", "20,000", "900"} {
		if !slices.Contains(svg.Texts, want) {
			t.Errorf("%q is not among %q", want, svg.Texts)
		}
	}
}

func TestNothingToDrawIsAnError(t *testing.T) {
	for _, input := range []string{"", "scenario  target  req/s", `{"results": []}`} {
		if convert(strings.NewReader(input), io.Discard) == nil {
			t.Errorf("%q should be refused", input)
		}
	}
}
