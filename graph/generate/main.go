// Command generate runs gqlgen, and edits a few calls in its output for speed,
// where gqlgen has no setting. The stand-ins are beside the output, in graph/exec.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"regexp"

	"github.com/99designs/gqlgen/api"
	"github.com/99designs/gqlgen/codegen"
	"github.com/99designs/gqlgen/codegen/config"
)

var hooks = []struct{ pattern, replacement string }{
	{`graphql\.MarshalSliceConcurrently\(`, `marshalSlice(`},
	{`return ec\._(Cookbook|Author|Sku)\(ctx, sel, (v|obj)\)`, `return marshalObject(ctx, sel, $2, ec._$1)`},
	{`fields := graphql\.CollectFields\(`, `fields := collectFields(ctx, `},
	{`graphql\.NewFieldSet\(fields\)`, `newObject(fields)`},
	// Nothing is ever deferred, and the empty group costs each object its path.
	{`graphql\.NewDeferredGroup\(ctx\)`, `graphql.DeferredGroup{}`},
	// A scalar that is read straight from its object cannot fail, so it needs no context of its own.
	{
		`return graphql\.ResolveField\(\n(?:.*\n){7}\t+return (obj\.\w+(?:\(\))?), nil\n.*\n\t+nil,\n.*\n` +
			`\t+return (ec\.marshal[NO](?:ID|String|Int|Boolean|Time|Decimal)2[^(ᚕ]*)\(ctx, selections, v\)\n(?:.*\n){3}\t\)`,
		`return $2(ctx, field.Selections, $1)`,
	},
}

func main() {
	log.SetOutput(io.Discard) // gqlgen logs a line for each field that needs a resolver.
	if err := generate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func generate() error {
	cfg, err := config.LoadConfigFromDefaultLocations()
	if err != nil {
		return err
	}
	if err := api.Generate(cfg, api.AddPlugin(sequential{})); err != nil {
		return err
	}
	source, err := os.ReadFile(cfg.Exec.Filename)
	if err != nil {
		return err
	}
	for _, h := range hooks {
		pattern := regexp.MustCompile(h.pattern)
		if !pattern.Match(source) {
			return fmt.Errorf("this version of gqlgen generates nothing like %s", h.pattern)
		}
		source = pattern.ReplaceAll(source, []byte(h.replacement))
	}
	return os.WriteFile(cfg.Exec.Filename, source, 0o600)
}

// sequential has fields resolved one after another. The loaders batch without
// concurrency, and a goroutine for each field would double the cost of a request.
type sequential struct{}

func (sequential) Name() string { return "sequential" }

func (sequential) GenerateCode(data *codegen.Data) error {
	for _, object := range data.Objects {
		object.DisableConcurrency = true
	}
	return nil
}
