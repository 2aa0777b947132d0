package money_test

import (
	"math/big"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/money"
)

var readings = map[string][]money.Decimal{
	"16": {"16"}, "16.8": {"16.8"}, "16,80": {"16.80"}, ".5": {"0.5"}, "+3": {"3"}, "-3": {"-3"}, "１６．８": {"16.8"}, "0,500": {"0.500"},
	"1,234.50": {"1234.50"}, "1.234,50": {"1234.50"}, "1\u00a0234,5": {"1234.5"}, "1'234": {"1234"}, "1,234,567": {"1234567"}, "1234,567": {"1234.567"},
	"1,234": {"1234", "1.234"}, "1.234": {"1.234", "1234"},
	"": nil, "-": nil, ".": nil, "1,2,3": nil, "1,23.4": nil, "1.234.5": nil, "1,234.567,8": nil, "12 34": nil, "1e3": nil, "16²": nil, "(5)": nil,
}

func TestReadings(t *testing.T) {
	for written, want := range readings {
		require.Equal(t, want, money.Readings(written), written)
	}
}

func TestPriceMayHaveOnlyItsOwnCurrencysSign(t *testing.T) {
	for _, c := range []struct {
		currency, written string
		want              money.Decimal
	}{
		{"CNY", "￥16.80", "16.80"}, {"CNY", "RMB 5", "5"}, {"EUR", "1.234,50\u00a0€", "1234.50"}, {"USD", "$5", "5"}, {"USD", "US$5", "5"},
		{"CAD", "$5", "5"}, {"KWD", "1.250", "1.250"},
		{"CNY", "$5", ""}, {"CAD", "US$5", ""}, {"CNY", "JP¥5", ""}, {"CNY", "5万元", ""}, {"JPY", "1,234", ""}, {"KWD", "1,250", ""},
	} {
		got, err := currency(t, c.currency).ReadPrice(c.written)
		require.Equal(t, c.want, got, c)
		require.Equal(t, c.want == "", err != nil, c)
	}
}

// FuzzReadings checks that a reading has the digits that were written, and no others.
func FuzzReadings(f *testing.F) {
	for written := range readings {
		f.Add(written)
	}
	digits := func(text string) string {
		return strings.TrimLeft(strings.Map(func(r rune) rune {
			switch {
			case r >= '０' && r <= '９':
				return r - '０' + '0'
			case r >= '0' && r <= '9':
				return r
			}
			return -1
		}, text), "0")
	}
	f.Fuzz(func(t *testing.T, written string) {
		for _, reading := range money.Readings(written) {
			require.Regexp(t, `^-?\d+(\.\d+)?$`, string(reading))
			require.Equal(t, digits(written), digits(string(reading)))
		}
	})
}

// FuzzPrice checks that a price which is accepted is never rounded, and comes back as the same amount.
func FuzzPrice(f *testing.F) {
	for _, seed := range []string{"16.80", " 010 ", "1.68e1", "-0", "1e9", "1000000000.01", "0.001", "1e-99", "1e999999999", "1/2", "0x10", "1_0", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, code := range []string{"JPY", "CNY", "KWD"} {
			c := currency(t, code)
			amount, err := c.ParsePrice(money.Decimal(text))
			if err != nil {
				continue
			}
			given, _ := new(big.Rat).SetString(strings.TrimSpace(text))
			shown, _ := new(big.Rat).SetString(string(c.Format(amount)))
			require.Equal(t, given.String(), shown.String())
			again, err := c.ParsePrice(c.Format(amount))
			require.NoError(t, err)
			require.Equal(t, amount, again)
		}
	})
}
