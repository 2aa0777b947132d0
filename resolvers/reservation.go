package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/reservations"
)

type (
	reservation     root
	reservationLine root
	reservationPage struct{}
)

func (query) Reservation(ctx context.Context, id string) (*reservations.Reservation, error) {
	return loaders.One(ctx, loaders.From(ctx).Reservations, ids.Reservation.Parse(id), cache.Asked)
}

func (q query) ChangedReservations(ctx context.Context, first *int, after *string) (*reservations.Page, error) {
	page, err := q.shop.Reservations.Changed(ctx, or(first, defaultPageSize), after)
	return expected(ctx, page, err)
}

func (r viewer) Reservations(ctx context.Context, v *model.Viewer, first *int, after *string) (*reservations.Page, error) {
	page, err := r.shop.Reservations.OfBuyer(ctx, v.AccountID, or(first, defaultPageSize), after)
	return expected(ctx, page, err)
}

// expected tells the loaders of a page that did not come through them.
func expected(ctx context.Context, page *reservations.Page, err error) (*reservations.Page, error) {
	if err != nil {
		return nil, err
	}
	loaders.From(ctx).Expect(page)
	return page, nil
}

func (reservationPage) Edges(_ context.Context, page *reservations.Page) ([]*model.ReservationEdge, error) {
	edges := make([]*model.ReservationEdge, len(page.Items))
	for i, item := range page.Items {
		edges[i] = &model.ReservationEdge{Cursor: page.Cursors[i], Node: item}
	}
	return edges, nil
}

func (reservationPage) PageInfo(_ context.Context, page *reservations.Page) (*model.PageInfo, error) {
	info := &model.PageInfo{HasNextPage: page.HasNext, HasPreviousPage: page.HasPrevious, EndCursor: page.End}
	if len(page.Cursors) > 0 {
		info.StartCursor = &page.Cursors[0]
	}
	return info, nil
}

func (reservation) Buyer(ctx context.Context, r *reservations.Reservation) (*accounts.Author, error) {
	return loaders.From(ctx).BuyerOf(ctx, r)
}

func (s reservation) Total(_ context.Context, r *reservations.Reservation) (*money.Money, error) {
	return s.shop.Currency.Money(r.Cost()), nil
}

func (reservation) Group(ctx context.Context, r *reservations.Reservation) (*groups.Group, error) {
	return loaders.From(ctx).GroupOf(ctx, r)
}

func (reservationLine) Sku(ctx context.Context, line *reservations.Line) (*catalog.Sku, error) {
	return loaders.From(ctx).SkuOfLine(ctx, line)
}

func (r reservationLine) UnitPrice(_ context.Context, line *reservations.Line) (*money.Money, error) {
	return r.shop.Currency.Money(line.UnitPrice), nil
}

func (r reservationLine) Subtotal(_ context.Context, line *reservations.Line) (*money.Money, error) {
	return r.shop.Currency.Money(line.Subtotal()), nil
}

func (reservationLine) Referrer(ctx context.Context, line *reservations.Line) (*accounts.Author, error) {
	return loaders.From(ctx).ReferrerOf(ctx, line)
}

func (m mutation) ReserveStock(ctx context.Context, input reservations.Purchase) (*model.Payload, error) {
	return reserved(m.shop.Reservations.Reserve(ctx, input))
}

func (m mutation) ReserveCart(ctx context.Context, input reservations.Checkout) (*model.Payload, error) {
	return reserved(m.shop.Reservations.ReserveCart(ctx, input))
}

func (m mutation) ExtendReservation(ctx context.Context, id string, until clock.Instant) (*model.Payload, error) {
	return reserved(m.shop.Reservations.Extend(ctx, id, until))
}

func (m mutation) ConfirmReservation(ctx context.Context, id string) (*model.Payload, error) {
	return reserved(m.shop.Reservations.Confirm(ctx, id))
}

func (m mutation) ReleaseReservation(ctx context.Context, id string) (*model.Payload, error) {
	return reserved(m.shop.Reservations.Release(ctx, id))
}

// reserved keeps the reservation that comes with a refusal for being too late.
func reserved(r *reservations.Reservation, err error) (*model.Payload, error) {
	refusals, err := fault.Split(err)
	return &model.Payload{Reservation: r, UserErrors: refusals}, err
}
