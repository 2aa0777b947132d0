package exec

import (
	"context"
	"io"
	"slices"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/graph/budget"
)

// object stands in for graphql.FieldSet, less its provisions for concurrent
// and deferred fields, which cost two allocations for each field written.
type object struct {
	Values   []graphql.Marshaler
	Invalids int
	fields   []graphql.CollectedField
}

func newObject(fields []graphql.CollectedField) *object {
	return &object{Values: make([]graphql.Marshaler, len(fields)), fields: fields}
}

// Dispatch has nothing to do: every field was resolved in its turn.
func (*object) Dispatch(context.Context) {}

// MarshalGQL takes only a *budget.Writer, and stops when that is full.
func (o *object) MarshalGQL(w io.Writer) {
	buffer := w.(*budget.Writer)
	buffer.WriteByte('{')
	for i, field := range o.fields {
		if !buffer.HasRoom(0) {
			return
		}
		if field.Name == "__typename" && o.repeats(i) {
			continue
		}
		if i > 0 {
			buffer.WriteByte(',')
		}
		buffer.WriteByte('"')
		buffer.WriteString(field.Alias) // A GraphQL name needs no escaping.
		buffer.WriteString(`":`)
		o.Values[i].MarshalGQL(w)
	}
	buffer.WriteByte('}')
}

// repeats reports whether gqlgen collected a key twice. It does for a field that
// is selected on a union and on another type, and a union has only __typename.
func (o *object) repeats(i int) bool {
	return slices.ContainsFunc(o.fields[:i], func(f graphql.CollectedField) bool { return f.Alias == o.fields[i].Alias })
}
