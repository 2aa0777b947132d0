// Package text checks and normalises what people type.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// MaxName is the most characters in a handle, product code, tag or category.
const MaxName = 64

// Key returns the form in which a handle, product code, tag or category is
// compared, in SQL and in cache keys alike: trimmed, with letter case and
// Unicode composition folded. It is empty for what cannot be such a name.
func Key(name string) string {
	name = strings.TrimSpace(name)
	if !utf8.ValidString(name) || utf8.RuneCountInString(name) > MaxName || strings.ContainsFunc(name, unicode.IsControl) {
		return ""
	}
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
}

// Optional returns nil for empty text, which is how the database holds "none".
func Optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

// Stored is the reverse of [Optional].
func Stored(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// Distinct returns the first of each group of names that have the same [Key].
func Distinct(names []string) []string {
	seen, distinct := map[string]bool{}, []string{}
	for _, name := range names {
		if key := Key(name); !seen[key] {
			seen[key], distinct = true, append(distinct, name)
		}
	}
	return distinct
}
