// Package money does exact arithmetic on amounts, in a currency's smallest unit.
package money

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"

	"golang.org/x/text/currency"
)

// Amount counts the currency's smallest unit: fen, cents or yen.
type Amount int64

// maxPrice, in whole units, leaves room in an Amount for a full cart of the
// dearest product in a currency with four decimals.
const maxPrice = 1_000_000_000

// Decimal is an exact number as text, not yet checked.
type Decimal string

// UnmarshalJSON accepts a string or a number, which it does not round.
func (d *Decimal) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(d))
	}
	*d = Decimal(data)
	return nil
}

// Currency is a shop's currency.
type Currency struct {
	Code     string
	decimals int
	unit     int64 // how many of the smallest unit make a whole one
	signs    []string
}

// ParseCurrency looks up an ISO 4217 code.
func ParseCurrency(code string) (Currency, error) {
	known, err := currency.ParseISO(code)
	if err != nil || known == currency.XXX {
		return Currency{}, fmt.Errorf("%q is not an ISO 4217 currency code such as CNY or USD", code)
	}
	c := Currency{Code: known.String(), unit: 1, signs: signsOf(known)}
	c.decimals, _ = currency.Standard.Rounding(known)
	for range c.decimals {
		c.unit *= 10
	}
	return c, nil
}

// The lengths are bounded so that "1e999999999" costs nothing to refuse.
var decimalSyntax = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?([eE][+-]?\d{1,2})?$`)

// ParsePrice converts d exactly, or says why it cannot be a price. It never rounds.
func (c Currency) ParsePrice(d Decimal) (Amount, error) {
	value, err := d.number()
	switch {
	case err != nil:
		return 0, err
	case value.Sign() < 0:
		return 0, errors.New("must not be negative")
	case value.Cmp(big.NewRat(maxPrice, 1)) > 0:
		return 0, fmt.Errorf("must be at most %d", maxPrice)
	case !value.Mul(value, big.NewRat(c.unit, 1)).IsInt():
		return 0, fmt.Errorf("must have at most %d decimal places in %s", c.decimals, c.Code)
	}
	return Amount(value.Num().Int64()), nil
}

// Format writes an amount that is not negative, with all the currency's decimals.
func (c Currency) Format(a Amount) Decimal {
	if c.decimals == 0 {
		return Decimal(fmt.Sprint(int64(a)))
	}
	return Decimal(fmt.Sprintf("%d.%0*d", int64(a)/c.unit, c.decimals, int64(a)%c.unit))
}

// Money is an amount as the API shows it.
type Money struct {
	Amount   Decimal
	Currency string
}

// Money returns a as the API shows it.
func (c Currency) Money(a Amount) *Money { return &Money{c.Format(a), c.Code} }
