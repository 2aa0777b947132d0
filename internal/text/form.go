package text

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/internal/fault"
)

const (
	maxURLBytes = 2048
	maxPictures = 50
)

// Form checks the fields of one input and collects what is wrong with them.
// Its methods return the value to store.
type Form struct {
	// Path is where the input is among the arguments, such as "input.".
	Path     string
	refusals fault.Refusals
}

// Input returns a form for a mutation's `input` argument.
func Input() *Form { return &Form{Path: "input."} }

// Err returns everything that was refused, or nil.
func (f *Form) Err() error { return f.refusals.Err() }

// Refuse notes a problem. The message continues a sentence that starts with the field's name.
func (f *Form) Refuse(code fault.Reason, field, format string, args ...any) {
	f.refusals.Add(code, f.Path+field, field+" "+format+".", args...)
}

// RefuseWhole notes a problem that is no one field's.
func (f *Form) RefuseWhole(code fault.Reason, format string, args ...any) {
	f.refusals.Add(code, strings.TrimSuffix(f.Path, "."), format, args...)
}

// Text checks free text, which is stored byte for byte.
func (f *Form) Text(field, value string, maxCharacters int) string {
	switch {
	case utf8.RuneCountInString(value) > maxCharacters:
		f.Refuse(fault.Invalid, field, "must be at most %d characters long", maxCharacters)
	case !utf8.ValidString(value) || strings.Contains(value, "\x00"):
		f.Refuse(fault.Invalid, field, "must be UTF-8 text with no NUL character")
	}
	return value
}

// Required is [Form.Text] for text that must not be blank.
func (f *Form) Required(field, value string, maxCharacters int) string {
	if strings.TrimSpace(value) == "" {
		f.Refuse(fault.Invalid, field, "must not be blank")
		return value
	}
	return f.Text(field, value, maxCharacters)
}

// Name checks and trims something that is matched by its [Key].
func (f *Form) Name(field, value string) string {
	if Key(value) == "" {
		f.Refuse(fault.Invalid, field, "must be 1 to %d characters on one line", MaxName)
	}
	return strings.TrimSpace(value)
}

// URL checks an optional address, and returns "" for none. Only http and https
// pass, so that no client is handed a javascript: or data: link.
func (f *Form) URL(field string, value *string) string {
	if value == nil {
		return ""
	}
	address := strings.TrimSpace(*value)
	parsed, err := url.Parse(address)
	switch {
	case len(address) > maxURLBytes:
		f.Refuse(fault.Invalid, field, "must be at most %d bytes long", maxURLBytes)
	case err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Hostname() == "" ||
		!utf8.ValidString(address) || strings.ContainsFunc(address, unicode.IsControl):
		f.Refuse(fault.Invalid, field, "must be an http or https URL")
	}
	return address
}

// Pictures checks a list of addresses.
func (f *Form) Pictures(field string, values []string) []string {
	return Each(f, field, values, maxPictures, func(field, value string) string { return f.URL(field, &value) })
}

// Range checks that a number is from low to high.
func (f *Form) Range(field string, value, low, high int) int {
	if value < low || value > high {
		f.Refuse(fault.Invalid, field, "must be from %d to %d", low, high)
	}
	return value
}

// Each checks the length of a list and then its items. The result is not nil.
func Each[T, U any](f *Form, field string, items []T, limit int, check func(field string, item T) U) []U {
	if len(items) > limit {
		f.Refuse(fault.Invalid, field, "must have at most %d items", limit)
		items = nil
	}
	checked := make([]U, len(items))
	for i, item := range items {
		checked[i] = check(field+"."+strconv.Itoa(i), item)
	}
	return checked
}

// Given returns a field of a partial update and whether it was given. Null
// gives the zero value, which clears a field or fails its check.
func Given[T any](field graphql.Omittable[*T]) (T, bool) {
	value, given := field.ValueOK()
	if value == nil {
		var zero T
		return zero, given
	}
	return *value, true
}
