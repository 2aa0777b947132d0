package graph

import (
	"context"
	"slices"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
)

func takesPassword(field *ast.Field) bool {
	return field.Name == "signIn" || field.Name == "register" || field.Name == "changePassword"
}

// ignoresCaller reports whether field uses no rights of the request's token, and so may follow signOut.
func ignoresCaller(field *ast.Field) bool { return field.Name == "signIn" || field.Name == "register" }

// mayCommit reports whether o can write to the database for this caller. If not, its response may be shed like a query's.
func (o *operation) mayCommit(v visit) bool {
	for _, field := range o.price.mutations {
		if v.who.AccountID != 0 || takesPassword(field.Field) {
			return true
		}
	}
	return false
}

// targetOf names the account whose password a field checks, or is empty.
func targetOf(field *ast.Field, variables map[string]any, v visit) string {
	switch field.Name {
	case "signIn":
		input, _ := field.ArgumentMap(variables)["input"].(map[string]any)
		handle, _ := graphql.UnmarshalString(input["handle"]) // Its resolver refuses what is not text.
		return "@" + accounts.NormalizeHandle(handle)
	case "changePassword":
		return ids.Viewer.Format(v.who.AccountID)
	default:
		return ""
	}
}

// admitMutation counts a mutation's fields against the rate limits, before any of them runs.
func (e *Executor) admitMutation(v visit, o *operation) error {
	for _, field := range o.price.mutations {
		if takesPassword(field.Field) {
			if err := e.Limits.Password(v.client(), targetOf(field.Field, o.Variables, v)); err != nil {
				return err
			}
		}
	}
	e.Limits.Charge(v.client(), len(o.price.mutations)-1)
	return nil
}

// afterWrite lets a mutation's payload, and the next mutation, see what it wrote
// and whatever was acknowledged elsewhere meanwhile, which may have revoked the
// caller's token. It also counts wrong passwords.
func (e *Executor) afterWrite(v visit, o *operation) graphql.FieldMiddleware {
	// An admin's token is checked before the first field too: admit reads the token
	// before the account, and `token --promote` may have committed between the two.
	mustReauthenticate := v.who.IsAdmin
	return func(ctx context.Context, resolve graphql.Resolver) (any, error) {
		field := graphql.GetFieldContext(ctx)
		if field.Object != "Mutation" {
			return resolve(ctx)
		}
		if mustReauthenticate && !ignoresCaller(field.Field.Field) {
			who, err := e.shop.Accounts.Reauthenticate(ctx, v.who)
			if err != nil {
				return nil, err
			}
			ctx = caller.With(ctx, who)
		}
		mustReauthenticate = true
		result, err := resolve(ctx)
		if payload, _ := result.(*model.Payload); payload != nil && slices.ContainsFunc(payload.UserErrors, isWrongPassword) {
			e.Limits.WrongPassword(v.client(), targetOf(field.Field.Field, o.Variables, v))
		}
		if renewErr := loaders.From(ctx).Renew(ctx); err == nil {
			err = renewErr
		}
		return result, err
	}
}

func isWrongPassword(r fault.Refusal) bool { return r.Code == fault.WrongCredentials }

// reauthenticate updates v's caller if any of a batch's previous operations is a mutation.
func (e *Executor) reauthenticate(ctx context.Context, v *visit, previous []*operation) (err error) {
	if slices.ContainsFunc(previous, func(o *operation) bool { return o != nil && o.is(ast.Mutation) }) {
		v.who, err = e.shop.Accounts.Reauthenticate(ctx, v.who)
	}
	return err
}
