package graph

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/fault"
)

// present is the one place where an error becomes something that a client
// sees. Whatever is not a fault is logged and masked, and nothing that holds an
// error is cached.
func (e *Executor) present(ctx context.Context, err error) *gqlerror.Error {
	cache.RecorderOf(ctx).Spoil()
	located := graphql.DefaultErrorPresenter(ctx, err)
	shown := e.faultOf(ctx, err)
	return &gqlerror.Error{
		Message: shown.Message, Path: located.Path, Locations: located.Locations,
		Extensions: map[string]any{"code": shown.Code},
	}
}

func (e *Executor) faultOf(ctx context.Context, err error) *fault.Error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	switch {
	case errors.Is(err, context.Canceled):
		return fault.New(fault.Unavailable, "The request was cancelled.")
	case errors.Is(err, database.ErrCommitUnknown):
		e.shop.Logger.ErrorContext(ctx, "a commit's outcome is unknown", "error", err)
		return fault.New(fault.Unavailable, "The change may or may not have been saved. Look, or retry with the same idempotency key.")
	case database.IsUnavailable(err):
		e.shop.Logger.WarnContext(ctx, "the database is unavailable", "error", err)
		return fault.New(fault.Unavailable, "The service is unavailable. Try again shortly.")
	default:
		e.shop.Logger.ErrorContext(ctx, "a request failed", "error", err)
		return fault.New(fault.Internal, "Something went wrong on our side.")
	}
}

// Refuse answers a request that failed before it could be executed.
func (e *Executor) Refuse(ctx context.Context, err error) *Answer {
	answer := e.refusalOf(ctx, err)
	if known, ok := errors.AsType[operationError](err); ok {
		answer.series = known.series
	}
	return answer
}

func (e *Executor) refusalOf(ctx context.Context, err error) *Answer {
	if problems, ok := errors.AsType[gqlerror.List](err); ok {
		return refusal(Invalid, problems...)
	}
	shown, outcome := e.faultOf(ctx, err), Invalid
	switch shown.Code {
	case fault.Unauthenticated:
		outcome = Unauthenticated
	case fault.RateLimited:
		outcome = RateLimited
	case fault.Unavailable:
		outcome = Unavailable
	case fault.Internal:
		outcome = Failed
	default:
		if shown == errNotReadOnly {
			outcome = NotReadOnly
		}
	}
	answer := refusal(outcome, e.present(ctx, shown))
	answer.RetryAfter = shown.RetryAfter
	return answer
}

// recoverInto, when deferred, turns a panic into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = recovered(context.Background(), cause)
	}
}

func recovered(_ context.Context, cause any) error {
	return fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
}
