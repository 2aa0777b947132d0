package money_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/money"
)

func currency(t *testing.T, code string) money.Currency {
	c, err := money.ParseCurrency(code)
	require.NoError(t, err)
	return c
}

func TestPricesAreExact(t *testing.T) {
	cny := currency(t, "CNY")
	for text, want := range map[string]money.Decimal{
		`"16.8"`: "16.80", `16.8`: "16.80", `0.07`: "0.07", `" 010 "`: "10.00", `"1.500"`: "1.50", `1.68e1`: "16.80", `-0`: "0.00",
		`999999999.99`: "999999999.99", `1e9`: "1000000000.00",
	} {
		var d money.Decimal
		require.NoError(t, json.Unmarshal([]byte(text), &d))
		amount, err := cny.ParsePrice(d)
		require.NoError(t, err, text)
		require.Equal(t, &money.Money{Amount: want, Currency: "CNY"}, cny.Money(amount))
	}
}

func TestBadPricesAreRefused(t *testing.T) {
	for complaint, prices := range map[string][]money.Decimal{
		"decimal number":   {"", "true", "NaN", "1/2", "0x10", "1,50", "1_000", "１６", "1e999999999"},
		"negative":         {"-0.01"},
		"at most 1000":     {"1000000000.01", "1e99"},
		"2 decimal places": {"0.001", "1e-3", "0.30000000000000004"},
	} {
		for _, price := range prices {
			_, err := currency(t, "CNY").ParsePrice(price)
			require.ErrorContains(t, err, complaint, price)
		}
	}
}

func TestAmountsSurviveFormatting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for code, want := range map[string]money.Decimal{"JPY": "1005", "usd": "10.05", "KWD": "1.005"} {
		c := currency(t, code)
		require.Equal(t, want, c.Format(1005))
		for range 1000 {
			amount := money.Amount(random.Int64N(1e9) >> random.IntN(30))
			parsed, err := c.ParsePrice(c.Format(amount))
			require.NoError(t, err)
			require.Equal(t, amount, parsed)
		}
	}
}

func TestUnknownCurrencyIsRefused(t *testing.T) {
	for _, code := range []string{"", "RMB", "XXX", "dollar"} {
		_, err := money.ParseCurrency(code)
		require.ErrorContains(t, err, "ISO 4217", code)
	}
}
