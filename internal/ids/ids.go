// Package ids converts between row numbers and the API's ids, such as "cookbook_42".
package ids

import (
	"strconv"
	"strings"
)

// Kind is a type of object.
type Kind string

// The kinds. A viewer and a cart have their account's number, and stock has its product's.
const (
	Author   Kind = "author"
	Viewer   Kind = "viewer"
	Cookbook Kind = "cookbook"
	Sku      Kind = "sku"
	Stock    Kind = "stock"
	Cart     Kind = "cart"

	Reservation Kind = "reservation"
	GroupBuy    Kind = "groupbuy"
	Group       Kind = "group"
)

// Format returns the API's id for a row.
func (k Kind) Format(number int64) string { return string(k) + "_" + strconv.FormatInt(number, 10) }

// Parse returns the row's number, or 0, which no row has, when id is malformed
// or of another kind.
func (k Kind) Parse(id string) int64 {
	if kind, number := Parse(id); kind == k {
		return number
	}
	return 0
}

// ParseAll is [Kind.Parse] for each id.
func (k Kind) ParseAll(ids []string) []int64 {
	numbers := make([]int64, len(ids))
	for i, id := range ids {
		numbers[i] = k.Parse(id)
	}
	return numbers
}

// Parse splits an id of any kind. Each object has one spelling: for
// "sku_007" or "sku_+7", as for anything else malformed, the result is zero.
func Parse(id string) (Kind, int64) {
	kind, digits, _ := strings.Cut(id, "_")
	number, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || digits[0] < '1' {
		return "", 0
	}
	return Kind(kind), number
}
