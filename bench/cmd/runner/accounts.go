package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/larder/larder/bench/dataset"
)

const (
	accountCount = 1000
	maxCartLines = 8

	signInAs  = `mutation SignInAs($handle: String!) { signInAs(handle: $handle) { token userErrors { message } } }`
	cartUnits = `{ cart { totalQuantity } }`
	feedTotal = `{ feed { totalCount } }`
)

// account is an author who signs in.
type account struct {
	id   int
	cart []line // as shown: most recently added first
	// favourites are the only skus that it ever adds, its cart's among them. So a cart stays small however
	// long the run, and it takes millions of adds to bring a line to Larder's limit of 999 units.
	favourites []int
}

type line struct{ sku, quantity int }

// newAccounts returns the first authors, the one with id n at index n-1.
func newAccounts(d *dataset.Data, seed uint64) []account {
	r, skus := rand.New(rand.NewPCG(seed, 3)), dataset.NewZipf(len(d.Skus))
	accounts := make([]account, min(accountCount, len(d.Authors)))
	for i := range accounts {
		a := account{id: i + 1}
		for len(a.favourites) < maxCartLines {
			if sku := skus.Draw(r); !slices.Contains(a.favourites, sku) {
				a.favourites = append(a.favourites, sku)
			}
		}
		for _, sku := range a.favourites[:1+r.IntN(maxCartLines)] {
			a.cart = append(a.cart, line{sku: sku, quantity: 1 + r.IntN(6)})
		}
		accounts[i] = a
	}
	return accounts
}

// addition returns the AddToCartInput that leaves these lines at the top of a cart, in this order.
func addition(lines []line) object {
	inputs := each(lines, func(l line) object { return object{"skuId": skuID(l.sku), "quantity": l.quantity} })
	slices.Reverse(inputs)
	return object{"lines": inputs}
}

// authorization returns the header for an account, or "" for a guest.
func (t *target) authorization(account int) string {
	switch {
	case account == 0:
		return ""
	case t.larder == nil:
		return "Bearer " + peerToken(account)
	default:
		return "Bearer " + t.larder.tokens[account-1]
	}
}

// signIn gives every account its token and its cart, through Larder's API.
func (t *target) signIn(ctx context.Context) error {
	t.larder.tokens = make([]string, len(t.accounts))
	return inParallel(ctx, t.accounts, func(ctx context.Context, a account) error {
		body := encode(object{"query": signInAs, "variables": object{"handle": t.data.Authors[a.id-1].Handle}})
		data, err := t.post(ctx, body, t.admin)
		if err != nil {
			return err
		}
		var answer struct{ SignInAs struct{ Token string } }
		if json.Unmarshal(data, &answer) != nil || answer.SignInAs.Token == "" {
			return fmt.Errorf("signInAs was refused: %s", data)
		}
		t.larder.tokens[a.id-1] = answer.SignInAs.Token

		if data, err = t.post(ctx, t.encodeBody("AddToCart", object{"input": addition(a.cart)}), t.authorization(a.id)); err != nil {
			return err
		}
		return sameJSON(data, encode(t.addedToCart(a.cart)))
	})
}

// tally counts what the `writes` scenario adds to. An add is of one unit.
type tally struct{ Units, Cookbooks int64 }

func (t *target) tally(ctx context.Context) (tally, error) {
	var units, cookbooks atomic.Int64
	count := func(ctx context.Context, query string, account int) error {
		data, err := t.post(ctx, encode(object{"query": query}), t.authorization(account))
		if err != nil {
			return err
		}
		var answer struct {
			Cart struct{ TotalQuantity int64 }
			Feed struct{ TotalCount int64 }
		}
		err = json.Unmarshal(data, &answer)
		units.Add(answer.Cart.TotalQuantity)
		cookbooks.Add(answer.Feed.TotalCount)
		return err
	}
	if err := count(ctx, feedTotal, 0); err != nil {
		return tally{}, err
	}
	err := inParallel(ctx, t.accounts, func(ctx context.Context, a account) error { return count(ctx, cartUnits, a.id) })
	return tally{units.Load(), cookbooks.Load()}, err
}

// ledger is what a tally should come to.
type ledger struct {
	tally
	unanswered int64 // at most this many writes were under way when wrk hung up, and may have been made
}

func (l ledger) check(got tally) error {
	units, cookbooks := got.Units-l.Units, got.Cookbooks-l.Cookbooks
	if units < 0 || cookbooks < 0 || units+cookbooks > l.unanswered {
		return fmt.Errorf("it shows %+v, but its answers add up to %+v, with at most %d writes unanswered", got, l.tally, l.unanswered)
	}
	return nil
}
