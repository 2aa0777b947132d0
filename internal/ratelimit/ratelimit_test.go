package ratelimit

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/fault"
)

func limiterAt(now *time.Duration, perSecond int) *Limiter {
	l := New(perSecond)
	l.now = func() time.Duration { return *now }
	return l
}

func guest(address string) Client { return Client{Address: netip.MustParseAddr(address)} }

// allowed counts the attempts that succeed at one instant.
func allowed(attempt func() error) (count int) {
	for count < 10_000 && attempt() == nil {
		count++
	}
	return count
}

func (l *Limiter) drain(c Client) int { return allowed(func() error { return l.Request(c) }) }

func TestEachCallerHasItsOwnAllowance(t *testing.T) {
	var now time.Duration
	l, home := limiterAt(&now, 10), guest("192.0.2.1")
	assert.Equal(t, 10, l.drain(home))
	assert.Equal(t, 10, l.drain(guest("192.0.2.2")))
	assert.Equal(t, 10, l.drain(Client{AccountID: 7, Address: home.Address}), "an account behind the same address")
	assert.Zero(t, l.drain(Client{AccountID: 7, Address: netip.MustParseAddr("192.0.2.3")}), "the same account elsewhere")
	assert.Equal(t, 10, l.drain(guest("2001:db8::1")))
	assert.Zero(t, l.drain(guest("2001:db8::2")), "the same /64")

	l.Charge(home, 19)
	refused, _ := errors.AsType[*fault.Error](l.Request(home))
	require.Equal(t, 2*time.Second, refused.RetryAfter)
	now += refused.RetryAfter
	assert.Equal(t, 1, l.drain(home))
	now += time.Hour
	assert.Equal(t, 10, l.drain(home), "a rest saves up only one burst")
}

func TestGuessingLocksOutTheGuesserAndNotTheOwner(t *testing.T) {
	var now time.Duration
	l := limiterAt(&now, 2000)
	guess := func(from, target string) error {
		err := l.Password(guest(from), target)
		if err == nil {
			l.WrongPassword(guest(from), target)
		}
		return err
	}
	assert.Equal(t, 10, allowed(func() error { return guess("192.0.2.1", "mei") }))
	assert.Equal(t, 200, allowed(func() error { return l.Password(guest("192.0.2.2"), "mei") }), "right passwords")
	n := 0
	assert.Equal(t, 50, allowed(func() error { n++; return guess("192.0.2.3", fmt.Sprint("cook", n)) }), "many accounts")
	assert.Equal(t, 100, allowed(func() error { n++; return guess(fmt.Sprintf("2001:db8:%x::1", n), "oliver") }), "many addresses")
}

func TestServersShareOneAllowance(t *testing.T) {
	const perSecond, seconds = 100, 10
	client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	for seed := range uint64(4) {
		var now time.Duration
		r, total, servers := rand.New(rand.NewPCG(seed, 0)), 0, make([]*exchange, 1+seed)
		for i := range servers {
			servers[i] = newExchange(limiterAt(&now, perSecond), fmt.Sprint("shop", seed))
		}
		for ; now < seconds*time.Second; now += shareInterval {
			for _, x := range servers {
				require.NoError(t, x.round(t.Context(), client, x.limiter.report()))
			}
			for range 100 {
				if servers[r.IntN(len(servers))].limiter.Request(guest("192.0.2.1")) == nil {
					total++
				}
			}
		}
		assert.InEpsilon(t, perSecond*(seconds+1), total, 0.15, "%d servers", len(servers))
	}
}

func TestAFloodOfAddressesTakesBoundedMemory(t *testing.T) {
	l := New(1)
	for i := range int64(2 * maxBuckets) {
		require.NoError(t, l.Request(Client{Address: netip.AddrFrom4([4]byte{10, byte(i >> 16), byte(i >> 8), byte(i)})}))
	}
	l.buckets.CleanUp()
	assert.LessOrEqual(t, l.buckets.EstimatedSize(), maxBuckets)
	assert.Len(t, l.report(), maxReported*recordBytes)
}
