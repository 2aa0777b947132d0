package graph

import (
	"hash/maphash"

	"github.com/99designs/gqlgen/graphql/errcode"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/gqlerror"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/exec"
	"github.com/larder/larder/graph/fragments"
)

// What a token's node, position and shape can take.
const bytesPerToken = 500

// document is a query's text, parsed and valid.
type document struct {
	text   string
	tree   *ast.QueryDocument
	shapes fragments.Shapes
	// usage counts for every request, so that being kept makes no difference to what is refused.
	usage usage
}

func (d *document) bytes() int { return 2*len(d.text) + d.usage[tokens]*bytesPerToken }

// documents keeps documents within the memory budget.
type documents struct {
	schema *ast.Schema
	memo   *cache.Memo[document]
	seed   maphash.Seed
}

// get adds to used, for an invalid text too.
func (d documents) get(text string, used *usage) (*document, error) {
	hash := maphash.String(d.seed, text)
	if kept := d.memo.Get(hash); kept != nil && kept.text == text {
		return kept, used.add(kept.usage)
	}
	parsed := &document{text: text}
	if err := parsed.parse(d.schema, used); err != nil {
		return nil, err
	}
	parsed.shapes = fragments.ShapesOf(parsed.tree)
	d.memo.Put(hash, *parsed, parsed.bytes())
	return parsed, nil
}

// parse measures the input of each stage before it runs it.
func (d *document) parse(schema *ast.Schema, used *usage) (err error) {
	count, err := countTokens(d.text)
	if over := used.add(usage{tokens: count}); over != nil {
		return over
	} else if err != nil {
		return err
	}
	if d.tree, err = parser.ParseQuery(&ast.Source{Input: d.text}); err != nil {
		return invalid(errcode.ParseFailed, gqlerror.WrapIfUnwrapped(err))
	}
	d.usage, err = survey(d.tree)
	if over := used.add(d.usage); over != nil {
		return over
	} else if err != nil {
		return err
	}
	d.usage[tokens] = count
	return validate(schema, d.tree)
}

// Check returns what is wrong with a document, whatever its variables.
func (e *Executor) Check(text string) error {
	return (&document{text: text}).parse(e.schema.Schema(), new(usage))
}

// Checker returns [Executor.Check] for a caller that has no shop.
func Checker() func(text string) error {
	return (&Executor{schema: exec.NewExecutableSchema(exec.Config{})}).Check
}
