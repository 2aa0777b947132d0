package worker

import "github.com/prometheus/client_golang/prometheus"

// What becomes of a message, or of a job's run.
const (
	published = "published"
	skipped   = "skipped" // a bulk change, which is not published
	handled   = "handled"
	dropped   = "dropped" // not Larder's
	succeeded = "ok"
	failed    = "failed"
)

// Metrics counts a worker's jobs and messages. A nil Metrics counts nothing.
type Metrics struct{ jobs, messages *prometheus.CounterVec }

// NewMetrics returns metrics that are in the registry.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	m := &Metrics{
		// Prometheus keeps the label "job" for itself.
		jobs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "larder_worker_jobs_total", Help: "Runs of periodic jobs in this process.",
		}, []string{"name", "outcome"}),
		messages: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "larder_worker_messages_total", Help: "Messages about writes, by what this process did with them.",
		}, []string{"outcome"}),
	}
	for _, outcome := range []string{published, skipped, handled, dropped, failed} {
		m.countMessages(outcome, 0)
	}
	registry.MustRegister(m.jobs, m.messages)
	return m
}

func (m *Metrics) countRuns(job, outcome string, runs int) {
	if m != nil {
		m.jobs.WithLabelValues(job, outcome).Add(float64(runs))
	}
}

func (m *Metrics) countMessages(outcome string, messages int) {
	if m != nil {
		m.messages.WithLabelValues(outcome).Add(float64(messages))
	}
}

func outcomeOf(err error, success string) string {
	if err != nil {
		return failed
	}
	return success
}
