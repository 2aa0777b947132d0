package caller

import (
	"context"
	"net/netip"

	"github.com/larder/larder/cache"
)

type addressKey struct{}

// WithAddress returns a context whose request came from the address.
func WithAddress(ctx context.Context, address netip.Addr) context.Context {
	return context.WithValue(ctx, addressKey{}, address)
}

// Address returns the client's address, and so keeps whatever is being rendered
// from being cached. Outside a request it is the zero Addr.
func Address(ctx context.Context) netip.Addr {
	cache.RecorderOf(ctx).Spoil()
	address, _ := ctx.Value(addressKey{}).(netip.Addr)
	return address
}
