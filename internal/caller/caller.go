// Package caller carries who is making a request, and checks what they may do.
package caller

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/fault"
)

// Caller is a signed-in account. The zero value is a guest.
type Caller struct {
	AccountID int64
	IsAdmin   bool
	// TokenHash names the token that the request came with.
	TokenHash string
}

// IsGuest reports whether nobody is signed in.
func (c Caller) IsGuest() bool { return c.AccountID == 0 }

type contextKey struct{}

// With returns a context in which c is calling.
func With(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the caller, and so keeps whatever is being rendered from being
// shared with anyone else.
func From(ctx context.Context) Caller {
	cache.RecorderOf(ctx).Vary()
	c, _ := ctx.Value(contextKey{}).(Caller)
	return c
}

// SignedIn returns the caller, or UNAUTHENTICATED for a guest.
func SignedIn(ctx context.Context) (Caller, error) {
	c := From(ctx)
	if c.IsGuest() {
		return c, fault.New(fault.Unauthenticated, "Sign in first, and send the token as `Authorization: Bearer <token>`.")
	}
	return c, nil
}

// Admin returns the caller, or UNAUTHENTICATED for a guest and FORBIDDEN for anyone else but an admin.
func Admin(ctx context.Context) (Caller, error) {
	c, err := SignedIn(ctx)
	if err == nil && !c.IsAdmin {
		err = fault.New(fault.Forbidden, "Only an admin may do this.")
	}
	return c, err
}
