// Package model has the API's scalars, and the few types that no topic owns.
package model

import (
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
	"github.com/larder/larder/internal/reservations"
)

// Node is an object that can be fetched by its id.
type Node interface{ NodeID() string }

// ShareTarget is a cookbook, a product or a group.
type ShareTarget interface{ Node }

// Viewer is an account as its owner sees it.
type Viewer struct{ AccountID int64 }

// ID is the id in the API.
func (v *Viewer) ID() string { return ids.Viewer.Format(v.AccountID) }

// FeedOrder is a value of the enum.
type FeedOrder string

// The orders that are ranked.
const (
	Popular FeedOrder = "POPULAR"
	ForYou  FeedOrder = "FOR_YOU"
)

// Payload is any mutation's answer. It names what was written and does not
// hold it: that is read through the cache, which leaves the new value there.
type Payload struct {
	// Subject is the written row's id, or 0 after a refusal.
	Subject   int64
	Token     *string
	DeletedID *string
	ShareCode string
	// Reservation is the exception. Each of a crowd's is new, so reading them back would cost a query each.
	Reservation *reservations.Reservation
	UserErrors  []fault.Refusal
}

// Page is a connection or a numbered page.
type Page struct{ *lists.Page }

// PageInfo says where a connection's page starts and ends.
type PageInfo struct {
	HasNextPage, HasPreviousPage bool
	StartCursor, EndCursor       *string
}

// PageInfo is a connection's field.
func (p *Page) PageInfo() *PageInfo {
	info := &PageInfo{HasNextPage: p.HasNext, HasPreviousPage: p.HasPrevious()}
	if last := len(p.Items) - 1; last >= 0 {
		info.StartCursor, info.EndCursor = new(p.Cursor(0)), new(p.Cursor(last))
	}
	return info
}

// Edge is an item of a connection.
type Edge[T any] struct {
	Cursor string
	Node   *T
}

// CookbookEdge is an [Edge] under a name that gqlgen can bind.
type CookbookEdge Edge[cookbooks.Cookbook]

// SkuEdge is an [Edge] under a name that gqlgen can bind.
type SkuEdge Edge[catalog.Sku]

// ReservationEdge is an [Edge] under a name that gqlgen can bind.
type ReservationEdge Edge[reservations.Reservation]
