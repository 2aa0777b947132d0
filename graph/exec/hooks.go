// Package exec is gqlgen's generated executor, and the hooks that graph/generate
// points it at. They use its private names, so gqlgen's version is pinned.
package exec

import (
	"bytes"
	"context"
	"io"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/graph/budget"
	"github.com/larder/larder/graph/fragments"
)

// Resolve runs the context's operation, a subscription for one event, and returns
// its data ready to be written. The schema's own Exec would write it to a buffer of its own.
func Resolve(ctx context.Context, schema graphql.ExecutableSchema) graphql.Marshaler {
	operation := graphql.GetOperationContext(ctx)
	ec := newExecutionContext(operation, schema.(*executableSchema), nil)
	switch selections := operation.Operation.SelectionSet; operation.Operation.Operation {
	case ast.Mutation:
		return ec._Mutation(ctx, selections)
	case ast.Subscription:
		next := ec._Subscription(ctx, selections)
		if next == nil {
			return graphql.Null
		}
		// gqlgen resolves an event's fields only as it writes them, and their errors must come first.
		var event bytes.Buffer
		if !budget.From(ctx).Write(&event, next(ctx)) {
			return graphql.Null
		}
		if bytes.HasSuffix(event.Bytes(), []byte(":null}")) { // It does not bubble this last null up itself.
			return graphql.Null
		}
		return graphql.WriterFunc(func(w io.Writer) { _, _ = event.WriteTo(w) })
	default:
		return ec._Query(ctx, selections)
	}
}

// collectFields stands in for graphql.CollectFields. Past the budget objects have no fields, so execution unwinds.
func collectFields(ctx context.Context, operation *graphql.OperationContext, selections ast.SelectionSet, types []string) []graphql.CollectedField {
	fields := graphql.CollectFields(operation, selections, types)
	if !budget.From(ctx).SpendFields(len(fields)) {
		return nil
	}
	return fields
}

// marshalObject stands in for the rendering of a type whose JSON is cached.
func marshalObject[V any](ctx context.Context, selections ast.SelectionSet, value *V,
	render func(context.Context, ast.SelectionSet, *V) graphql.Marshaler,
) graphql.Marshaler {
	return fragments.Marshal(ctx, selections, value, render)
}

// marshalSlice stands in for graphql.MarshalSliceConcurrently, and starts no
// goroutines. A panic goes up to the list's field, which recovers it.
func marshalSlice(ctx context.Context, length int, _ int64, _ bool, marshal func(context.Context, int) graphql.Marshaler) graphql.Array {
	items := make(graphql.Array, length)
	// Each item is finished, and its errors have their paths, before the next begins: one context serves them all.
	index := 0
	ctx = graphql.WithFieldContext(ctx, &graphql.FieldContext{Index: &index})
	for ; index < length; index++ {
		items[index] = marshal(ctx, index)
	}
	return items
}
