// Package persisted finds a document's text by its id: in the manifests that an
// app's build wrote, or among those that clients have registered as they ran.
package persisted

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

const apolloFormat = "apollo-persisted-query-manifest"

// parseManifest returns the texts by id, from Apollo's format or from the plain object of Relay and graphql-codegen.
func parseManifest(file []byte) (map[string]string, error) {
	if !utf8.Valid(file) {
		return nil, errors.New("it is not UTF-8")
	}
	file = []byte(strings.TrimPrefix(string(file), "\ufeff"))
	var fields map[string]any
	if err := json.Unmarshal(file, &fields); err != nil || fields == nil {
		return nil, errors.Join(errors.New("it is not a JSON object"), err)
	}
	if fields["format"] == apolloFormat {
		return parseApollo(file)
	}
	texts := map[string]string{}
	for id, value := range fields {
		text, _ := value.(string)
		if err := add(texts, id, text); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func parseApollo(file []byte) (map[string]string, error) {
	var manifest struct {
		Version    int
		Operations []struct{ ID, Body string }
	}
	if err := json.Unmarshal(file, &manifest); err != nil {
		return nil, err
	}
	if manifest.Version != 1 {
		return nil, fmt.Errorf("it is version %d of Apollo's format, and only version 1 is known", manifest.Version)
	}
	texts := map[string]string{}
	for _, operation := range manifest.Operations {
		if err := add(texts, operation.ID, operation.Body); err != nil {
			return nil, err
		}
	}
	return texts, nil
}

func add(texts map[string]string, id, text string) error {
	switch other, taken := texts[id]; {
	case id == "":
		return errors.New("a document has no id")
	case text == "":
		return fmt.Errorf("%q has no document's text; a manifest is Apollo's, or an object of ids and texts", id)
	case taken && other != text:
		return fmt.Errorf("%q is the id of two different documents", id)
	}
	texts[id] = text
	return nil
}
