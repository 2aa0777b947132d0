package receipt_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/larder/larder/ent/column"
	"github.com/larder/larder/internal/cart"
	"github.com/larder/larder/internal/cookbooks"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/reservations"
	"github.com/larder/larder/internal/stock"
)

// releasedJSONNames has the structs that are hashed or stored under an idempotency key, with the
// JSON names that are always encoded, in order. Never extend a list: tag a new field omitzero.
var releasedJSONNames = map[reflect.Type]string{
	reflect.TypeFor[cookbooks.Draft](): "Title Summary Category CoverURL VideoURL ImageURLs Foods Steps SkuIDs IdempotencyKey",
	reflect.TypeFor[column.Food]():     "name amount tag",
	reflect.TypeFor[column.Step]():     "text imageUrl",
	reflect.TypeFor[cart.Addition]():   "Lines SkipUnavailable IdempotencyKey",
	reflect.TypeFor[cart.NewLine]():    "SkuID Quantity CookbookID ShareCode",
	reflect.TypeFor[fault.Refusal]():   "Code Field Message",
}

func TestHashedStructFieldsArePinned(t *testing.T) {
	for structType, expectedNames := range releasedJSONNames {
		var requiredNames []string
		for field := range structType.Fields() {
			name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			assert.NotEmpty(t, name, "%s.%s needs a json tag, so that renaming it changes no hash", structType, field.Name)
			if !slices.Contains(strings.Split(options, ","), "omitzero") {
				requiredNames = append(requiredNames, name)
			}

			elementType := field.Type
			for elementType.Kind() == reflect.Pointer || elementType.Kind() == reflect.Slice {
				elementType = elementType.Elem()
			}
			if elementType.Kind() == reflect.Struct {
				assert.Contains(t, releasedJSONNames, elementType, "%s.%s has a type that releasedJSONNames lacks", structType, field.Name)
			}
		}
		assert.Equal(t, expectedNames, strings.Join(requiredNames, " "), "%s: a new field needs omitzero, and the others keep their JSON names and order", structType)
	}
}

// These inputs are hashed as arrays of their fields, so a new field is ignored until it is appended.
func TestInputsHashedAsArraysHaveNoUnhashedField(t *testing.T) {
	for structType, expectedCount := range map[reflect.Type]int{
		reflect.TypeFor[stock.Adjustment]():      3,
		reflect.TypeFor[reservations.Checkout](): 2,
		reflect.TypeFor[reservations.Purchase](): 2,
		reflect.TypeFor[reservations.Joining]():  4,
	} {
		assert.Equal(t, expectedCount, structType.NumField(), "%s: append a new field to Request.Input only when it is set, then update expectedCount", structType)
	}
}
