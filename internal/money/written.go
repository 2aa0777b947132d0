package money

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"
)

// notations are the ways to write a number, with a decimal point and with a decimal comma.
var notations = []*regexp.Regexp{notation(`\.`, `,`), notation(`,`, `\.`)}

// notation matches a sign, a whole part that may be in groups of three, and a fraction.
func notation(point, group string) *regexp.Regexp {
	return regexp.MustCompile(`^([-+]?)(\d*|[1-9]\d{0,2}(?:(?:` + group + `\d{3})+|(?:[\p{Zs}'’]\d{3})+))(?:` + point + `(\d+))?$`)
}

var nonDigits = regexp.MustCompile(`\D`)

// Readings returns what a number may mean, as people and spreadsheets write
// it. "1.234,50" has one reading and "1,2,3" none. "1,234" has two, and the
// one with a decimal point comes first.
func Readings(written string) []Decimal {
	var readings []Decimal
	for _, n := range notations {
		parts := n.FindStringSubmatch(width.Fold.String(written))
		if parts == nil || parts[2]+parts[3] == "" {
			continue
		}
		reading := nonDigits.ReplaceAllString(parts[2], "")
		if reading == "" {
			reading = "0"
		}
		if parts[3] != "" {
			reading += "." + parts[3]
		}
		if d := Decimal(strings.TrimPrefix(parts[1], "+") + reading); len(readings) == 0 || readings[0] != d {
			readings = append(readings, d)
		}
	}
	return readings
}

// localSigns are those in everyday use that the currency package does not know.
var localSigns = map[string][]string{"CNY": {"RMB", "元"}, "JPY": {"円"}}

// signsOf returns what may stand beside an amount, each before any that it ends with.
func signsOf(unit currency.Unit) []string {
	signs := []string{unit.String(), fmt.Sprint(currency.Symbol(unit)), fmt.Sprint(currency.NarrowSymbol(unit))}
	return append(signs, localSigns[unit.String()]...)
}

// ReadPrice returns the one number that a written price can mean. The price may
// have this currency's sign, and no other's.
func (c Currency) ReadPrice(written string) (Decimal, error) {
	number := width.Fold.String(written)
	for _, sign := range c.signs {
		number = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(number, sign), sign))
	}
	switch readings := Readings(number); {
	case len(readings) == 0:
		return "", errors.New("must be an amount of " + c.Code + ", such as 16.80")
	case len(readings) == 1, c.decimals >= 3 && strings.Contains(number, "."): // Such a currency's usual form is 1.250.
		return readings[0], nil
	default:
		return "", fmt.Errorf("is ambiguous: it could be %s or %s; write it with no thousands separator, and as in %s",
			readings[0], readings[1], c.Format(Amount(1234*c.unit)))
	}
}
