// Package fragments keeps the JSON that gqlgen renders for a cookbook, an
// author or a product, and splices it into later answers.
//
// A fragment is reused for the same value in the same shape, until something
// that its resolvers read changes. Those reads are recorded where the loaders
// hand values out, so resolvers need not know that this package exists. One
// that asks who is calling or what time it is, or that fails, is simply run
// every time.
package fragments

import (
	"bytes"
	"context"
	"io"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/budget"
	"github.com/larder/larder/graph/loaders"
)

// operation is the state of one operation's rendering.
type operation struct {
	loaders *loaders.Loaders
	shaper  shaper
	scratch *bytes.Buffer
	budget  *budget.Budget
	// rendered is how many bytes of the answer are in the fragments so far.
	rendered int
}

type contextKey struct{}

// With returns a context for running an operation of a document, given one that
// has loaders and a budget. The buffer is used until the operation's fields are resolved, and left empty.
func With(ctx context.Context, document Shapes, variables map[string]any, scratch *bytes.Buffer) context.Context {
	budget.From(ctx).HoldFragments(0) // Those of a batch's previous operation are garbage.
	return context.WithValue(ctx, contextKey{}, &operation{
		loaders: loaders.From(ctx), shaper: shaper{fixed: document, variables: variables}, scratch: scratch, budget: budget.From(ctx),
	})
}

// Marshal returns an object's JSON from the cache, or else has gqlgen render
// it, in the very context that it would have had anyway: errors, their paths
// and the bubbling of nulls are all gqlgen's own.
func Marshal[V any](ctx context.Context, selections ast.SelectionSet, value *V,
	render func(context.Context, ast.SelectionSet, *V) graphql.Marshaler,
) graphql.Marshaler {
	o := ctx.Value(contextKey{}).(*operation)
	source, ok := loaders.SourceOf(o.loaders, value)
	if !ok {
		return render(ctx, selections, value)
	}
	shape := o.shaper.of(selections)
	if kept := source.Rendering(shape); kept != nil {
		o.rendered += len(kept.Bytes)
		o.budget.HoldFragments(o.rendered)
		return (*spliced)(kept)
	}

	var fresh graphql.Marshaler
	before := o.rendered
	kept := source.Render(shape, func() []byte {
		if fresh = render(ctx, selections, value); fresh == graphql.Null {
			o.rendered = before
			return nil
		}
		o.budget.Write(o.scratch, fresh)
		o.rendered = before + o.scratch.Len() // It includes the fragments inside it.
		if !o.budget.HoldFragments(o.rendered) {
			return nil // It may be incomplete.
		}
		return o.scratch.Bytes()
	})
	o.scratch.Reset()
	if kept == nil {
		return fresh
	}
	return (*spliced)(kept)
}

type spliced cache.Rendering

func (s *spliced) MarshalGQL(w io.Writer) {
	if buffer := w.(*budget.Writer); buffer.HasRoom(len(s.Bytes)) {
		buffer.Write(s.Bytes)
	}
}
