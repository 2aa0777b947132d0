package dashboard

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/cache"
)

func wellFigures() Figures {
	return Figures{
		DatabaseUp: true, RedisServing: true, BrokerUp: unknown, BrokerLag: unknown, DatabaseShare: unknown,
		Traffic: Traffic{Rate: 1000, P99: 0.01},
		Nodes:   []Node{{Name: "a:1", Up: true, Policy: "noeviction", MemoryBytes: 99, Evictions: unknown}, {Name: "b:1", Up: true}},
	}
}

func TestVerdictGivesOneReasonForEachTrouble(t *testing.T) {
	require.Equal(t, Verdict{Level: Healthy}, judge(wellFigures(), cache.Report{}))
	for _, c := range []struct {
		level  Level
		fact   string
		change func(*Figures, *cache.Report)
	}{
		{Failing, "database is not answering", func(f *Figures, r *cache.Report) { f.DatabaseUp, r.Stale = false, true }},
		{Failing, "sweep is overdue", func(_ *Figures, r *cache.Report) { r.Stale = true }},
		{Failing, "5.0% of requests", func(f *Figures, _ *cache.Report) { f.Traffic.Failed = 0.05 }},
		{Degraded, "0.1% of requests", func(f *Figures, _ *cache.Report) { f.Traffic.Failed = 0.001 }},
		{Degraded, "a:1, and no replica", func(f *Figures, r *cache.Report) { f.RedisServing, f.Nodes[0].Up, r.FailingShards = false, false, 20 }},
		{Degraded, "no Redis primary", func(f *Figures, _ *cache.Report) { f.RedisServing = false }},
		{Degraded, "down at b:1.", func(f *Figures, _ *cache.Report) { f.Nodes[1].Up = false }},
		{Degraded, "breaker", func(_ *Figures, r *cache.Report) { r.FailingShards = 1 }},
		{Degraded, "full at a:1", func(f *Figures, _ *cache.Report) { f.Nodes[0].MaxMemoryBytes = 100 }},
		{Degraded, "RocketMQ", func(f *Figures, _ *cache.Report) { f.BrokerUp, f.OutboxLag = 0, 90 }},
		{Degraded, "waited 90 s", func(f *Figures, _ *cache.Report) { f.OutboxLag = 90 }},
		{Degraded, "20000 messages", func(f *Figures, _ *cache.Report) { f.BrokerUp, f.BrokerLag = 1, 20_000 }},
		{Degraded, "over 2.0 s", func(f *Figures, _ *cache.Report) { f.Traffic.P99 = 2 }},
		{Degraded, "from 10.0.0.7, 192.0.2.1,", func(f *Figures, _ *cache.Report) { f.UntrustedProxies = []string{"10.0.0.7", "192.0.2.1"} }},
		{Healthy, "from 192.0.2.1,", func(f *Figures, _ *cache.Report) { f.UntrustedProxies = []string{"192.0.2.1"} }},
		{Healthy, "evicting keys at b:1", func(f *Figures, _ *cache.Report) { f.Nodes[1].Evictions = 3 }},
		{Healthy, "80% of reads", func(f *Figures, _ *cache.Report) { f.LoadedKeys, f.DatabaseShare = 500, 0.8 }},
		{Healthy, "Bloom filter", func(_ *Figures, r *cache.Report) { r.Filters = []string{"card"} }},
		{Healthy, "audit", func(_ *Figures, r *cache.Report) { r.Repaired = 2 }},
	} {
		f, report := wellFigures(), cache.Report{}
		c.change(&f, &report)
		v := judge(f, report)
		require.Equal(t, c.level, v.Level, c.fact)
		require.Len(t, v.Reasons, 1, c.fact)
		require.Contains(t, v.Reasons[0].Fact, c.fact)
	}
}

func TestWorstReasonComesFirst(t *testing.T) {
	f := wellFigures()
	f.Nodes[0].Evictions, f.Nodes[1].Up, f.Traffic.Failed = 1, false, 0.5
	v := judge(f, cache.Report{})
	require.Equal(t, []Level{Failing, Failing, Degraded, Healthy}, []Level{v.Level, v.Reasons[0].Level, v.Reasons[1].Level, v.Reasons[2].Level})
}
