package ratelimit

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// newForwardedClient returns one of the clients that 10.0.0.1 claims to forward for.
func newForwardedClient(index int) Client {
	return Client{Address: netip.MustParseAddr("10.0.0.1"), ForwardedFor: netip.AddrFrom4([4]byte{198, 18, byte(index >> 8), byte(index)})}
}

func (l *Limiter) guessPassword(c Client, target string) error {
	err := l.Password(c, target)
	if err == nil {
		l.WrongPassword(c, target)
	}
	return err
}

func TestOneClientOfAnUntrustedProxyCannotLockOutTheOthers(t *testing.T) {
	var now time.Duration
	l, guesser, other := limiterAt(&now, 2000), newForwardedClient(1), newForwardedClient(2)
	for count := 0; now < 10*time.Minute; now += time.Second {
		allowed(func() error { return l.guessPassword(guesser, "mei") })
		allowed(func() error { count++; return l.guessPassword(guesser, fmt.Sprint("cook", count)) })
		allowed(func() error { return l.Password(guesser, "") })
		require.NoError(t, l.Password(other, "mei"), "after %s", now)
	}
}

func TestConcurrentGuessesOverdrawOnlyTheirOwnClient(t *testing.T) {
	var now time.Duration
	l, guesser := limiterAt(&now, 2000), newForwardedClient(1)
	admitted := allowed(func() error { return l.Password(guesser, "mei") })
	require.Equal(t, 200, admitted)
	for index := range admitted {
		l.WrongPassword(guesser, []string{"mei", "oliver", "ana", "li"}[index%4])
	}
	assert.Error(t, l.Password(guesser, "zoe"))
	assert.NoError(t, l.Password(newForwardedClient(2), "mei"))
}

func TestForgedAddressesAreCappedAtTwiceTheLimits(t *testing.T) {
	for name, c := range map[string]struct {
		attempt  func(l *Limiter, index int) error
		expected int
	}{
		"one account":   {func(l *Limiter, i int) error { return l.guessPassword(newForwardedClient(i), "mei") }, 20},
		"many accounts": {func(l *Limiter, i int) error { return l.guessPassword(newForwardedClient(i), fmt.Sprint("cook", i)) }, 100},
		"registrations": {func(l *Limiter, i int) error { return l.Password(newForwardedClient(i), "") }, 400},
	} {
		var now time.Duration
		l, admitted := limiterAt(&now, 2000), 0
		for index := range 10_000 {
			if c.attempt(l, index) == nil {
				admitted++
			}
		}
		assert.Equal(t, c.expected, admitted, name)
		assert.Less(t, l.buckets.EstimatedSize(), 1000, "%s: a refused attempt creates no bucket", name)
		assert.NoError(t, l.Password(Client{Address: newForwardedClient(0).ForwardedFor}, "mei"), "%s: the forged address is not affected", name)
	}
}
