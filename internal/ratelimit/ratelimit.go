// Package ratelimit limits how often each caller may ask, and how often a password may be guessed.
//
// A server decides from its own memory, so a request waits for nothing. In the
// background the servers tell one another what they have let through.
package ratelimit

import (
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/maypok86/otter/v2"

	"github.com/larder/larder/internal/fault"
)

// When there are more, the rarest are forgotten, and those are far from their limits.
const maxBuckets = 1 << 16

// rule is one limit, and says what its buckets are kept by.
type rule uint8

const (
	requestsOfAccount rule = iota
	requestsOfAddress
	passwordsOfAddress
	guessesOfAddress
	guessesOfAddressAtTarget
	guessesAtTarget
	// These cap the sum over every ForwardedFor of one address. Servers exchange the numbers, so new rules go last.
	totalPasswordsOfAddress
	totalGuessesOfAddress
	totalGuessesOfAddressAtTarget
	ruleCount
)

// Client is whom a request counts against: its account, or else its address.
type Client struct {
	AccountID int64
	Address   netip.Addr
	// ForwardedFor is the address that an untrusted Address claims to forward for, or the zero Addr. It selects
	// the buckets of the password limits. It may be forged, so Address also has totals, of twice those limits.
	ForwardedFor netip.Addr
}

// Key is the same for all of one caller's requests.
func (c Client) Key() Key {
	if c.AccountID != 0 {
		return Key{requestsOfAccount, uint64(c.AccountID)}
	}
	return Key{requestsOfAddress, c.network()}
}

// network is an IPv4 address, or the /64 that one IPv6 customer is given.
func (c Client) network() uint64 {
	bytes := c.Address.As16()
	if c.Address.Is4() {
		return binary.BigEndian.Uint64(bytes[8:])
	}
	return binary.BigEndian.Uint64(bytes[:8])
}

// passwordSource is the id of the client's own password buckets. It includes
// Address, so that a forged ForwardedFor cannot drain the buckets of another address.
func (c Client) passwordSource() uint64 {
	if !c.ForwardedFor.IsValid() {
		return c.network()
	}
	var pair [16]byte
	binary.BigEndian.PutUint64(pair[:], c.network())
	binary.BigEndian.PutUint64(pair[8:], Client{Address: c.ForwardedFor}.network())
	return xxhash.Sum64(pair[:])
}

// Key names a bucket, alike on every server.
type Key struct {
	rule rule
	id   uint64
}

// Limiter is one server's view of the limits. A nil Limiter allows everything.
type Limiter struct {
	rates   [ruleCount]rate
	buckets *otter.Cache[Key, *bucket]
	untold  chan *bucket
	now     func() time.Duration
}

// New returns a limiter that allows each caller so many requests a second, or nil for zero.
func New(perSecond int) *Limiter {
	if perSecond == 0 {
		return nil
	}
	start, each := time.Now(), max(time.Second/time.Duration(perSecond), 1)
	l := &Limiter{
		rates: [ruleCount]rate{
			requestsOfAccount:        {each, perSecond},
			requestsOfAddress:        {each, perSecond},
			passwordsOfAddress:       {min(200*each, 10*time.Second), max(perSecond/10, 10)},
			guessesOfAddress:         {time.Second, 50},
			guessesOfAddressAtTarget: {10 * time.Second, 10},
			guessesAtTarget:          {2 * time.Second, 100},
		},
		buckets: otter.Must(&otter.Options[Key, *bucket]{MaximumSize: maxBuckets}),
		untold:  make(chan *bucket, maxReported),
		now:     func() time.Duration { return time.Since(start) },
	}
	l.rates[totalPasswordsOfAddress] = l.rates[passwordsOfAddress].double()
	l.rates[totalGuessesOfAddress] = l.rates[guessesOfAddress].double()
	l.rates[totalGuessesOfAddressAtTarget] = l.rates[guessesOfAddressAtTarget].double()
	return l
}

// Request counts one request, or returns RATE_LIMITED.
func (l *Limiter) Request(c Client) error {
	if l == nil {
		return nil
	}
	return refusal("Too many requests.", l.take(c.Key()))
}

// Charge counts more requests for one that was let in, such as the rest of a batch.
// The caller's later requests wait for any debt.
func (l *Limiter) Charge(c Client, requests int) {
	if l != nil && requests > 0 {
		l.charge(c.Key(), requests)
	}
}

// Password counts one use of a password, or returns RATE_LIMITED. The target
// names the account whose password it should be, and is empty for a new one.
func (l *Limiter) Password(c Client, target string) error {
	if l == nil {
		return nil
	}
	// The total comes first, so that it also bounds how fast forged addresses create buckets.
	total := Key{totalPasswordsOfAddress, c.network()}
	wait := l.wait(total)
	for _, key := range slices.Concat(guesses(c, target), totalGuessKeys(c, target)) {
		wait = max(wait, l.wait(key))
	}
	if wait == 0 {
		if wait = l.take(Key{passwordsOfAddress, c.passwordSource()}); wait == 0 {
			l.charge(total, 1)
		}
	}
	return refusal("Too many attempts with a password.", wait)
}

// WrongPassword counts a guess that [Limiter.Password] let through.
func (l *Limiter) WrongPassword(c Client, target string) {
	if l == nil {
		return
	}
	keys := guesses(c, target)
	for i, total := range totalGuessKeys(c, target) {
		// Concurrent guesses can overdraw a client's bucket. That debt is the client's alone, and must not lock out others behind its proxy.
		if l.wait(keys[i]) == 0 {
			l.charge(total, 1)
		}
	}
	for _, key := range keys {
		l.charge(key, 1)
	}
}

// totalGuessKeys returns the totals of the first two keys of [guesses], in the same order.
func totalGuessKeys(c Client, target string) []Key {
	if target == "" {
		return nil
	}
	return []Key{{totalGuessesOfAddress, c.network()}, {totalGuessesOfAddressAtTarget, c.network() ^ xxhash.Sum64String(target)}}
}

// guesses has the tightest limit on address and target together, so that one stranger cannot lock an owner out.
func guesses(c Client, target string) []Key {
	if target == "" {
		return nil
	}
	from, at := c.passwordSource(), xxhash.Sum64String(target)
	return []Key{{guessesOfAddress, from}, {guessesOfAddressAtTarget, from ^ at}, {guessesAtTarget, at}}
}

func refusal(reason string, wait time.Duration) error {
	if wait == 0 {
		return nil
	}
	refused := fault.New(fault.RateLimited, "%s Try again in %.0f s.", reason, math.Ceil(wait.Seconds()))
	refused.RetryAfter = wait
	return refused
}
