package graph

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/validator"
)

// variablesOf checks and coerces an operation's variables. It alters those given.
func variablesOf(schema *ast.Schema, operation *ast.OperationDefinition, given map[string]any) (map[string]any, error) {
	path := append(make(ast.Path, 0, 8), ast.PathName("variable"))
	for _, v := range operation.VariableDefinitions {
		if value, ok := given[v.Variable]; ok {
			var problem *gqlerror.Error
			if given[v.Variable], problem = coerce(schema, v.Definition, value, append(path, ast.PathName(v.Variable))); problem != nil {
				return nil, invalid(errcode.ValidationFailed, problem)
			}
		}
	}
	variables, err := validator.VariableValues(schema, operation, given)
	if err != nil {
		return nil, invalid(errcode.ValidationFailed, gqlerror.WrapIfUnwrapped(err))
	}
	return variables, nil
}

// coerce does what gqlparser gets wrong, which takes an enum in any letter case
// and refuses 10.0 as an Int. All else is left to it.
func coerce(schema *ast.Schema, named *ast.Definition, value any, path ast.Path) (_ any, problem *gqlerror.Error) {
	switch value := value.(type) {
	case []any:
		for i := 0; i < len(value) && problem == nil; i++ {
			value[i], problem = coerce(schema, named, value[i], append(path, ast.PathIndex(i)))
		}
	case map[string]any:
		for _, field := range named.Fields {
			if inner, ok := value[field.Name]; ok && problem == nil {
				value[field.Name], problem = coerce(schema, schema.Types[field.Type.Name()], inner, append(path, ast.PathName(field.Name)))
			}
		}
	case string:
		if named.Kind == ast.Enum && named.EnumValues.ForName(value) == nil {
			problem = gqlerror.ErrorPathf(path, "%.40q is not a valid %s", value, named.Name)
		}
	case json.Number:
		if named.Name == "Int" {
			return coerceInt(value, path)
		}
	}
	return value, problem
}

func coerceInt(number json.Number, path ast.Path) (json.Number, *gqlerror.Error) {
	if _, err := number.Int64(); err == nil {
		return number, nil
	}
	f, err := number.Float64()
	if err != nil || f != math.Trunc(f) || f < math.MinInt32 || f > math.MaxInt32 {
		return "", gqlerror.ErrorPathf(path, "cannot use %.40s as Int, which is a whole number from %d to %d", number, math.MinInt32, math.MaxInt32)
	}
	return json.Number(strconv.Itoa(int(f))), nil
}
