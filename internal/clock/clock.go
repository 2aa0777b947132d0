// Package clock is Larder's notion of time: instants as the database, the
// cache and the API all hold them, and a clock that tests can replace.
package clock

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/larder/larder/cache"
)

// Instant is a time in microseconds since 1970. As a number it sorts, compares
// and survives a round trip the same way on every database.
type Instant int64

// At returns t without what is finer than a microsecond.
func At(t time.Time) Instant { return Instant(t.UnixMicro()) }

// Parse reads RFC 3339 text with any offset.
func Parse(text string) (Instant, error) {
	t, err := time.Parse(time.RFC3339, text)
	if year := t.UTC().Year(); err != nil || year < 1 || year > 9999 {
		return 0, fmt.Errorf("%.40q is not an RFC 3339 time such as 2026-01-02T08:00:00Z", text)
	}
	return At(t), nil
}

// Add returns the instant d later.
func (i Instant) Add(d time.Duration) Instant { return i + Instant(d.Microseconds()) }

// String returns RFC 3339 text in UTC.
func (i Instant) String() string { return time.UnixMicro(int64(i)).UTC().Format(time.RFC3339Nano) }

// MarshalJSON writes RFC 3339 text in UTC.
func (i Instant) MarshalJSON() ([]byte, error) { return json.Marshal(i.String()) }

// UnmarshalText reads RFC 3339 text with any offset.
func (i *Instant) UnmarshalText(text []byte) (err error) {
	*i, err = Parse(string(text))
	return err
}

type sourceKey struct{}

// With returns a context in which source tells the time.
func With(ctx context.Context, source func() time.Time) context.Context {
	return context.WithValue(ctx, sourceKey{}, source)
}

// Before reports whether the instant is still to come. Unlike [Now], it lets
// whatever is being rendered be cached, until then.
func Before(ctx context.Context, i Instant) bool {
	if ctx.Value(sourceKey{}) != nil { // The cache goes by the real time.
		return Now(ctx) < i
	}
	before := At(time.Now()) < i
	if before {
		cache.RecorderOf(ctx).Until(time.UnixMicro(int64(i)))
	}
	return before
}

// Now returns the current time, and so keeps whatever is being rendered from being cached.
func Now(ctx context.Context) Instant {
	cache.RecorderOf(ctx).Spoil()
	if source, ok := ctx.Value(sourceKey{}).(func() time.Time); ok {
		return At(source())
	}
	return At(time.Now())
}
