package money

import (
	"errors"
	"math/big"
	"strings"
)

// ParseTotal converts a total that a buyer expects. A number that no total can
// be, such as half a cent, gives a negative amount, which matches none.
func (c Currency) ParseTotal(d Decimal) (Amount, error) {
	value, err := d.number()
	if err != nil {
		return 0, err
	}
	if !value.Mul(value, big.NewRat(c.unit, 1)).IsInt() || !value.Num().IsInt64() {
		return -1, nil
	}
	return Amount(value.Num().Int64()), nil
}

func (d Decimal) number() (*big.Rat, error) {
	text := strings.TrimSpace(string(d))
	if !decimalSyntax.MatchString(text) {
		return nil, errors.New("must be a decimal number such as 16.80")
	}
	value, _ := new(big.Rat).SetString(text)
	return value, nil
}
