package ratelimit

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/larder/larder/cache"
)

const (
	shareInterval = 200 * time.Millisecond
	// The others hear of a bucket each time that this fraction of its burst has been used.
	tellAtShare = 50

	// A report is a row of records: a rule, an id and a count. These bound the stream to 7 MB.
	recordBytes    = 1 + 8 + 4
	maxReported    = 2048
	maxReports     = 256
	streamLifetime = time.Minute
)

// Share keeps this server's limits in step with the others' until ctx ends.
// While Redis is down, each server limits on its own.
func (l *Limiter) Share(ctx context.Context, c *cache.Cache, namespace string) {
	if l == nil {
		return
	}
	x := newExchange(l, namespace)
	for ticks := time.Tick(shareInterval); ; {
		report := l.report()
		if c.Redis(ctx, func(ctx context.Context, client redis.UniversalClient) error { return x.round(ctx, client, report) }) != nil {
			x.last = "" // What is missed, either way, will be too old to count.
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

// exchange is one server's place in the stream of reports.
type exchange struct {
	limiter      *Limiter
	stream, self string
	last         string
}

func newExchange(l *Limiter, namespace string) *exchange {
	return &exchange{limiter: l, stream: namespace + ":rate-limits", self: rand.Text()}
}

// round appends this server's report and applies the others', in one round trip.
func (x *exchange) round(ctx context.Context, client redis.UniversalClient, report []byte) error {
	if x.last == "" {
		newest, err := client.XRevRangeN(ctx, x.stream, "+", "-", 1).Result()
		if err != nil {
			return err
		}
		if x.last = "0-0"; len(newest) > 0 {
			x.last = newest[0].ID
		}
	}
	pipe := client.Pipeline()
	if len(report) > 0 {
		pipe.XAdd(ctx, &redis.XAddArgs{Stream: x.stream, MaxLen: maxReports, Values: []any{x.self, report}})
		pipe.Expire(ctx, x.stream, streamLifetime)
	}
	news := pipe.XRange(ctx, x.stream, "("+x.last, "+")
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	for _, entry := range news.Val() {
		x.last = entry.ID
		for server, report := range entry.Values {
			if text, ok := report.(string); ok && server != x.self {
				x.limiter.apply([]byte(text))
			}
		}
	}
	return nil
}

func (l *Limiter) report() (report []byte) {
	for range len(l.untold) {
		b := <-l.untold
		b.queued.Store(false)
		report = binary.BigEndian.AppendUint64(append(report, byte(b.key.rule)), b.key.id)
		report = binary.BigEndian.AppendUint32(report, uint32(b.untold.Swap(0)))
	}
	return report
}

func (l *Limiter) apply(report []byte) {
	for now := l.now(); len(report) >= recordBytes; report = report[recordBytes:] {
		if key := (Key{rule(report[0]), binary.BigEndian.Uint64(report[1:])}); key.rule < ruleCount {
			l.bucket(key).spend(now, time.Duration(binary.BigEndian.Uint32(report[9:]))*l.rates[key.rule].interval)
		}
	}
}
