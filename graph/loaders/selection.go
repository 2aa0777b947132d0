package loaders

import (
	"cmp"
	"context"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
)

// need is which forms of its cookbooks a field's selection asks for.
type need int

const (
	needCards need = 1 << iota
	needWhole
)

// needOf looks at the selection of the field being resolved, through
// connections and edges but not into other cookbooks. It ignores @skip and
// @include, which at worst fetches a body that is not shown.
func needOf(ctx context.Context) need {
	return needIn(graphql.GetFieldContext(ctx).Field.Selections, map[*ast.FragmentDefinition]need{})
}

func needIn(selections ast.SelectionSet, fragments map[*ast.FragmentDefinition]need) (n need) {
	for _, selection := range selections {
		switch s := selection.(type) {
		case *ast.InlineFragment:
			n |= needIn(s.SelectionSet, fragments)
		case *ast.FragmentSpread:
			if _, known := fragments[s.Definition]; !known {
				fragments[s.Definition] = needIn(s.Definition.SelectionSet, fragments)
			}
			n |= fragments[s.Definition]
		case *ast.Field:
			switch s.Name {
			case "nodes", "edges", "node":
				n |= cmp.Or(needIn(s.SelectionSet, fragments), needCards)
			case "foods", "steps", "imageUrls":
				if s.ObjectDefinition.Name == "Cookbook" {
					n |= needWhole
				}
			}
		}
	}
	return n
}
