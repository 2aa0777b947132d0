package server

import (
	"context"
	"net/netip"
	"sync"

	"github.com/larder/larder/internal/gate"
	"github.com/larder/larder/internal/ratelimit"
)

const (
	maxAddressUploads = maxLargeBodies / 4
	// An address waits only for itself, so it may do so for as long as its request has to spare.
	uploadTimeout = readTimeout - largeBodyTimeout
)

// shares keeps one address's slow bodies from taking every place for large ones.
// It has a gate for each address that is inside one or waiting.
type shares struct {
	mu        sync.Mutex
	byAddress map[ratelimit.Key]*share
}

type share struct {
	*gate.Gate
	users int
}

// enter must be followed by leave, unless it fails.
func (s *shares) enter(ctx context.Context, address netip.Addr) (leave func(), err error) {
	key := ratelimit.Client{Address: address}.Key()
	own := s.count(key, +1)
	if err := own.Enter(ctx); err != nil {
		s.count(key, -1)
		return nil, err
	}
	return func() {
		own.Leave()
		s.count(key, -1)
	}, nil
}

func (s *shares) count(key ratelimit.Key, change int) *share {
	s.mu.Lock()
	defer s.mu.Unlock()
	own := s.byAddress[key]
	if own == nil {
		own = &share{Gate: gate.New(maxAddressUploads, maxLargeQueued, uploadTimeout)}
		s.byAddress[key] = own
	}
	if own.users += change; own.users == 0 {
		delete(s.byAddress, key)
	}
	return own
}
