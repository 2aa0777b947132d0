package reservations

import (
	"context"
	"slices"
	"strconv"

	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/receipt"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/text"
)

// Checkout is the API's ReserveCartInput.
type Checkout struct {
	ExpectedTotal  *money.Decimal
	IdempotencyKey string
}

// Purchase is the API's ReserveStockInput.
type Purchase struct {
	Checkout
	Lines []cart.NewLine
}

// Reserve holds units for the caller: all of the lines, or none.
func (r *Reservations) Reserve(ctx context.Context, in Purchase) (*Reservation, error) {
	form := text.Input()
	switch {
	case len(in.Lines) == 0:
		form.Refuse(fault.Invalid, "lines", "must not be empty")
	case len(in.Lines) > cart.MaxLines:
		form.Refuse(fault.LimitReached, "lines", "must have at most %d items", cart.MaxLines)
	}
	o := order{expected: r.expected(form, in.ExpectedTotal)}
	n, err := needsOf(ctx, form, "reserveStock", in.IdempotencyKey, in.Lines, o.expected)
	if err != nil {
		return nil, err
	}
	picks, err := r.shop.Carts.LookUp(ctx, n.buyerID, in.Lines)
	if err != nil {
		return nil, err
	}
	if o.items = merged(form, picks); form.Err() != nil {
		return r.turnAway(ctx, n, form.Err())
	}
	if err := r.screen(ctx, o); err != nil {
		return r.turnAway(ctx, n, err)
	}
	for _, it := range o.items {
		n.skuIDs, n.referrerIDs = append(n.skuIDs, it.skuID), append(n.referrerIDs, it.referrerID)
	}
	return r.once(ctx, n, func(l *ledger) (*Reservation, error) {
		lines, err := l.admit(n.buyerID, o)
		if err != nil {
			return nil, err
		}
		return l.hold(n, lines, 0), nil
	})
}

// ReserveCart holds all of the selected lines of the caller's cart, or none.
func (r *Reservations) ReserveCart(ctx context.Context, in Checkout) (*Reservation, error) {
	form := text.Input()
	expected := r.expected(form, in.ExpectedTotal)
	n, err := needsOf(ctx, form, "reserveCart", in.IdempotencyKey, expected)
	if err != nil {
		return nil, err
	}
	cached, err := r.shop.Carts.Contents.Get(ctx, n.buyerID)
	if err != nil {
		return nil, err
	}
	if err := r.screen(ctx, order{items: selectedIn(*cached), expected: expected}); err != nil {
		return r.turnAway(ctx, n, err)
	}
	n.cart = true
	return r.once(ctx, n, func(l *ledger) (*Reservation, error) {
		lines, err := l.admit(n.buyerID, order{items: selectedIn(*l.carts[n.buyerID]), expected: expected})
		if err != nil {
			l.tx.Saw(r.shop.Carts.Contents.Key(n.buyerID))
			return nil, err
		}
		return l.hold(n, lines, 0), nil
	})
}

func (r *Reservations) expected(form *text.Form, total *money.Decimal) *money.Amount {
	if total == nil {
		return nil
	}
	amount, err := r.shop.Catalog.Currency.ParseTotal(*total)
	if err != nil {
		form.Refuse(fault.Invalid, "expectedTotal", "%v", err)
	}
	return &amount
}

// needsOf begins a step that makes a reservation, unless the caller is a guest or the form has a problem.
// The JSON array of input is a stored format: see [receipt.Request].
func needsOf(ctx context.Context, form *text.Form, operation, key string, input ...any) (needs, error) {
	who, err := caller.SignedIn(ctx)
	if err != nil {
		return needs{}, err
	}
	if receipt.CheckKey(form, &key); form.Err() != nil {
		return needs{}, form.Err()
	}
	request, err := receipt.Request{Key: &key, AccountID: who.AccountID, Operation: operation, Input: input}.Fingerprint()
	return needs{buyerID: who.AccountID, request: request}, err
}

// merged adds up the lines that have the same product and referrer.
func merged(form *text.Form, picks []cart.Pick) (items []item) {
	for line, pick := range picks {
		path := "lines." + strconv.Itoa(line) + "."
		if !pick.Check(form, path) {
			continue
		}
		i := slices.IndexFunc(items, func(it item) bool { return it.skuID == pick.Sku.ID && it.referrerID == pick.ReferrerID })
		switch {
		case quantityOf(items, pick.Sku.ID)+pick.Quantity > cart.MaxQuantity:
			form.Refuse(fault.LimitReached, path+"quantity", "would take the product past %d units", cart.MaxQuantity)
		case i < 0:
			items = append(items, item{pick.Sku.ID, pick.Quantity, pick.ReferrerID, line})
		default:
			items[i].quantity += pick.Quantity
		}
	}
	return items
}

// once takes a step that makes a reservation, unless its key has made one before.
func (r *Reservations) once(ctx context.Context, n needs, reserve func(*ledger) (*Reservation, error)) (*Reservation, error) {
	return r.take(ctx, &step{needs: n, decide: func(l *ledger) (*Reservation, error) {
		switch first, used := l.receipts[n.request.Key]; {
		case !used:
			return reserve(l)
		case first.inputHash != n.request.Input:
			return nil, receipt.Reused()
		default:
			return l.reservations[first.reservationID], nil
		}
	}})
}

// admit returns the lines of an order if the buyer can have it.
func (l *ledger) admit(buyerID int64, o order) ([]Line, error) {
	lines, err := o.quote(l.shop.Catalog.Currency, func(i int) (*catalog.Sku, *stock.Level) {
		return l.skus[o.items[i].skuID], l.levels[o.items[i].skuID]
	})
	if err != nil {
		l.sawTerms(o, err)
		return nil, err
	}
	if err := l.checkLimits(buyerID, o); err != nil {
		return nil, err
	}
	for i, line := range lines {
		if l.deleted[line.ReferrerID] || line.ReferrerID == buyerID {
			lines[i].ReferrerID = 0
		}
	}
	return lines, nil
}

// sawTerms names the products that a refusal rests on. Running out is no reason
// to drop a product from the cache, least of all while a crowd is asking for it.
func (l *ledger) sawTerms(o order, refused error) {
	refusals, _ := fault.Split(refused)
	if slices.ContainsFunc(refusals, func(r fault.Refusal) bool { return r.Code != fault.OutOfStock }) {
		for _, it := range o.items {
			l.tx.Saw(l.shop.Catalog.Skus.Key(it.skuID))
		}
	}
}

// hold makes a reservation of lines that were admitted.
func (l *ledger) hold(n needs, lines []Line, groupID int64) *Reservation {
	l.numbers.LastReservation++
	id := l.numbers.LastReservation
	l.requests[id], l.receipts[n.request.Key] = n.request, earlier{id, n.request.Input}
	return l.record(Reservation{
		ID: id, BuyerID: n.buyerID, Status: Held, Lines: lines, GroupID: groupID, FromCart: n.cart, CreatedAt: l.now, ExpiresAt: l.now.Add(l.shop.TTL),
	})
}
