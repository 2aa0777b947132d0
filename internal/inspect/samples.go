package inspect

import "github.com/prometheus/client_golang/prometheus"

// Metric describes one of Larder's metrics, by its name after "larder_".
func Metric(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("larder_"+name, help, labels, nil)
}

// Samples is figures that are read at a scrape. Each comes with the values of its metric's labels.
type Samples []prometheus.Metric

// Gauge adds a figure that may go up or down.
func (s *Samples) Gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.add(desc, prometheus.GaugeValue, value, labels)
}

// Counter adds a figure that only grows.
func (s *Samples) Counter(desc *prometheus.Desc, value float64, labels ...string) {
	s.add(desc, prometheus.CounterValue, value, labels)
}

// Flag adds 1 or 0.
func (s *Samples) Flag(desc *prometheus.Desc, set bool, labels ...string) {
	s.Gauge(desc, map[bool]float64{true: 1}[set], labels...)
}

func (s *Samples) add(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels []string) {
	m, err := prometheus.NewConstMetric(desc, kind, value, labels...)
	if err != nil { // A server's text may not be UTF-8.
		m = prometheus.NewInvalidMetric(desc, err)
	}
	*s = append(*s, m)
}
