package graph_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/larder/larder/graph/exec"
)

const smallAuthors, smallSkus, smallCookbooks = 4, 6, 130

var schema = exec.NewExecutableSchema(exec.Config{}).Schema()

// randomDocument is a query made up from the schema, so a new field is covered as soon as it is there.
type randomDocument struct {
	text      string
	variables map[string]func(*rand.Rand) any
}

func (d randomDocument) someVariables(r *rand.Rand) object {
	values := object{}
	for _, name := range slices.Sorted(maps.Keys(d.variables)) {
		if value := d.variables[name](r); value != leftOut {
			values[name] = value
		}
	}
	return values
}

const leftOut = "left out"

type composer struct {
	*rand.Rand
	history      *history
	declarations []string
	variables    map[string]func(*rand.Rand) any
	fragments    map[string][]string // names, by type
	definitions  []string
}

func composeDocument(r *rand.Rand, h *history) randomDocument {
	c := composer{Rand: r, history: h, variables: map[string]func(*rand.Rand) any{}, fragments: map[string][]string{}}
	body, header := c.selections(schema.Query, 5), "query "
	if len(c.declarations) > 0 {
		header += "(" + strings.Join(c.declarations, ", ") + ") "
	}
	return randomDocument{header + body + strings.Join(c.definitions, ""), c.variables}
}

func (c *composer) selections(on *ast.Definition, depth int) string {
	parts := []string{}
	for range 1 + c.IntN(3) {
		concrete := pick(c.Rand, schema.GetPossibleTypes(on)...)
		switch roll := c.IntN(10); {
		case depth > 0 && (roll == 0 || (on.IsAbstractType() && roll < 8)):
			parts = append(parts, "... on "+concrete.Name+c.condition()+c.selections(concrete, depth-1))
		case on.Kind == ast.Union: // gqlgen collects this twice.
			parts = append(parts, "__typename ... on Node { __typename id }")
		case depth > 0 && roll == 1:
			parts = append(parts, "..."+c.fragment(concrete, depth-1)+c.condition())
		default:
			parts = append(parts, c.field(on, depth))
		}
	}
	return " { " + strings.Join(parts, " ") + " } "
}

// fragment often reuses one, so that its fields merge with different siblings in different places.
func (c *composer) fragment(on *ast.Definition, depth int) string {
	if names := c.fragments[on.Name]; len(names) > 0 && c.IntN(3) > 0 {
		return pick(c.Rand, names...)
	}
	body := c.selections(on, min(depth, 2))
	name := fmt.Sprint("F", len(c.definitions))
	c.definitions, c.fragments[on.Name] = append(c.definitions, "fragment "+name+" on "+on.Name+body), append(c.fragments[on.Name], name)
	return name
}

func (c *composer) field(on *ast.Definition, depth int) string {
	if on.Fields.ForName("id") != nil && c.IntN(5) == 0 {
		return "id"
	}
	field := pick(c.Rand, on.Fields...)
	for tries := 0; tries < 2 && depth > 1 && schema.Types[field.Type.Name()].IsLeafType(); tries++ {
		field = pick(c.Rand, on.Fields...)
	}
	result := schema.Types[field.Type.Name()]
	if strings.HasPrefix(field.Name, "__") || (depth == 0 && !result.IsLeafType()) {
		return "__typename"
	}
	var arguments []string
	for _, argument := range field.Arguments {
		// A page of the default size at each level would make answers of megabytes.
		if argument.Type.NonNull || argument.Name == "first" || argument.Name == "size" || c.IntN(2) == 0 {
			arguments = append(arguments, argument.Name+": "+c.argument(field, argument))
		}
	}
	text := field.Name
	if len(arguments) > 0 {
		text += "(" + strings.Join(arguments, ", ") + ")"
	}
	switch {
	case c.IntN(15) == 0: // The same key, for different things in different places.
		text = "x: " + text
	case len(arguments) > 0:
		text = fmt.Sprintf("k%x: %s", crc32.ChecksumIEEE([]byte(text)), text)
	}
	if text += c.condition(); !result.IsLeafType() {
		text += c.selections(result, depth-1)
	}
	return text
}

func (c *composer) condition() string {
	if c.IntN(6) > 0 {
		return ""
	}
	return " @" + pick(c.Rand, "skip", "include") + "(if: " + c.value("Boolean!", func(r *rand.Rand) any { return r.IntN(2) == 0 }) + ")"
}

func (c *composer) argument(field *ast.FieldDefinition, argument *ast.ArgumentDefinition) string {
	if argument.Name == "order" {
		return pick(c.Rand, "LATEST", "POPULAR", "FOR_YOU")
	}
	return c.value(argument.Type.String(), func(r *rand.Rand) any {
		switch argument.Name {
		case "id":
			return c.history.id(r, strings.ToLower(field.Name))
		case "skuId":
			return randomID(r, "sku")
		case "ids":
			return []string{c.history.id(r, "node"), c.history.id(r, "node"), randomID(r, "cookbook")}
		case "first", "size":
			return pick(r, 1, 1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 0)
		case "number":
			return pick(r, 1, 1, 2, 12, 40)
		case "onSale":
			return r.IntN(4) > 0
		case "after":
			return pick[any](r, nil, nil, nil, nil, nil, "malformed")
		case "category":
			return pick(r, "soup", "DINNER", "甜点", "none")
		case "tag":
			return pick(r, tags...)
		case "handle":
			return fmt.Sprint("cook", 1+r.IntN(smallAuthors+1))
		case "code":
			if field.Name == "share" {
				return c.history.code(r)
			}
			return fmt.Sprint("sku-", 1+r.IntN(smallSkus+1))
		default:
			panic("no values for the argument " + argument.Name)
		}
	})
}

// value is a literal, or a variable that is given new values for each request.
func (c *composer) value(typeName string, draw func(*rand.Rand) any) string {
	if c.IntN(2) == 0 {
		literal, err := json.Marshal(draw(c.Rand))
		if err != nil {
			panic(err)
		}
		return string(literal)
	}
	name := fmt.Sprint("v", len(c.declarations))
	c.declarations = append(c.declarations, "$"+name+": "+typeName)
	c.variables[name] = func(r *rand.Rand) any {
		if typeName == "Boolean" && r.IntN(3) == 0 {
			return pick[any](r, nil, leftOut)
		}
		return draw(r)
	}
	return "$" + name
}

// randomID favours the newest cookbooks, which the feed shows, and runs past the last row.
func randomID(r *rand.Rand, kind string) string {
	if kind == "node" {
		kind = pick(r, "cookbook", "author", "sku", "stock", "cart", "cart", "nonsense")
	}
	if kind == "cookbook" {
		return fmt.Sprint("cookbook_", smallCookbooks-6+r.IntN(14))
	}
	return fmt.Sprint(kind, "_", 1+r.IntN(smallSkus+1))
}

// randomWrite returns a mutation, which may well be refused.
func randomWrite(r *rand.Rand) string {
	n, sku, cookbook := r.Int(), randomID(r, "sku"), randomID(r, "cookbook")
	category, tag := pick(r, categories...), pick(r, tags...)
	return "mutation { " + pick(r,
		fmt.Sprintf(`updateProfile(input: {name: "Name %d"})`, n),
		fmt.Sprintf(`createCookbook(input: {title: "New %d", category: %q, foods: [{name: "food", tag: %q}]})`, n, category, tag),
		fmt.Sprintf(`updateCookbook(input: {id: %q, title: "Title %d", category: %q, steps: [{text: "Step %[2]d"}]})`, cookbook, n, category),
		fmt.Sprintf(`updateCookbook(input: {id: %q, skuIds: %s})`, cookbook, pick(r, "null", "[]", `["`+sku+`"]`)),
		fmt.Sprintf(`deleteCookbook(id: %q)`, pick(r, cookbook, fmt.Sprint("cookbook_", 1+r.IntN(smallCookbooks)))),
		fmt.Sprintf(`saveSku(input: {code: "SKU-%d", title: "Product %d", price: %d, onSale: %t, tags: [%q], promotion: {buy: 2, free: 1}, purchaseLimit: %s})`,
			1+r.IntN(smallSkus+1), n, r.IntN(50), r.IntN(4) > 0, tag, []string{"null", "3", "9"}[n%3]),
		fmt.Sprintf(`adjustStock(input: {skuId: %q, delta: %d, idempotencyKey: "%d"})`, sku, r.IntN(11)-5, n),
		fmt.Sprintf(`addToCart(input: {lines: [{skuId: %q, quantity: 3, cookbookId: %q}]})`, sku, cookbook),
		fmt.Sprintf(`removeFromCart(skuIds: [%q])`, sku),
		fmt.Sprintf(`signInAs(handle: "cook%d")`, smallAuthors+1),
		fmt.Sprintf(`deleteAccount(id: "author_%d")`, pick(r, smallAuthors, smallAuthors+2, 99, 99, 99)),
	) + " { userErrors { code } } }"
}
