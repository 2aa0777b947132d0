package graph

import (
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/larder/larder/internal/fault"
)

// operation is a request that is valid and within its allowance.
type operation struct {
	graphql.OperationContext
	source
	document *document
	price    price
	series   *series
}

func (o *operation) is(kind ast.Operation) bool { return o.Operation.Operation == kind }

var (
	errNotReadOnly = fault.New(fault.BadUserInput, "Send mutations by POST.")
	errNoStream    = fault.New(fault.BadUserInput, "Send a subscription on its own, with `Accept: text/event-stream` or over a WebSocket.")
)

// prepare does everything short of running a message, and adds to used.
func (e *Executor) prepare(ctx context.Context, v visit, m Message, used *usage) (_ *operation, err error) {
	defer recoverInto(&err)
	r, err := m.Decode(m.Bytes)
	if err != nil {
		return nil, err
	}
	o := &operation{OperationContext: graphql.OperationContext{
		OperationName:          r.OperationName,
		RecoverFunc:            recovered,
		ResolverMiddleware:     func(ctx context.Context, next graphql.Resolver) (any, error) { return next(ctx) },
		RootResolverMiddleware: func(ctx context.Context, next graphql.RootResolver) graphql.Marshaler { return next(ctx) },
	}}
	if o.source, err = e.sourceOf(ctx, v, &r); err != nil {
		return nil, err
	}
	if o.document, err = e.documents.get(o.text, used); err != nil {
		return nil, err
	}
	if o.toRegister != nil {
		e.automatic.Register(ctx, *o.toRegister, o.document.text)
	}
	o.Doc = o.document.tree
	if o.Operation = o.Doc.Operations.ForName(r.OperationName); o.Operation == nil {
		return nil, invalid(errcode.ValidationFailed, gqlerror.Errorf("`operationName` must name one of the document's operations."))
	}
	o.series = e.metrics.seriesOf(o.Operation)
	return o, o.refused(e.bind(o, m, r.Variables, used))
}

// bind gives an operation its variables, and checks that it may run with them.
func (e *Executor) bind(o *operation, m Message, variables map[string]any, used *usage) (err error) {
	switch {
	case o.is(ast.Mutation) && m.ReadOnly:
		return errNotReadOnly
	case o.is(ast.Subscription) && !m.Streams:
		return errNoStream
	}
	if o.Variables, err = variablesOf(e.schema.Schema(), o.Operation, variables); err != nil {
		return err
	}
	if o.price, err = priceOf(e.schema.Schema(), &o.OperationContext); err != nil {
		return err
	}
	return used.add(o.price.usage())
}
