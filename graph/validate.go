package graph

import (
	"fmt"
	"maps"
	"slices"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator"
	"github.com/vektah/gqlparser/v2/validator/rules"

	"github.com/larder/larder/internal/fault"
)

const (
	maxProblems     = 10
	maxMessageRunes = 500
)

var validationRules = func() (sorted []validator.Rule) {
	all := rules.NewDefaultRules()
	// A suggestion for a value costs time in proportion to its length, which only the body's limit bounds.
	all.ReplaceRule(rules.ValuesOfCorrectTypeRule.Name, rules.ValuesOfCorrectTypeRuleWithoutSuggestions.RuleFunc)
	byName := all.GetInner()
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		sorted = append(sorted, validator.Rule{Name: name, RuleFunc: byName[name]})
	}
	return sorted
}()

// enough ends a validation. gqlparser's walk can be left only by a panic.
type enough struct{ err error }

// validate is gqlparser's validation, but it stops after the first few problems.
func validate(schema *ast.Schema, tree *ast.QueryDocument) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case enough:
			err = cause.err
		default:
			panic(cause)
		}
	}()
	if len(tree.Operations) == 0 {
		return invalid(errcode.ValidationFailed, gqlerror.Errorf("The document has no operation."))
	}
	var problems gqlerror.List
	var observers validator.Events
	for _, rule := range validationRules {
		rule.RuleFunc(&observers, func(options ...validator.ErrorOption) {
			if rule.Name == rules.MaxIntrospectionDepth.Name {
				panic(enough{fault.New(fault.TooComplex, "Introspection may nest lists of fields and types at most 2 deep.")})
			}
			problem := &gqlerror.Error{}
			for _, option := range options {
				option(problem)
			}
			if problems = append(problems, problem); len(problems) == maxProblems {
				panic(enough{invalid(errcode.ValidationFailed, problems...)})
			}
		})
	}
	if validator.Walk(schema, tree, &observers); problems != nil {
		return invalid(errcode.ValidationFailed, problems...)
	}
	return nil
}

// invalid is the error of a request that GraphQL itself refuses.
func invalid(code string, problems ...*gqlerror.Error) error {
	for _, problem := range problems {
		problem.Message = fmt.Sprintf("%.*s", maxMessageRunes, problem.Message)
		problem.Extensions = map[string]any{"code": code}
	}
	return gqlerror.List(problems)
}
