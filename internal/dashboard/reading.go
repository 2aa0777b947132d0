package dashboard

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// A reading is the registry at one moment, by name without the "larder_".
type reading struct {
	at      time.Time
	metrics map[string][]*dto.Metric
}

func newReading(at time.Time, families []*dto.MetricFamily) reading {
	r := reading{at, map[string][]*dto.Metric{}}
	for _, family := range families {
		r.metrics[strings.TrimPrefix(family.GetName(), "larder_")] = family.GetMetric()
	}
	return r
}

// where is the labels that a series must have.
type where map[string]string

func (r reading) series(name string, labels where) []*dto.Metric {
	return slices.DeleteFunc(slices.Clone(r.metrics[name]), func(m *dto.Metric) bool {
		for label, value := range labels {
			if labelOf(m, label) != value {
				return true
			}
		}
		return false
	})
}

func labelOf(m *dto.Metric, name string) string {
	for _, label := range m.GetLabel() {
		if label.GetName() == name {
			return label.GetValue()
		}
	}
	return ""
}

// values returns what a label is in a metric's series, in order.
func (r reading) values(name, label string) (values []string) {
	for _, m := range r.metrics[name] {
		values = append(values, labelOf(m, label))
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// sum is unknown if there is no such series.
func (r reading) sum(name string, labels where) Figure {
	total := unknown
	for _, m := range r.series(name, labels) {
		total = total.orZero() + Figure(m.GetGauge().GetValue()+m.GetCounter().GetValue())
	}
	return total
}

// buckets returns a histogram's cumulative counts by their upper bounds.
func (r reading) buckets(name string, labels where) map[float64]float64 {
	counts := map[float64]float64{}
	for _, m := range r.series(name, labels) {
		for _, bucket := range m.GetHistogram().GetBucket() {
			if bound := bucket.GetUpperBound(); !math.IsInf(bound, 1) {
				counts[bound] += float64(bucket.GetCumulativeCount())
			}
		}
		counts[math.Inf(1)] += float64(m.GetHistogram().GetSampleCount())
	}
	return counts
}

// A span is two readings, or the same one twice when there is no earlier one.
type span struct{ from, to reading }

// rate is the growth a second of one of the process's own counters, whose series appear when they are first counted.
func (s span) rate(name string, labels where) Figure {
	return s.perSecond(s.to.sum(name, labels).orZero() - s.from.sum(name, labels).orZero())
}

// nodeRate is the same for a Redis node's, which is unknown if it was down at either end or has restarted.
func (s span) nodeRate(name string, labels where) Figure {
	if growth := s.to.sum(name, labels) - s.from.sum(name, labels); growth >= 0 {
		return s.perSecond(growth)
	}
	return unknown
}

func (s span) perSecond(growth Figure) Figure {
	return growth / Figure(s.to.at.Sub(s.from.at).Seconds())
}

// quantile interpolates within a bucket, as Prometheus does.
func (s span) quantile(q float64, name string, labels where) Figure {
	before, after := s.from.buckets(name, labels), s.to.buckets(name, labels)
	rank := q * (after[math.Inf(1)] - before[math.Inf(1)])
	var lower, below float64
	for _, bound := range slices.Sorted(maps.Keys(after)) {
		count := after[bound] - before[bound]
		switch {
		case count == 0 || count < rank:
			lower, below = bound, count
		case math.IsInf(bound, 1):
			return Figure(lower)
		default:
			return Figure(lower + (bound-lower)*(rank-below)/(count-below))
		}
	}
	return unknown
}
