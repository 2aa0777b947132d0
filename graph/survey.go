package graph

import (
	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/lexer"

	"github.com/larder/larder/internal/fault"
)

const (
	maxNesting = 64
	// Validation evaluates a value again at each of its levels.
	maxValueNesting = 10
	// It also compares an unknown name with every known one.
	maxNameBytes = 128
)

// countTokens stops one token past the limit. It leaves bad syntax for the parser to describe.
func countTokens(text string) (count int, err error) {
	lex := lexer.New(&ast.Source{Input: text})
	var parentheses, nesting, valueNesting int
	for ; count <= limits[tokens].most; count++ {
		token, _ := lex.ReadToken()
		level := &nesting
		if parentheses > 0 {
			level = &valueNesting
		}
		switch token.Kind {
		case lexer.EOF, lexer.Invalid:
			return count, nil
		case lexer.ParenL:
			parentheses++
		case lexer.ParenR:
			parentheses--
		case lexer.BraceL, lexer.BracketL:
			*level++
		case lexer.BraceR, lexer.BracketR:
			*level--
		default:
		}
		switch {
		case nesting > maxNesting:
			return count, errTooDeep
		case valueNesting > maxValueNesting:
			return count, fault.New(fault.TooComplex, "A value may be nested at most %d deep.", maxValueNesting)
		case token.Kind == lexer.Name && len(token.Value) > maxNameBytes:
			return count, fault.New(fault.TooComplex, "A name may have at most %d characters.", maxNameBytes)
		}
	}
	return count, nil
}

// survey works out what validating a document would take, and stops once that
// is too much. gqlparser walks a fragment again for each definition that
// reaches it, and compares every two fields that share a place in the answer.
func survey(tree *ast.QueryDocument) (used usage, err error) {
	s := surveyor{fragments: make(map[string]*ast.FragmentDefinition, len(tree.Fragments)), open: map[string]bool{}}
	for _, fragment := range tree.Fragments {
		if s.fragments[fragment.Name] != nil {
			return used, invalidAt(fragment.Position, "There can be only one fragment named %q.", fragment.Name)
		}
		s.fragments[fragment.Name] = fragment
	}
	for _, operation := range tree.Operations {
		s.aliases, s.variables = 0, len(operation.VariableDefinitions)
		s.walk(operation.SelectionSet, &place{}, 1)
		used[aliases] = max(used[aliases], s.aliases)
	}
	s.variables = 0
	for _, fragment := range tree.Fragments {
		s.walk(fragment.SelectionSet, &place{}, 1)
	}
	used[validationSteps] = s.steps
	return used, s.err
}

// A step is about one look in a map. These take several.
const stepsPerNode, stepsPerPair = 10, 6

type surveyor struct {
	fragments                 map[string]*ast.FragmentDefinition
	open                      map[string]bool // the fragments being walked
	steps, aliases, variables int
	err                       error
}

// place is a path in the answer, with how often it is asked for and how many fragments are spread there.
type place struct {
	fields, spreads int
	children        map[string]*place
}

func (p *place) child(name string) *place {
	if p.children == nil {
		p.children = map[string]*place{}
	}
	if p.children[name] == nil {
		p.children[name] = &place{}
	}
	return p.children[name]
}

// walk takes the number of times that the selections are compared: once more for each inline fragment around them.
func (s *surveyor) walk(selections ast.SelectionSet, at *place, passes int) {
	for _, selection := range selections {
		if s.err != nil || s.steps > limits[validationSteps].most {
			return
		}
		switch selection := selection.(type) {
		case *ast.Field:
			if selection.Alias != selection.Name {
				s.aliases++
			}
			child, size := at.child(selection.Alias), 1+s.ofArguments(selection.Arguments)
			s.steps += stepsPerNode*(size+s.ofDirectives(selection.Directives)) + passes*(1+at.spreads+stepsPerPair*size*child.fields)
			child.fields++
			s.walk(selection.SelectionSet, child, 1)
		case *ast.InlineFragment:
			s.steps += stepsPerNode * (1 + s.ofDirectives(selection.Directives))
			s.walk(selection.SelectionSet, at, passes+1)
		case *ast.FragmentSpread:
			s.steps += stepsPerNode*(1+s.ofDirectives(selection.Directives)) + passes*(len(at.children)+stepsPerPair*at.spreads)
			at.spreads++
			s.spread(selection, at, passes)
		}
	}
}

func (s *surveyor) spread(spread *ast.FragmentSpread, at *place, passes int) {
	if s.open[spread.Name] {
		s.err = invalidAt(spread.Position, "Cannot spread fragment %q within itself.", spread.Name)
	} else if fragment := s.fragments[spread.Name]; fragment != nil {
		s.open[spread.Name] = true
		s.steps += stepsPerNode * s.ofDirectives(fragment.Directives)
		s.walk(fragment.SelectionSet, at, passes)
		delete(s.open, spread.Name)
	}
}

func (s *surveyor) ofDirectives(directives ast.DirectiveList) (nodes int) {
	for _, directive := range directives {
		nodes += 1 + s.ofArguments(directive.Arguments)
	}
	return nodes
}

func (s *surveyor) ofArguments(arguments ast.ArgumentList) (nodes int) {
	for _, argument := range arguments {
		nodes += s.ofValue(argument.Value)
	}
	return nodes
}

func (s *surveyor) ofValue(value *ast.Value) int {
	const comparedPerNode = 64 // A variable is looked for among all of them, and a long text is copied.
	nodes := 1 + len(value.Raw)/comparedPerNode/comparedPerNode
	if value.Kind == ast.Variable {
		nodes += s.variables / comparedPerNode
	}
	for _, child := range value.Children {
		nodes += s.ofValue(child.Value)
	}
	return nodes
}

func invalidAt(position *ast.Position, format string, args ...any) error {
	return invalid(errcode.ValidationFailed, gqlerror.ErrorPosf(position, format, args...))
}
