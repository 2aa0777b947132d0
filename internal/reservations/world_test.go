package reservations_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/money"
	"github.com/larder/larder/internal/reservations"
	"github.com/larder/larder/internal/shop"
	"github.com/larder/larder/internal/stock"
	"github.com/larder/larder/internal/testkit"
)

const ttl = reservations.DefaultTTL

// world is two servers with no worker, and a clock that stands still until it is moved.
type world struct {
	t       *testing.T
	engines testkit.Engines
	a, b    *shop.Shop
	time    atomic.Int64
	admin   context.Context
}

func inEachWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	testkit.ForEach(t, func(t *testing.T, e testkit.Engines) {
		w := &world{t: t, engines: e, a: e.Shop(t, testkit.Patient), b: e.Shop(t, testkit.Patient)}
		w.time.Store(int64(clock.At(time.Now())))
		w.admin = w.signIn("admin")
		test(t, w)
	})
}

func (w *world) now() clock.Instant { return clock.Instant(w.time.Load()) }

func (w *world) wait(d time.Duration) { w.time.Add(d.Microseconds()) }

func (w *world) signIn(handle string) context.Context {
	ctx := clock.With(w.t.Context(), func() time.Time { return time.UnixMicro(w.time.Load()) })
	session, err := w.a.Accounts.Grant(ctx, accounts.Grant{Handle: handle, Admin: handle == "admin"})
	require.NoError(w.t, err)
	return caller.With(ctx, caller.Caller{AccountID: session.AccountID, IsAdmin: handle == "admin"})
}

func priced(code string, price money.Decimal) catalog.Edit {
	return catalog.Edit{Fields: catalog.Fields{Code: code, Title: graphql.OmittableOf(&code), Price: graphql.OmittableOf(&price)}}
}

func (w *world) product(code string, units int) int64 {
	id, err := w.a.Catalog.Save(w.admin, priced(code, "1"))
	require.NoError(w.t, err)
	_, err = w.a.Stock.Adjust(w.admin, stock.Adjustment{SkuID: ids.Sku.Format(id), Delta: units, IdempotencyKey: rand.Text()})
	require.NoError(w.t, err)
	return id
}

func (w *world) offer(skuID int64, seats int, groupTime time.Duration) string {
	id, err := w.a.Groups.Create(w.admin, groups.Terms{
		SkuID: ids.Sku.Format(skuID), Price: "0.5", Seats: seats, StartsAt: w.now(), EndsAt: w.now().Add(1e5 * time.Hour), GroupSeconds: int(groupTime.Seconds()),
	})
	require.NoError(w.t, err)
	return ids.GroupBuy.Format(id)
}

func purchase(skuID int64, quantity int) reservations.Purchase {
	return reservations.Purchase{
		Checkout: reservations.Checkout{IdempotencyKey: rand.Text()}, Lines: []cart.NewLine{{SkuID: ids.Sku.Format(skuID), Quantity: quantity}},
	}
}

func (w *world) hold(buyer context.Context, skuID int64) *reservations.Reservation {
	r, err := w.a.Reservations.Reserve(buyer, purchase(skuID, 1))
	require.NoError(w.t, err)
	return r
}

// counts is the units that are available, reserved and sold, as the second server's cache has them.
func (w *world) counts(skuID int64) string {
	level, err := w.b.Stock.Levels.Get(w.admin, skuID)
	require.NoError(w.t, err)
	return fmt.Sprint(level.Available, level.Reserved, level.Sold)
}

// verdict is the codes of an error, or "" for success.
func verdict(err error) string {
	refusals, err := fault.Split(err)
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return string(known.Code)
	} else if err != nil {
		return err.Error()
	}
	var codes []string
	for _, refusal := range refusals {
		codes = append(codes, string(refusal.Code))
	}
	return strings.Join(codes, " ")
}
