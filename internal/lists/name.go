package lists

import (
	"strconv"
	"strings"

	"github.com/larder/larder/ent/cookbook"
	"github.com/larder/larder/ent/listing"
	"github.com/larder/larder/internal/text"
)

// Name identifies a list, as "kind:key". Names are stored.
type Name string

const (
	feedKind     = "feed"
	authorKind   = "author"
	categoryKind = "category"
)

// Feed is every cookbook.
const Feed Name = feedKind + ":"

// ByAuthor is one account's cookbooks.
func ByAuthor(id int64) Name { return Name(authorKind + ":" + strconv.FormatInt(id, 10)) }

// InCategory is one category's cookbooks.
func InCategory(category string) Name { return Name(categoryKind + ":" + text.Key(category)) }

// Shelf picks products by whether they are on sale.
type Shelf string

// The shelves.
const (
	OnSale  Shelf = "on-sale"
	OffSale Shelf = "off-sale"
	AnySale Shelf = "products"
)

// All is every product on the shelf.
func (s Shelf) All() Name { return Name(s + ":") }

// Tagged is the shelf's products that have a tag, given as its [text.Key].
func (s Shelf) Tagged(key string) Name { return Name(string(s) + ":#" + key) }

func (n Name) kind() string {
	kind, _, _ := strings.Cut(string(n), ":")
	return kind
}

// numbered reports whether the list can be read by page number, and so needs checkpoints.
func (n Name) numbered() bool { return n.kind() == authorKind || n.kind() == categoryKind }

// source is where a list's items are: the rows of a table that match a filter,
// in the order of an index that goes on with created_at and the id column.
type source struct {
	table, index, id, filter string
	args                     []any
}

func (n Name) source() source {
	switch kind, key, _ := strings.Cut(string(n), ":"); kind {
	case feedKind:
		return source{cookbook.Table, "cookbook_created_at", cookbook.FieldID, "1 = 1", nil}
	case authorKind:
		id, _ := strconv.ParseInt(key, 10, 64) // ByAuthor wrote it.
		return source{cookbook.Table, "cookbook_author_id_created_at", cookbook.FieldID, cookbook.FieldAuthorID + " = ?", []any{id}}
	case categoryKind:
		return source{cookbook.Table, "cookbook_category_key_created_at", cookbook.FieldID, cookbook.FieldCategoryKey + " = ?", []any{key}}
	default:
		return source{listing.Table, "listing_list_created_at_sku_id", listing.FieldSkuID, listing.FieldList + " = ?", []any{string(n)}}
	}
}
