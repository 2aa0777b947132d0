package server

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/segmentio/encoding/json"

	"github.com/larder/larder/graph"
	"github.com/larder/larder/internal/fault"
)

const (
	maxBatch = 20
	// A decoded value takes up to a hundred times the memory of its text.
	maxJSONValues, maxJSONNesting = 30_000, 32
)

var errNoQuery = refuse(http.StatusBadRequest, "The request has no `query`. To explore the API, open /graphiql.")

func tooComplex(format string, args ...any) error {
	return badRequest{http.StatusBadRequest, fault.New(fault.TooComplex, format, args...)}
}

func isBatch(m graph.Message) bool {
	return !m.ReadOnly && bytes.HasPrefix(bytes.TrimLeft(m.Bytes, " \t\r\n"), []byte("["))
}

func splitBatch(m graph.Message) ([]graph.Message, error) {
	var items []json.RawMessage
	if err := decodeJSON("A batch", m.Bytes, &items); err != nil {
		return nil, err
	}
	if len(items) == 0 {
		return nil, refuse(http.StatusBadRequest, "The batch is empty.")
	}
	if len(items) > maxBatch {
		return nil, tooComplex("A batch may have at most %d operations.", maxBatch)
	}
	messages := make([]graph.Message, len(items))
	for i, item := range items {
		messages[i] = graph.Message{Bytes: item, Decode: decodeBody}
	}
	return messages, nil
}

func decodeBody(body []byte) (request graph.Request, err error) {
	if err = decodeJSON("The body", body, &request); err != nil {
		return request, err
	}
	return request, checkRequest(&request)
}

func decodeQueryString(raw []byte) (graph.Request, error) {
	values, err := url.ParseQuery(string(raw))
	request := graph.Request{
		// A kept document points into its text, and must not hold on to the whole query string.
		Query: strings.Clone(values.Get("query")), OperationName: values.Get("operationName"),
		DocumentID: values.Get("documentId"), DocID: values.Get("doc_id"), ID: values.Get("id"),
	}
	if err != nil || !utf8.ValidString(request.Query) {
		return request, refuse(http.StatusBadRequest, "The query string is not URL-encoded UTF-8.")
	}
	if text := values.Get("variables"); text != "" {
		if err := decodeJSON("`variables`", []byte(text), &request.Variables); err != nil {
			return request, err
		}
	}
	if text := values.Get("extensions"); text != "" {
		if err := decodeJSON("`extensions`", []byte(text), &request.Extensions); err != nil {
			return request, err
		}
	}
	return request, checkRequest(&request)
}

func checkRequest(r *graph.Request) error {
	if r.Query == "" && r.PersistedID() == "" {
		return errNoQuery
	}
	return nil
}

func decodeJSON(what string, text []byte, into any) error {
	if !utf8.Valid(text) { // The decoder would put U+FFFD in the user's text and say nothing.
		return refuse(http.StatusBadRequest, "%s is not UTF-8.", what)
	}
	if !isModest(text) {
		return tooComplex("%s may have at most %d JSON values, nested %d deep.", what, maxJSONValues, maxJSONNesting)
	}
	rest, err := json.Parse(text, into, json.UseNumber) // With encoding/json, this is a tenth of a request.
	wrong, isWrongType := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isWrongType && wrong.Field != "":
		return refuse(http.StatusBadRequest, "`%s` is the wrong kind of JSON value.", wrong.Field)
	case isWrongType:
		return refuse(http.StatusBadRequest, "%s must be a JSON object.", what)
	case err != nil || len(rest) > 0:
		return refuse(http.StatusBadRequest, "%s is not valid JSON.", what)
	}
	return nil
}

// isModest counts the values and levels of JSON without building any.
func isModest(text []byte) bool {
	var values, nesting int
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if nesting++; nesting > maxJSONNesting {
				return false
			}
			values++
		case ',':
			values++
		case '}', ']':
			nesting--
		}
	}
	return values <= maxJSONValues
}
