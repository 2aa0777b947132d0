package model

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/99designs/gqlgen/graphql"

	"github.com/larder/larder/internal/clock"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/money"
)

// MarshalInt writes an Int.
func MarshalInt(i int) graphql.Marshaler { return graphql.MarshalInt(i) }

// UnmarshalInt holds Go's int to the 32 bits that GraphQL allows.
func UnmarshalInt(value any) (int, error) {
	i, err := graphql.UnmarshalInt32(value)
	if _, quoted := value.(string); quoted || err != nil {
		return 0, fault.New(fault.BadUserInput, "An Int must be a whole number from %d to %d.", math.MinInt32, math.MaxInt32)
	}
	return int(i), nil
}

// MarshalTime writes RFC 3339 text in UTC.
func MarshalTime(i clock.Instant) graphql.Marshaler { return graphql.MarshalString(i.String()) }

// UnmarshalTime reads RFC 3339 text with any offset.
func UnmarshalTime(value any) (clock.Instant, error) {
	text, _ := value.(string)
	i, err := clock.Parse(text)
	if err != nil {
		return 0, fault.New(fault.BadUserInput, "%v.", err)
	}
	return i, nil
}

// MarshalDecimal writes a string, which no client rounds.
func MarshalDecimal(d money.Decimal) graphql.Marshaler { return graphql.MarshalString(string(d)) }

// UnmarshalDecimal reads a string or a number.
func UnmarshalDecimal(value any) (money.Decimal, error) {
	switch value := value.(type) {
	case string:
		return money.Decimal(value), nil
	case json.Number:
		return money.Decimal(value), nil
	case int64:
		return money.Decimal(strconv.FormatInt(value, 10)), nil
	case float64: // A literal in the document. The shortest form gives back any price's own digits.
		return money.Decimal(strconv.FormatFloat(value, 'f', -1, 64)), nil
	default:
		return "", fault.New(fault.BadUserInput, `A Decimal must be a string such as "16.80", or a number.`)
	}
}
