// Package fault has the two kinds of error that a client may see: a fault of
// the request or the server, and a refusal that a person can act on. Any other
// error is logged and masked.
package fault

import (
	"fmt"
	"time"
)

// Code goes into a GraphQL error's extensions.
type Code string

// The codes of faults.
const (
	Unauthenticated Code = "UNAUTHENTICATED"
	Forbidden       Code = "FORBIDDEN"
	BadUserInput    Code = "BAD_USER_INPUT"
	TooComplex      Code = "TOO_COMPLEX"
	RateLimited     Code = "RATE_LIMITED"
	Unavailable     Code = "UNAVAILABLE"
	Internal        Code = "INTERNAL"

	PersistedQueryNotFound Code = "PERSISTED_QUERY_NOT_FOUND"
)

// Error is a fault with a message that is safe to show.
type Error struct {
	Code    Code
	Message string
	// RetryAfter is how long the client should wait, if that is known.
	RetryAfter time.Duration
	// Cause is for the log only.
	Cause error
}

// New returns a fault with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Cause == nil {
		return e.Message
	}
	return e.Message + " (" + e.Cause.Error() + ")"
}

func (e *Error) Unwrap() error { return e.Cause }
