package e2e

import (
	"encoding/json"
	"strconv"
	"strings"
)

// doc is decoded JSON. A path such as "feed.nodes.0.title" picks a part of it,
// and one that names no index, such as "feed.nodes.title", a part of every item.
type doc struct{ value any }

func (d doc) at(path string) doc {
	for step := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		d.value = pick(d.value, step)
	}
	return d
}

func pick(value any, step string) any {
	list, isList := value.([]any)
	if !isList {
		object, _ := value.(obj)
		return object[step]
	}
	if i, err := strconv.Atoi(step); err == nil && i < len(list) {
		return list[i]
	}
	picked := make([]any, len(list))
	for i, item := range list {
		picked[i] = pick(item, step)
	}
	return picked
}

// text returns a string as it is, and anything else as JSON with sorted keys.
func (d doc) text(path string) string {
	value := d.at(path).value
	if text, ok := value.(string); ok {
		return text
	}
	encoded, _ := json.Marshal(value) // It was JSON before.
	return string(encoded)
}

func (d doc) each(path string) (items []doc) {
	list, _ := d.at(path).value.([]any)
	for _, item := range list {
		items = append(items, doc{item})
	}
	return items
}

func (d doc) texts(path string) (texts []string) {
	for _, item := range d.each(path) {
		texts = append(texts, item.text(""))
	}
	return texts
}

// row joins the texts at several paths with spaces.
func (d doc) row(paths ...string) string {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = d.text(path)
	}
	return strings.Join(texts, " ")
}
