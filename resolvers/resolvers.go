// Package resolvers translates between the schema and the topics. Reads go
// through the loaders and writes to the shop; the rules are in neither.
package resolvers

import (
	"github.com/larder/larder/graph/exec"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/shop"
)

// New returns the resolvers for a shop.
func New(s *shop.Shop) exec.ResolverRoot { return root{s} }

type (
	root     struct{ shop *shop.Shop }
	query    root
	mutation root
	// payload resolves every mutation's answer. Each has the field that suits it.
	payload struct{}
)

func (r root) Query() exec.QueryResolver                               { return query(r) }
func (r root) Mutation() exec.MutationResolver                         { return mutation(r) }
func (r root) Subscription() exec.SubscriptionResolver                 { return subscription(r) }
func (r root) Sku() exec.SkuResolver                                   { return sku(r) }
func (root) Author() exec.AuthorResolver                               { return author{} }
func (r root) Viewer() exec.ViewerResolver                             { return viewer(r) }
func (root) Cookbook() exec.CookbookResolver                           { return cookbook{} }
func (root) CookbookConnection() exec.CookbookConnectionResolver       { return cookbookPage{} }
func (root) CookbookPage() exec.CookbookPageResolver                   { return cookbookPage{} }
func (root) SkuConnection() exec.SkuConnectionResolver                 { return skuPage{} }
func (root) Stock() exec.StockResolver                                 { return stockLevel{} }
func (root) SessionPayload() exec.SessionPayloadResolver               { return payload{} }
func (root) AuthorPayload() exec.AuthorPayloadResolver                 { return payload{} }
func (root) CookbookPayload() exec.CookbookPayloadResolver             { return payload{} }
func (root) SkuPayload() exec.SkuPayloadResolver                       { return payload{} }
func (root) StockPayload() exec.StockPayloadResolver                   { return payload{} }
func (root) CartPayload() exec.CartPayloadResolver                     { return payload{} }
func (r root) Reservation() exec.ReservationResolver                   { return reservation(r) }
func (r root) ReservationLine() exec.ReservationLineResolver           { return reservationLine(r) }
func (root) ReservationConnection() exec.ReservationConnectionResolver { return reservationPage{} }
func (r root) GroupBuy() exec.GroupBuyResolver                         { return groupBuy(r) }
func (root) Group() exec.GroupResolver                                 { return group{} }
func (root) Share() exec.ShareResolver                                 { return share{} }
func (root) GroupBuyPayload() exec.GroupBuyPayloadResolver             { return payload{} }
func (root) GroupPayload() exec.GroupPayloadResolver                   { return payload{} }
func (root) SharePayload() exec.SharePayloadResolver                   { return payload{} }

// wrote makes the payload of a write to the row with this id, or of its refusal.
func wrote(subject int64, err error) (*model.Payload, error) {
	return outcome(model.Payload{Subject: subject}, err)
}

func outcome(success model.Payload, err error) (*model.Payload, error) {
	if err == nil {
		return &success, nil
	}
	refusals, err := fault.Split(err)
	return &model.Payload{UserErrors: refusals}, err
}
