package fault

import (
	"errors"
	"fmt"
	"strings"
)

// Reason is the API's UserErrorCode.
type Reason string

// The reasons for refusals.
const (
	Invalid          Reason = "INVALID"
	NotFound         Reason = "NOT_FOUND"
	Taken            Reason = "TAKEN"
	WrongCredentials Reason = "WRONG_CREDENTIALS"
	Conflict         Reason = "CONFLICT"
	OutOfStock       Reason = "OUT_OF_STOCK"
	LimitReached     Reason = "LIMIT_REACHED"
	Closed           Reason = "CLOSED"
)

// Refusal is the API's UserError. Its JSON is a stored format: addToCart stores it under an idempotency key.
type Refusal struct {
	Code    Reason   `json:"Code"`
	Field   []string `json:"Field"`
	Message string   `json:"Message"`
}

// Refusals is the error of a write that changed nothing because of its input.
type Refusals []Refusal

// maxRefusals keeps the answer to a huge bad input small.
const maxRefusals = 100

// Refuse returns one refusal. The field is a dotted path such as
// "input.lines.0.quantity", or empty.
func Refuse(code Reason, field, format string, args ...any) error {
	var r Refusals
	r.Add(code, field, format, args...)
	return r
}

// Add appends a refusal, as [Refuse] makes it.
func (r *Refusals) Add(code Reason, field, format string, args ...any) {
	if len(*r) == maxRefusals {
		return
	}
	refusal := Refusal{Code: code, Message: fmt.Sprintf(format, args...)}
	if field != "" {
		refusal.Field = strings.Split(field, ".")
	}
	*r = append(*r, refusal)
}

// Err returns r, or nil when it is empty.
func (r Refusals) Err() error {
	if len(r) == 0 {
		return nil
	}
	return r
}

func (r Refusals) Error() string {
	messages := make([]string, len(r))
	for i, refusal := range r {
		messages[i] = refusal.Message
	}
	return strings.Join(messages, " ")
}

// Split tells refusals, which belong in a mutation's payload, from other errors.
func Split(err error) (Refusals, error) {
	if refusals, ok := errors.AsType[Refusals](err); ok {
		return refusals, nil
	}
	return nil, err
}
