package reservations

import (
	"context"

	"github.com/larder/larder/internal/catalog"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/stock"
)

// screen refuses an order that the cache already knows cannot be had, so that
// the crowd behind a sold-out product never reaches a transaction.
func (r *Reservations) screen(ctx context.Context, o order) error {
	skuIDs := make([]int64, len(o.items))
	for i, it := range o.items {
		skuIDs[i] = it.skuID
	}
	skus, err := r.shop.Catalog.Skus.GetMany(ctx, skuIDs)
	if err != nil {
		return err
	}
	levels, err := r.shop.Stock.Levels.GetMany(ctx, skuIDs)
	if err != nil {
		return err
	}
	_, err = o.quote(r.shop.Catalog.Currency, func(i int) (*catalog.Sku, *stock.Level) { return skus[i], levels[i] })
	return err
}

// doubt asks whether a key has been used.
type doubt struct {
	keyHash string
	used    bool
}

// turnAway returns a refusal that was reached without a transaction, unless the
// request is a retry: its first attempt may be what took the last unit. The
// key is looked up after the stock was read, so such an attempt has committed.
func (r *Reservations) turnAway(ctx context.Context, n needs, refusal error) (*Reservation, error) {
	if _, err := fault.Split(refusal); err != nil {
		return nil, err
	}
	d := &doubt{keyHash: n.request.Key}
	if err := r.doubted.Do(ctx, d); err != nil {
		return nil, err
	}
	if !d.used {
		return nil, refusal
	}
	return r.once(ctx, n, func(*ledger) (*Reservation, error) { return nil, refusal })
}

func (r *Reservations) findRetries(ctx context.Context, doubts []*doubt) error {
	keyHashes := make([]string, len(doubts))
	for i, d := range doubts {
		keyHashes[i] = d.keyHash
	}
	return r.shop.Cache.Load(ctx, func(ctx context.Context) error {
		receipts, err := findReceipts(ctx, r.shop.DB.Read, keyHashes)
		for _, d := range doubts {
			_, d.used = receipts[d.keyHash]
		}
		return err
	})
}
