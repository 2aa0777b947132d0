package graph

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/gqlerror"

	"github.com/larder/larder/graph/budget"
	"github.com/larder/larder/internal/buffers"
	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/inflight"
)

// One failure can reach every item of every page.
const maxErrors = 1000

// Outcome says how far a request got, which decides its status in HTTP.
type Outcome int

// The outcomes. Only an executed request's answer has data.
const (
	Executed Outcome = iota
	Invalid
	NotReadOnly
	Unauthenticated
	RateLimited
	Unavailable
	Failed
)

// Answer is a GraphQL response.
type Answer struct {
	Outcome Outcome
	// Body is JSON. It may be shared, and must not be modified.
	Body      []byte
	HasErrors bool
	// Stale is whether it used data that could not be confirmed as current.
	Stale bool
	// RetryAfter is how long the client should wait, if that is known.
	RetryAfter time.Duration
	// Subscription stands in for all the rest if the operation was one.
	Subscription *Subscription
	// Reservation covers Body, and may be nil. The transport must release it once Body is sent.
	Reservation *inflight.Reservation

	hasData bool
	// It is counted in series, which is nil if there was no operation, by its errors' code; or else by its parts, if it is a batch's.
	series *series
	code   fault.Code
	parts  []*Answer
	// digest is set in a kept answer, which works it out once.
	digest func() Digest
}

// Digest tells bodies apart. Nobody can find two that have the same.
type Digest [16]byte

func digestOf(body []byte) Digest {
	sum := sha256.Sum256(body)
	return Digest(sum[:len(Digest{})])
}

// Digest returns the body's.
func (a *Answer) Digest() Digest {
	if a.IsKept() {
		return a.digest()
	}
	return digestOf(a.Body)
}

// IsKept reports whether the answer is one that is being given again and again.
func (a *Answer) IsKept() bool { return a.digest != nil }

func (a *Answer) toKeep() Answer {
	body := bytes.Clone(a.Body)
	return Answer{Body: body, hasData: true, series: a.series, digest: sync.OnceValue(func() Digest { return digestOf(body) })}
}

// executed has gqlgen write the data straight into its envelope: json.Marshal would scan it all again.
func executed(buffer *bytes.Buffer, left *budget.Budget, data graphql.Marshaler, problems gqlerror.List, stale bool) *Answer {
	buffer.Reset()
	left.GrowForFragments(buffer)
	buffer.WriteByte('{')
	if len(problems) > 0 {
		buffer.Write(append(appendErrors(nil, problems), ','))
	}
	buffer.WriteString(`"data":`)
	left.Write(buffer, data)
	if stale {
		buffer.WriteString(`,"extensions":{"stale":true}`)
	}
	buffer.WriteByte('}')
	return &Answer{Body: buffer.Bytes(), HasErrors: len(problems) > 0, Stale: stale, hasData: data != graphql.Null, code: codeOf(problems)}
}

func refusal(outcome Outcome, problems ...*gqlerror.Error) *Answer {
	body := appendErrors([]byte{'{'}, problems)
	if len(body) >= buffers.SmallBytes { // It quotes too much of the request to be sent without a reservation.
		first := &gqlerror.Error{Message: fmt.Sprintf("%.*s", maxMessageRunes, problems[0].Message), Extensions: problems[0].Extensions}
		body = appendErrors([]byte{'{'}, gqlerror.List{first})
	}
	return &Answer{Outcome: outcome, Body: append(body, '}'), HasErrors: true, code: codeOf(problems)}
}

func appendErrors(body []byte, problems gqlerror.List) []byte {
	encoded, _ := json.Marshal(problems[:min(len(problems), maxErrors)]) // They hold only strings and numbers.
	return append(append(body, `"errors":`...), encoded...)
}
