package accounts

import (
	"strings"
	"unicode"

	"github.com/larder/larder/ent/account"
	"github.com/larder/larder/ent/predicate"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/text"
)

const (
	// Phone numbers, e-mail addresses and WeChat ids all make handles.
	handlePunctuation = "_-.+@:"
	// No handle contains this, so a key that starts with it is no handle's case-folded key.
	exactKeyPrefix = "="
)

// isExternal reports whether handle is an id from another login system. Those are case-sensitive.
func isExternal(handle string) bool { return strings.Contains(handle, ":") }

// NormalizeHandle returns the form in which handles are compared: only trimmed if handle
// has a colon, and otherwise its [text.Key]. It is empty for an invalid name.
func NormalizeHandle(handle string) string {
	key := text.Key(handle)
	if key != "" && isExternal(handle) {
		return strings.TrimSpace(handle)
	}
	return key
}

// HandleKeys returns the values of handle_key that the account with handle can have. It gets
// the first, which is case-folded, unless an external handle that differs only in case has that key.
// A key can thus belong to another handle, so compare the results with [NormalizeHandle].
func HandleKeys(handle string) []string {
	foldedKey := text.Key(handle)
	if foldedKey != "" && isExternal(handle) {
		return []string{foldedKey, exactKeyPrefix + NormalizeHandle(handle)}
	}
	return []string{foldedKey}
}

// MatchesHandle reports whether an account that was found by one of [HandleKeys] is requestedHandle's.
func MatchesHandle(storedHandle, requestedHandle string) bool {
	return !isExternal(requestedHandle) || storedHandle == NormalizeHandle(requestedHandle)
}

// hasHandle is [HandleKeys] and [MatchesHandle] as an SQL predicate.
func hasHandle(handle string) predicate.Account {
	hasKey := account.HandleKeyIn(HandleKeys(handle)...)
	if isExternal(handle) {
		return account.And(hasKey, account.Handle(NormalizeHandle(handle)))
	}
	return hasKey
}

func checkHandle(form *text.Form, handle string) string {
	handle = strings.TrimSpace(handle)
	hasInvalidRune := strings.ContainsFunc(handle, func(r rune) bool {
		if r == '|' { // As in Auth0's user ids.
			return !isExternal(handle)
		}
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) && !strings.ContainsRune(handlePunctuation, r)
	})
	if hasInvalidRune || text.Key(handle) == "" {
		form.Refuse(fault.Invalid, "handle", "must be 1 to %d letters, digits or characters from %s, or | if it has a colon", text.MaxName, handlePunctuation)
	}
	return handle
}
