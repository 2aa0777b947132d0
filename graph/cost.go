package graph

import (
	"strings"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/lists"
)

const (
	maxDepth = 15
	// What a list with no size argument, such as a cookbook's products, is taken to hold.
	typicalList = 5
)

var errTooDeep = fault.New(fault.TooComplex, "An operation may be nested at most %d deep.", maxDepth)

// longTexts count as several fields, so that the cost also bounds an answer's bytes.
var longTexts = map[[2]string]float64{{"Step", "text"}: 100, {"Sku", "description"}: 40, {"Cookbook", "summary"}: 4, {"Author", "bio"}: 4}

// price is what running an operation takes.
type price struct {
	// fields is how many its answer could have.
	fields    int
	mutations []graphql.CollectedField
}

func (p price) usage() usage {
	used := usage{answerFields: p.fields, mutations: len(p.mutations)}
	for _, field := range p.mutations {
		if takesPassword(field.Field) {
			used[passwords]++
		}
	}
	return used
}

// priceOf finds an operation that could fan out without bound, before any of it runs.
func priceOf(schema *ast.Schema, operation *graphql.OperationContext) (p price, err error) {
	m := meter{types: len(schema.Types), variables: operation.Variables}
	total := m.of(operation.Operation.SelectionSet)
	switch {
	case m.err != nil:
		return p, m.err
	case total.depth > maxDepth:
		return p, errTooDeep
	case operation.Operation.Operation == ast.Mutation:
		p.mutations = graphql.CollectFields(operation, operation.Operation.SelectionSet, []string{"Mutation"})
	}
	p.fields = int(min(total.fields, float64(limits[answerFields].most+1)))
	return p, nil
}

type cost struct {
	fields float64 // which cannot overflow
	depth  int
}

type meter struct {
	types     int
	variables map[string]any
	fragments map[*ast.FragmentDefinition]cost
	err       error
}

func (m *meter) of(selections ast.SelectionSet) (total cost) {
	for _, selection := range selections {
		var part cost
		switch s := selection.(type) {
		case *ast.Field:
			m.checkConditions(s.Directives)
			part = m.ofField(s)
		case *ast.InlineFragment:
			m.checkConditions(s.Directives)
			part = m.of(s.SelectionSet)
		case *ast.FragmentSpread:
			m.checkConditions(s.Directives)
			part = m.ofFragment(s.Definition)
		}
		total = cost{total.fields + part.fields, max(total.depth, part.depth)}
	}
	return total
}

func (m *meter) ofFragment(fragment *ast.FragmentDefinition) cost {
	known, ok := m.fragments[fragment]
	if !ok {
		if known = m.of(fragment.SelectionSet); m.fragments == nil {
			m.fragments = map[*ast.FragmentDefinition]cost{}
		}
		m.fragments[fragment] = known
	}
	return known
}

func (m *meter) ofField(field *ast.Field) cost {
	inner, owner := m.of(field.SelectionSet), field.ObjectDefinition.Name
	if strings.HasPrefix(owner, "__") { // Introspection is deep, so only its fan-out counts.
		return cost{1 + float64(m.introspected(field.Name))*inner.fields, 0}
	}
	if len(field.SelectionSet) == 0 {
		return cost{max(1, longTexts[[2]string{owner, field.Name}]), 1}
	}
	return cost{1 + float64(m.repeats(field))*inner.fields, 1 + inner.depth}
}

// introspected is how many items an introspection field has on average.
func (m *meter) introspected(name string) int {
	switch name {
	case "types":
		return m.types
	case "fields":
		return typicalList
	default:
		return 1
	}
}

// repeats is how many times a field's selection is resolved. A page's size
// counts at the field that asks for it, so its nodes and edges count once.
func (m *meter) repeats(field *ast.Field) int {
	for _, parameter := range field.Definition.Arguments {
		if parameter.Name != "first" && parameter.Name != "size" && parameter.Name != "ids" {
			continue
		}
		var value any
		if argument := field.Arguments.ForName(parameter.Name); argument != nil {
			value, _ = argument.Value.Value(m.variables) // Validation has checked it.
		}
		if value == nil {
			value, _ = parameter.DefaultValue.Value(nil)
		}
		count, _ := graphql.UnmarshalInt(value) // What is wrong or out of range is refused by its resolver.
		if items, ok := value.([]any); ok {
			count = len(items)
		}
		return min(max(count, 1), lists.MaxPage)
	}
	if field.Definition.Type.Elem != nil && field.Name != "nodes" && field.Name != "edges" {
		return typicalList
	}
	return 1
}

// checkConditions catches a null given for a variable with a default, which
// passes validation and would make gqlgen panic.
func (m *meter) checkConditions(directives ast.DirectiveList) {
	for _, directive := range directives {
		if condition := directive.Arguments.ForName("if"); condition != nil && directive.Name != "defer" {
			if value, _ := condition.Value.Value(m.variables); value == nil {
				m.err = fault.New(fault.BadUserInput, "The `if` of @%s must not be null.", directive.Name)
			}
		}
	}
}
