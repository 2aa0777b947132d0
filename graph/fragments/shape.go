package fragments

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/cache"
)

// Shapes has the shape of each selection in a document that no variable affects.
//
// A shape is a digest of everything in a selection that can change its JSON:
// aliases, fields, arguments, directives, type conditions, and the values of
// the variables among them. The names of fragments and the position in the
// document are left out, so different documents share their fragments.
type Shapes map[ast.Selection]cache.Shape

// ShapesOf works out the shapes of a valid document, once for all its requests.
func ShapesOf(document *ast.QueryDocument) Shapes {
	s := shaper{}
	for _, operation := range document.Operations {
		s.ofSet(operation.SelectionSet)
	}
	fixed := Shapes{}
	for key, found := range s.known {
		if selection, ok := key.(ast.Selection); ok && !found.variable {
			fixed[selection] = found.Shape
		}
	}
	return fixed
}

type shape struct {
	cache.Shape
	variable bool // whether it depends on variables
}

// shaper works out shapes for one set of variables.
type shaper struct {
	fixed     Shapes
	variables map[string]any
	// known is by selection, fragment or set. Without it, fragments that spread
	// one another twice would take exponential time.
	known map[any]shape
}

// set identifies a selection set, which gqlgen merges once for each operation.
type set struct {
	first  *ast.Selection
	length int
}

func (s *shaper) of(selections ast.SelectionSet) cache.Shape {
	if len(selections) < 2 {
		return s.ofSet(selections).Shape
	}
	return s.remember(set{&selections[0], len(selections)}, func() shape { return s.ofSet(selections) }).Shape
}

func (s *shaper) remember(key any, compute func() shape) shape {
	found, ok := s.known[key]
	if !ok {
		if found = compute(); s.known == nil {
			s.known = map[any]shape{}
		}
		s.known[key] = found
	}
	return found
}

func (s *shaper) ofSet(selections ast.SelectionSet) shape {
	if len(selections) == 1 {
		return s.ofSelection(selections[0])
	}
	d := description{text: append(make([]byte, 0, 256), '{')}
	for _, selection := range selections {
		d.add(s.ofSelection(selection))
	}
	return d.shape()
}

func (s *shaper) ofSelection(selection ast.Selection) shape {
	if fixed, ok := s.fixed[selection]; ok {
		return shape{Shape: fixed}
	}
	return s.remember(selection, func() shape {
		var d description
		var directives ast.DirectiveList
		switch selection := selection.(type) {
		case *ast.Field:
			d.text = fmt.Appendf(d.text, "field %s:%s ", selection.Alias, selection.Name)
			d.add(s.ofSet(selection.SelectionSet))
			s.describeArguments(&d, selection.Arguments)
			directives = selection.Directives
		case *ast.InlineFragment:
			d.text = fmt.Appendf(d.text, "on %s ", selection.TypeCondition)
			d.add(s.ofSet(selection.SelectionSet))
			directives = selection.Directives
		case *ast.FragmentSpread:
			fragment := selection.Definition
			d.text = fmt.Appendf(d.text, "on %s ", fragment.TypeCondition)
			d.add(s.remember(fragment, func() shape { return s.ofSet(fragment.SelectionSet) }))
			directives = selection.Directives
		}
		for _, directive := range directives {
			d.text = fmt.Appendf(d.text, "@%s ", directive.Name)
			s.describeArguments(&d, directive.Arguments)
		}
		return d.shape()
	})
}

func (s *shaper) describeArguments(d *description, arguments ast.ArgumentList) {
	for _, argument := range arguments {
		d.text = fmt.Appendf(d.text, "(%s ", argument.Name)
		s.describeValue(d, argument.Value)
	}
}

func (s *shaper) describeValue(d *description, value *ast.Value) {
	if value.Kind == ast.Variable {
		d.add(s.remember(value.Raw, func() shape {
			given, set := s.variables[value.Raw] // Left out is not null: the argument's default applies.
			encoded, _ := json.Marshal(given)    // It came from JSON.
			return (&description{fmt.Appendf(nil, "$%t %s", set, encoded), true}).shape()
		}))
		return
	}
	d.text = fmt.Appendf(d.text, "=%d %q %d ", value.Kind, value.Raw, len(value.Children))
	for _, child := range value.Children {
		d.text = fmt.Appendf(d.text, "%s ", child.Name)
		s.describeValue(d, child.Value)
	}
}

// description is unambiguous text for one selection, in which its parts stand as their digests.
type description struct {
	text     []byte
	variable bool
}

func (d *description) add(part shape) {
	d.text, d.variable = append(append(d.text, '#'), part.Shape[:]...), d.variable || part.variable
}

// shape uses SHA-256 because clients choose the text, and a collision would put one's fragment in another's answer.
func (d *description) shape() shape {
	sum := sha256.Sum256(d.text)
	return shape{cache.Shape(sum[:len(cache.Shape{})]), d.variable}
}
