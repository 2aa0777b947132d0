package graph

import (
	"github.com/larder/larder/graph/budget"
	"github.com/larder/larder/internal/fault"
)

// What an answer may really come to, whatever its cost. The operations of a batch share one budget.
var (
	requestBudget = budget.Budget{Bytes: 64 << 20, Fields: 1_000_000}
	eventBudget   = budget.Budget{Bytes: 4 << 20, Fields: 50_000}

	errOverBudget = fault.New(fault.TooComplex,
		"An answer may have at most %d MiB and %d fields, and an event %d MiB and %d. Ask for less. Any mutations in this operation have been run.",
		requestBudget.Bytes>>20, requestBudget.Fields, eventBudget.Bytes>>20, eventBudget.Fields)
	errBatchOverBudget = fault.New(fault.TooComplex,
		"The batch's answers may have at most %d MiB and %d fields together. This operation has not been run.",
		requestBudget.Bytes>>20, requestBudget.Fields)
)

// resource is something that a request has only so much of.
type resource int

const (
	tokens resource = iota
	aliases
	validationSteps
	answerFields
	mutations
	passwords
	resourceCount
)

var limits = [resourceCount]struct {
	most    int
	refusal string
}{
	tokens:          {15_000, "A request's documents may have at most %d tokens."},
	aliases:         {500, "A request may have at most %d aliases."},
	validationSteps: {300_000, "The request would take over %d steps to validate. Repeat fewer fields and fragments."},
	answerFields:    {500_000, "The request's cost is over the limit of %d. Ask for smaller pages."},
	mutations:       {100, "A request may have at most %d mutations."},
	passwords:       {3, "A request may have at most %d of signIn, register and changePassword."},
}

// usage is what a request has used of its allowance. The operations of a batch share one.
type usage [resourceCount]int

func (u *usage) add(more usage) error {
	for r := range u {
		u[r] += more[r]
	}
	return u.check()
}

func (u *usage) check() error {
	for r := range u {
		if u[r] > limits[r].most {
			return fault.New(fault.TooComplex, limits[r].refusal, limits[r].most)
		}
	}
	return nil
}
